#include "sim/decode/lowering/lower_function.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "sim/decode/ir/ptx.h"
#include "sim/decode/lowering/arithmetic_work.h"
#include "sim/decode/lowering/cache_policies.h"
#include "sim/decode/lowering/lower_call.h"
#include "sim/decode/lowering/lower_instruction.h"
#include "sim/decode/lowering/pointer_spaces.h"

namespace heddle::sim::decode {
namespace {

using isa::Opcode;

bool endsBlock(Opcode opcode) {
  return opcode == Opcode::Bra || opcode == Opcode::BrxIdx || opcode == Opcode::Ret ||
         opcode == Opcode::Exit;
}

// Returns whether a basic block starts at each instruction, and after the last.
std::vector<bool> findLeaders(const isa::Body& body) {
  std::vector<bool> leads(body.instructions.size() + 1);
  leads.front() = leads.back() = true;
  for (size_t i = 0; i < body.instructions.size(); ++i) {
    const isa::Instruction& instruction = body.instructions[i];
    if (endsBlock(instruction.operation.opcode)) leads[i + 1] = true;
    if (instruction.operation.opcode == Opcode::Bra) leads[instruction.operands[0].id] = true;
  }
  for (const isa::TargetList& list : body.branchTargets) {
    for (const uint32_t label : list.targets) leads[body.labels[label].instruction] = true;
  }
  return leads;
}

// Marks each instruction that directly follows a `.pragma "nounroll"`, or all of them if the module
// or the function has that pragma.
std::vector<bool> findRolledLoops(const isa::Module& module, const isa::Function& function) {
  const isa::Body& body = function.body();
  const auto forbids = [](const std::vector<std::string>& pragmas) {
    return std::ranges::any_of(pragmas, [](const std::string& pragma) {
      return pragma.find("nounroll") != std::string::npos;
    });
  };
  const bool everywhere =
      forbids(function.directives.pragmas) || std::ranges::any_of(module.pragmas, forbids);
  std::vector<bool> rolled(body.instructions.size() + 1, everywhere);
  size_t next = 0;
  for (const auto [kind, index] : body.statements) {
    if (kind == isa::Statement::Kind::Instruction) next = index + 1;
    if (kind == isa::Statement::Kind::Pragma && forbids(body.pragmas[index])) rolled[next] = true;
  }
  return rolled;
}

class FunctionLowering {
 public:
  FunctionLowering(Context& context, const CallGraph& calls, const KernelMemory& memory,
                   Routine& routine)
      : context_(context),
        calls_(calls),
        memory_(memory),
        routine_(routine),
        builder_(context, routine) {}

  void run() {
    const isa::Function& function = context_.module.functions[routine_.function];
    builder_.origin = {routine_.function, 0};
    current_ = routine_.newBlock();
    if (function.isKernel) {
      FunctionScope scope(builder_, memory_, function, builder_.immediate(memory_.firstFrame));
      lowerBody(scope, [&] { close(NodeKind::Exit); });
      return;
    }
    // These are the return address and the frame address.
    const Operands linkage{routine_.newRow(), routine_.newRow()};
    Operands parameters(totalRows(function.params));
    for (Operand& row : parameters) row = routine_.newRow();
    builder_.add(NodeKind::Enter, joined(linkage, parameters));
    FunctionScope scope(builder_, memory_, function, linkage[1]);
    receive(scope, parameters);
    lowerBody(scope, [&] { close(NodeKind::Return, {}, joined(linkage, resultsOf(scope))); });
  }

 private:
  static void receive(FunctionScope& scope, const Operands& rows) {
    auto next = rows.begin();
    for (const isa::Variable& parameter : scope.function.params) {
      scope.writeParameter(parameter, {next, next + rowsOf(parameter)});
      next += rowsOf(parameter);
    }
  }

  static Operands resultsOf(FunctionScope& scope) {
    Operands rows;
    for (const isa::Variable& result : scope.function.returns) {
      rows = joined(std::move(rows), scope.readParameter(result));
    }
    return rows;
  }

  void close(NodeKind terminator, BlockList successors = {}, Operands uses = {},
             Operand guard = kTrue) {
    builder_.add(terminator, {}, std::move(uses))->guard = guard;
    Block& block = routine_.blocks[current_];
    builder_.fill(block);
    block.successors = std::move(successors);
    current_ = kNone;
  }
  void jump(uint32_t target) { close(NodeKind::Jump, {target}); }
  void branch(Operand condition, uint32_t taken, uint32_t otherwise) {
    if (condition == kTrue || taken == otherwise) return jump(taken);
    close(NodeKind::Branch, {taken, otherwise}, {}, condition);
  }

