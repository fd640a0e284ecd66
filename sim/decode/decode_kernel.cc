#include "sim/decode/decode_kernel.h"

#include <algorithm>
#include <deque>

#include "sim/decode/analyses/pressure.h"
#include "sim/decode/emission/allocate.h"
#include "sim/decode/emission/emit.h"
#include "sim/decode/fitting/passes.h"
#include "sim/decode/lowering/lower_function.h"
#include "sim/decode/optimizing/passes.h"

namespace heddle::sim::decode {
namespace {

void simplifyValues(Context& context, Routine& routine) {
  if (context.config.decoder.fold) fold(context, routine);
  removeDeadCode(context, routine);
}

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
    widenSharedAccesses(context, routine);
    fuse(context, routine);
    removeDeadCode(context, routine);
  }
  findUniformValues(context, routine);
  leaveSsa(context, routine);
  simplifyBranches(context, routine);
}

RegisterUse fitToMachine(Context& context, const KernelMemory& memory, const RegisterPolicy& policy,
                         Routine& routine) {
  const DecoderConfig& enabled = context.config.decoder;
  if (enabled.expand) markReconvergence(context, routine);
  expandCalls(context, routine, memory.frameAlignment);
  selectMachineOps(context, routine);
  if (enabled.schedule) schedule(context, routine, policy);
  if (enabled.expand) loadConstants(context, routine, memory.sharedVariables);
  const RegisterUse registers = measureRegisters(routine);
  if (enabled.spill && registers.peak.least + kOverheadRegisters > policy.limit()) {
    spillRegisters(context, routine, policy.limit());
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

}  // namespace

Program decodeKernel(Context& context, uint32_t kernel, ModuleVariables& variables,
                     VectorLevel level, Purpose purpose) {
  const CallGraph calls(context, kernel);
  const KernelMemory memory(context, calls, variables);
  const RegisterPolicy policy(context.config.sm, context.module.functions[kernel].directives);

  // A function's rows lie above those of its callees, so that only recursion has to save any.
  std::vector<Needs> ofCallees(calls.entries().size(), Needs{{.rows = calls.fixedRows()}});
  std::vector<Needs> ofComponent(calls.entries().size());
  std::deque<Routine> routines;
  for (auto entry = calls.entries().begin(); entry != calls.entries().end(); ++entry) {
    const uint32_t component = entry->component;
    if (entry == calls.entries().begin() || entry[-1].component != component) {
      for (auto member = entry; member != calls.entries().end() && member->component == component;
           ++member) {
        for (const uint32_t callee : member->callees) {
          ofCallees[component].include(ofComponent[calls.entry(callee).component]);
        }
      }
    }

    Routine& routine = routines.emplace_back(entry->function, calls.fixedRows());
    lowerFunction(context, calls, memory, routine);
    optimize(context, routine);
    RegisterUse registers = fitToMachine(context, memory, policy, routine);
    const Needs& callees = ofCallees[component];
    registers.peak.raiseTo({registers.acrossCalls + callees.registers.all,
                            registers.acrossCalls + callees.registers.least});
    ofComponent[component].include({allocateStorage(routine, callees.storage),
                                    callees.stackBytes + routine.frameBytes, registers.peak});
  }

  const Needs& needs = ofComponent[calls.entry(kernel).component];
  Program program;
  program.name = context.kernel.name;
  program.ptxFile = context.module.source->name();
  program.ptxBlocks = context.ptxBlocks;
  program.rowCount = needs.storage.rows;
  program.predicateCount = needs.storage.predicates;
  program.estimatedRegisters = policy.estimate(needs.registers, routines.size() > 1);
  program.parameterBytes = context.kernel.parameterBytes;
  program.staticSharedBytes = memory.staticSharedBytes;
  program.dynamicSharedOffset = memory.dynamicSharedOffset;
  program.localBytes = memory.firstFrame + needs.stackBytes;
  program.growsStack = calls.hasRecursion() || memory.usesAlloca;
  program.constantBank = memory.constantBank();
  program.constantBankBytes = memory.constantBytes();
  emitProgram(context, calls, routines, level, purpose, program);
  return program;
}

}  // namespace heddle::sim::decode
