#include "sim/decode/decode_kernel.h"

#include <algorithm>
#include <deque>

#include "sim/decode/analyses/pressure.h"
#include "sim/decode/emission/allocate.h"
#include "sim/decode/emission/emit.h"
#include "sim/decode/fitting/passes.h"
#include "sim/decode/lowering/lower_function.h"
#include "sim/decode/optimizing/passes.h"
#include "sim/model/relocatable.h"

namespace heddle::sim::decode {
namespace {

void simplifyValues(Context& context, Routine& routine) {
  if (context.config.decoder.fold) fold(context, routine);
  removeDeadCode(context, routine);
}

// Runs the passes that decide which instructions there are. Contraction comes before any pass that
// a config can switch off, so that every config rounds alike.
void optimize(Context& context, Routine& routine) {
  const DecoderConfig& enabled = context.config.decoder;
  orderBlocks(routine);
  enterSsa(context, routine);
  removeDeadCode(context, routine);
  contractMultiplyAdds(context, routine);
  simplifyValues(context, routine);
  if (enabled.unroll && mayUnroll(context, routine)) {
    leaveSsa(context, routine);
    unrollLoops(context, routine);
    orderBlocks(routine);
    enterSsa(context, routine);
    simplifyValues(context, routine);
  }
  if (enabled.fuse) {
    widenAccesses(context, routine);
    shortenSequences(context, routine);
    fuse(context, routine);
    removeDeadCode(context, routine);
  }
  findUniformValues(context, routine);
  leaveSsa(context, routine);
  simplifyBranches(context, routine);
}

// Runs the passes that choose and order machine ops. Returns the register use before spilling.
RegisterUse fitToMachine(Context& context, const KernelMemory& memory, const RegisterPolicy& policy,
                         Routine& routine) {
  const DecoderConfig& enabled = context.config.decoder;
  if (enabled.expand) markReconvergence(context, routine);
  expandCalls(context, routine, memory.frameAlignment);
  selectMachineOps(context, routine);
  if (enabled.schedule) {
    lowerPressure(context, routine, policy);
    schedule(context, routine, policy);
  }
  if (enabled.expand) loadConstants(context, routine);
  const RegisterUse registers = measureRegisters(routine);
  if (enabled.spill && registers.peak.afterRemat + kOverheadRegisters > policy.limit()) {
    spillRegisters(context, routine, policy);
  }
  return registers;
}

// What a function needs together with all that it calls.
struct Needs {
  Storage storage;
  uint32_t stackBytes = 0;
  Pressure registers;