  // Turns the builder's guard into a branch around an instruction that cannot be predicated.
  void underGuard(const std::function<void()>& lower) {
    const Operand guard = std::exchange(builder_.guard, kTrue);
    if (guard == kTrue) return lower();
    const uint32_t inside = routine_.newBlock();
    const uint32_t after = routine_.newBlock();
    branch(guard, inside, after);
    current_ = inside;
    lower();
    if (current_ != kNone) jump(after);
    current_ = after;
  }

  void countBlock(const std::vector<bool>& leads) {
    const auto [function, first] = builder_.origin;
    const auto end = std::find(leads.begin() + first + 1, leads.end(), true) - leads.begin();
    builder_.add(NodeKind::CountBlock)->offsets[0] =
        static_cast<int32_t>(context_.ptxBlocks.size());
    PtxBlock block{function, first, static_cast<uint32_t>(end - first)};
    const std::span instructions = context_.module.functions[function].body().instructions;
    for (const isa::Instruction& instruction : instructions.subspan(first, block.instructionCount))
      block.flop += arithmeticWork(context_, instruction.operation);
    context_.ptxBlocks.push_back(block);
  }

  // `leave` closes the current block as a return does.
  void lowerBody(FunctionScope& scope, const std::function<void()>& leave) {
    const isa::Body& body = scope.function.body();
    const std::vector<isa::StateSpace> pointerSpaces = inferPointerSpaces(body);
    std::optional<CachePolicies> policies;
    const std::vector<bool> leads = findLeaders(body);
    const std::vector<bool> rolled = findRolledLoops(context_.module, scope.function);
    std::vector<uint32_t> blockAt(leads.size(), kNone);
    for (size_t i = 0; i < leads.size(); ++i) {
      if (leads[i]) blockAt[i] = routine_.newBlock();
    }
    for (uint32_t i = 0; i < leads.size(); ++i) {
      builder_.guard = kTrue;
      if (leads[i]) {
        if (current_ != kNone) jump(blockAt[i]);
        current_ = blockAt[i];
      }
      if (i == body.instructions.size()) break;
      routine_.blocks[current_].noUnroll |= rolled[i];
      builder_.origin.instruction = i;
      if (leads[i]) countBlock(leads);
      const isa::Instruction& instruction = body.instructions[i];
      if (instruction.guard.isSpecial) {
        const Operand isExplicit = builder_.special(isa::SpecialRegister::IsExplicitCluster, 0)[0];
        builder_.guard = instruction.guard.negated ? negated(isExplicit) : isExplicit;
      } else if (instruction.guard) {
        builder_.guard = Operand::predicate(
            scope.registerOf(instruction.guard.predicate)[0].index(), instruction.guard.negated);
      }
      switch (instruction.operation.opcode) {
        case Opcode::Bra:
          branch(builder_.guard, blockAt[instruction.operands[0].id], blockAt[i + 1]);
          break;
        case Opcode::BrxIdx:
          underGuard([&] { lowerTable(scope, instruction, blockAt); });
          break;
        case Opcode::Ret:
          underGuard(leave);
          break;
        case Opcode::Exit:
          underGuard([&] { close(NodeKind::Exit); });
          break;
        case Opcode::Call:
          underGuard([&] { lowerCall(scope, calls_, instruction); });
          break;
        default:
          if (instruction.operation.has(isa::Modifier::L2CacheHint)) {
            if (!policies) policies.emplace(body);
            lowerInstruction(scope, policies->resolve(instruction), pointerSpaces);
          } else {
            lowerInstruction(scope, instruction, pointerSpaces);
          }
      }
    }
    leave();
    routine_.frameBytes = scope.stackBytes();
  }

  // Each entry of the table gets a block of its own, so that leaveSsa has a place for its copies on
  // every edge.
  void lowerTable(FunctionScope& scope, const isa::Instruction& instruction,
                  const std::vector<uint32_t>& blockAt) {
    const isa::Body& body = scope.function.body();
    const auto& labels = body.branchTargets[instruction.operands[1].id].targets;
    BlockList entries(labels.size());
    for (uint32_t& entry : entries) entry = routine_.newBlock();
    close(NodeKind::BranchTable, entries, scope.read(instruction.operands[0]));
    for (size_t i = 0; i < labels.size(); ++i) {
      current_ = entries[i];
      jump(blockAt[body.labels[labels[i]].instruction]);
    }
  }

  Context& context_;
  const CallGraph& calls_;
  const KernelMemory& memory_;
  Routine& routine_;
  Builder builder_;
  uint32_t current_ = kNone;  // the block that the builder's nodes will fill
};

}  // namespace

void lowerFunction(Context& context, const CallGraph& calls, const KernelMemory& memory,
                   Routine& routine) {
  FunctionLowering(context, calls, memory, routine).run();
}

}  // namespace heddle::sim::decode