  void include(const Needs& other) {
    storage.rows = std::max(storage.rows, other.storage.rows);
    storage.predicates = std::max(storage.predicates, other.storage.predicates);
    stackBytes = std::max(stackBytes, other.stackBytes);
    registers.raiseTo(other.registers);
  }
};

// Returns a summary for each component of the call graph. Each caller repeats its callees'
// variables, which can grow quadratically, so past a limit this returns no summaries at all.
std::vector<CalleeSummary> summarize(const CallGraph& calls, const KernelMemory& memory,
                                     const std::vector<Needs>& needs) {
  constexpr size_t kMostVariables = 1 << 20;
  std::vector<CalleeSummary> summaries;
  size_t listed = 0;
  for (size_t index = 0; index < needs.size(); ++index) {
    std::vector<const isa::Variable*> variables = memory.namedBy[index];
    for (const uint32_t callee : calls.components()[index].callees) {
      const auto& more = summaries[callee].variables;
      listed += more.size();
      if (listed > kMostVariables) return {};
      variables.insert(variables.end(), more.begin(), more.end());
    }
    std::ranges::sort(variables);
    variables.erase(std::unique(variables.begin(), variables.end()), variables.end());
    summaries.push_back({needs[index].registers, needs[index].stackBytes, std::move(variables)});
  }
  return summaries;
}

}  // namespace

Program decodeKernel(Context& context, uint32_t kernel, LinkedModule& linked, VectorLevel level,
                     Purpose purpose) {
  const RegisterPolicy policy(context.config, context.module.functions[kernel], context.compiled);
  CalleeSummaries& summaries = linked.summaries[policy.key()];
  const CalleeSummaries none;
  const CallGraph calls(context, kernel, linked.addressTaken,
                        purpose == Purpose::Measure ? summaries : none);
  const KernelMemory memory(context, calls, linked.variables);
  context.constantBankBytes = memory.constantBytes();
  context.knownSharedAlignment =
      isRelocatable(context.module.functions[kernel]) ? memory.sharedAlignment : UINT32_MAX;
  // Summaries assume the usual frame alignment. A kernel with a stricter one is decoded in full.
  const bool fitsSummaries = memory.frameAlignment == kUsualFrameAlignment;
  if (calls.hasSummaries() && !fitsSummaries) {
    return decodeKernel(context, kernel, linked, level, Purpose::Run);
  }

  // Callees come first. A function's rows lie above those of its callees, so that only a recursive
  // call has to save any.
  std::vector<Needs> ofComponents;
  std::deque<Routine> routines;
  uint32_t spillBytes = 0;
  for (const CallGraph::Component& component : calls.components()) {
    Needs callees{{.rows = calls.fixedRows()}};
    for (const uint32_t callee : component.callees) callees.include(ofComponents[callee]);
    if (const CalleeSummary* summary = component.summary) {
      callees.include({{}, summary->stackBytes, summary->registers});
    }
    Needs& own = ofComponents.emplace_back(callees);
    for (const uint32_t function : component.functions) {
      Routine& routine = routines.emplace_back(function, calls.fixedRows());
      lowerFunction(context, calls, memory, routine);
      optimize(context, routine);
      RegisterUse registers = fitToMachine(context, memory, policy, routine);
      spillBytes = std::max(spillBytes, routine.spillBytes);
      // On the machine, a callee's registers add to those that are live across the call.
      registers.peak.raiseTo({registers.acrossCalls + callees.registers.all,
                              registers.acrossCalls + callees.registers.afterRemat});
      // Relocatable code calls ptxas's own routines by the full convention too, which keeps live
      // values above the registers that a callee may change.
      if (registers.acrossRoutines && isRelocatable(context.module.functions[function])) {
        const uint32_t kept = kCallerSavedRegisters + *registers.acrossRoutines;
        registers.peak.raiseTo({kept, kept});
      }
      own.include({allocateStorage(routine, callees.storage),
                   callees.stackBytes + routine.frameBytes, registers.peak});
    }
  }

  const Needs& needs = ofComponents.back();
  Program program;
  program.name = context.kernel.name;
  program.ptxFile = context.module.source->name();
  program.ptxBlocks = context.ptxBlocks;
  program.rowCount = needs.storage.rows;
  program.predicateCount = needs.storage.predicates;
  program.estimatedRegisters =
      policy.estimate(needs.registers, routines.size() > 1 || calls.hasSummaries());
  program.spillBytes = spillBytes;
  program.compiled = context.compiled;
  program.parameterBytes = context.kernel.parameterBytes;
  program.staticSharedBytes = memory.staticSharedBytes;
  program.dynamicSharedOffset = memory.dynamicSharedOffset;
  program.localBytes = memory.firstFrame + needs.stackBytes;
  program.growsStack = calls.hasRecursion() || memory.usesAlloca;
  program.constantBank = memory.constantBank();
  program.constantBankBytes = memory.constantBytes();
  if (calls.hasSummaries()) return program;
  if (purpose == Purpose::Measure && fitsSummaries && calls.hasIndirectCalls()) {
    calls.share(summarize(calls, memory, ofComponents), summaries);
  }
  emitProgram(context, calls, routines, level, purpose, program);
  return program;
}

}  // namespace heddle::sim::decode
