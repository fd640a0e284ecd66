#include "sim/decode/emission/emit.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "sim/decode/linking/module_variables.h"
#include "sim/execute/bind.h"
#include "sim/model/relocatable.h"
#include "sim/model/source_lines.h"

namespace heddle::sim::decode {
namespace {

// Whether a loop around the node may be waiting for another thread.
bool mayWait(const Node& node) {
  return node.kind == NodeKind::Call || node.readsClock() ||
         (node.kind == NodeKind::Operation && node.op->mayWait);
}

// Whether such a loop may be waiting for a thread of another block.
bool mayWaitForBlocks(const Node& node) {
  return (node.is(isa::Opcode::Ld) || node.is(isa::Opcode::Atom)) && node.op->mayWait &&
         node.op->operation.space() != isa::StateSpace::Shared;
}

class Emitter {
 public:
  Emitter(Context& context, VectorLevel level, Purpose purpose, Program& program)
      : context_(context),
        level_(level),
        purpose_(purpose),
        program_(program),
        constantIndices_(context.constants().size(), kNone) {
    for (const isa::SourceName& file : context.module.files) {
      fileIndices_[file.index] = program.sourceFiles.size();
      program.sourceFiles.push_back(pathOf(file));
    }
  }

  void run(const CallGraph& calls, const std::deque<Routine>& routines) {
    for (const Routine& routine : routines) {
      program_.entry = entries_[routine.function] = program_.uops.size();
      if (calls.isIndirectTarget(routine.function)) {
        program_.callTargets.push_back({functionAddress(routine.function), program_.entry});
      }
      // A cubin gives the size of a relocatable kernel without its callees.
      if (isRelocatable(context_.module.functions[routine.function])) program_.codeBytes = 0;
      emit(routine);
    }
    for (const uint32_t call : directCalls_) {
      int32_t& target = program_.uops[call].offsets[0];
      target = static_cast<int32_t>(entries_.at(target));
    }
    std::ranges::sort(program_.callTargets, {}, &CallTarget::address);
    const Operand* next = program_.operands.data();
    for (Uop& uop : program_.uops) {
      uop.operands = next;
      next += uop.destinationCount + uop.sourceCount;
    }
    linkSteps();
  }

 private:
  // Lets the executor step over the micro-ops that only take time.
  void linkSteps() {
    unsigned distance = 1;
    for (size_t i = program_.uops.size(); i-- > 0;) {
      Uop& uop = program_.uops[i];
      uop.step = static_cast<uint8_t>(distance);
      distance = uop.handler != nullptr ? 1 : std::min(distance + 1, 255U);
    }
  }

  void emit(const Routine& routine) {
    std::vector<uint32_t> starts;
    const size_t firstTableEntry = program_.jumpTargets.size();
    branches_.clear();
    lastWaitingBlock_ = lastPollingBlock_ = kNone;
    for (block_ = 0; block_ < routine.blocks.size(); ++block_) {
      starts.push_back(program_.uops.size());
      for (const Node* node : routine.blocks[block_].nodes) {
        if (mayWait(*node)) lastWaitingBlock_ = block_;
        if (mayWaitForBlocks(*node)) lastPollingBlock_ = block_;
        emit(*node, routine.blocks[block_].successors);
      }
    }
    for (const uint32_t branch : branches_) {
      int32_t& target = program_.uops[branch].offsets[0];
      target = static_cast<int32_t>(starts[target]);
    }
    for (size_t i = firstTableEntry; i < program_.jumpTargets.size(); ++i) {
      program_.jumpTargets[i] = starts[program_.jumpTargets[i]];
    }
  }

  void emit(const Node& node, const BlockList& successors) {
    switch (node.kind) {
      case NodeKind::Operation:
      case NodeKind::Move:
        return emitOperation(node);
      case NodeKind::Special:
        return emitSpecial(node);
      case NodeKind::CountBlock:
        add(node, Intrinsic::CountBlock);
        return;
      case NodeKind::Intrinsic: {
        const auto intrinsic = static_cast<Intrinsic>(node.offsets[1]);
        Uop& uop = add(node);
        uop.offsets[1] = 0;
        return bind(uop, intrinsic == Intrinsic::TestOperands
                             ? bindOperandTest(static_cast<RareOperands>(node.offsets[0]))
                             : bindIntrinsic(intrinsic, level_));
      }
      case NodeKind::Call: {
        const bool indirect = node.offsets[CallLayout::kCallee] == CallLayout::kIndirect;
        if (!indirect) directCalls_.push_back(program_.uops.size());
        add(node, indirect ? Intrinsic::CallIndirect : Intrinsic::Call).offsets[1] = 0;
        return;
      }
      case NodeKind::Jump:
        return branch(node, kTrue, successors[0]);
      case NodeKind::Branch: {
        // The conditional branch goes to the earlier successor, unless that is the next block. A
        // jump to the other successor follows, which `branch` drops if it would fall through.
        const auto [earlier, later] = std::minmax(successors[0], successors[1]);
        const size_t edge = successors[0] == (earlier == block_ + 1 ? later : earlier) ? 0 : 1;
        branch(node, edge == 0 ? node.guard : negated(node.guard), successors[edge]);
        return branch(node, kTrue, successors[1 - edge]);
      }
      case NodeKind::BranchTable:
        add(node, Intrinsic::BranchTable).offsets = {
            static_cast<int32_t>(program_.jumpTargets.size()),
            static_cast<int32_t>(successors.size())};
        program_.jumpTargets.insert(program_.jumpTargets.end(), successors.begin(),
                                    successors.end());
        return;
      case NodeKind::Return:
        add(node, Intrinsic::Return);
        return;
      case NodeKind::Exit:
        add(node, Intrinsic::Exit);
        return;
      case NodeKind::Delay:
        add(node);
        return;
      case NodeKind::Phi:
      case NodeKind::Enter:
      case NodeKind::ReadPinned:
      case NodeKind::WritePinned:
        return;  // earlier passes replaced these
    }
  }

  void branch(const Node& node, Operand guard, uint32_t target) {
    if (guard == kFalse || (guard == kTrue && target == block_ + 1)) return;
    // A back edge closes a loop of all the blocks from its target to this one.
    const auto loopsAround = [&](uint32_t block) {
      return target <= block_ && block != kNone && block >= target;
    };
    program_.mayPollMemory |= loopsAround(lastPollingBlock_);
    branches_.push_back(program_.uops.size());
    Uop& uop = add(node, Intrinsic::Branch);
    uop.guard = guard;
    uop.offsets = {static_cast<int32_t>(target), loopsAround(lastWaitingBlock_) ? 1 : 0};
  }

  void emitOperation(const Node& node) {
    if (node.isNumberedBarrier()) {
      // As in ptxas, a barrier whose number is in a register counts as using every barrier.
      const uint32_t number = context_.valueOf(node.uses[0]).value_or(kBarriersPerBlock);
      program_.barriers = std::max(program_.barriers, std::min(number, kBarriersPerBlock - 1) + 1);
    }
    Uop& uop = add(node);
    uop.opcode = node.op->opcode();
    const auto [known, isNew] = operationIndices_.try_emplace(node.op, program_.operations.size());
    if (isNew) program_.operations.push_back(node.op->operation);
    program_.info.back().operation = known->second;
    const std::span<const Operand> operands =
        std::span(program_.operands).last(node.defs.size() + node.uses.size());
    const auto binding = bindInstruction({
        .operation = node.op->operation,
        .destinations = operands.first(node.defs.size()),
        .sources = operands.last(node.uses.size()),
        .widths = node.op->shape.widths,
        .constants = program_.constants,
        .level = level_,
        .written = node.op->needsOperands ? context_.instructionAt(node.origin)->operands
                                          : std::span<const isa::Operand>(),
    });
    if (binding) return bind(uop, *binding);
    if (purpose_ != Purpose::List) refuse(node, isa::toString(node.op->operation));
  }

  void emitSpecial(const Node& node) {
    Uop& uop = add(node);
    uop.offsets = {};
    const auto which = static_cast<isa::SpecialRegister>(node.offsets[0]);
    bind(uop, bindSpecialRegister(which, node.offsets[1], level_));
  }

  [[noreturn]] void refuse(const Node& node, std::string_view what) const {
    context_.refuse(node.origin, fmt::format("Heddle cannot execute '{}'", what));
  }

  static void bind(Uop& uop, const Binding& binding) {
    uop.handler = binding.handler;
    uop.groupHandler = binding.groupHandler;
    uop.effect = binding.effect;
    uop.detail = binding.detail;
    uop.intrinsic = binding.intrinsic;
  }

  Uop& add(const Node& node, Intrinsic intrinsic) {
    Uop& uop = add(node);
    bind(uop, bindIntrinsic(intrinsic, level_));
    return uop;
  }

  Uop& add(const Node& node) {
    program_.operands.insert(program_.operands.end(), node.defs.begin(), node.defs.end());
    for (const Operand use : node.uses) {
      program_.operands.push_back(use.isConstant() ? pooled(use) : use);
    }
    program_.info.push_back({node.machineOp, node.isOnSlowPath,
                             static_cast<uint32_t>(program_.origins.size()),
                             static_cast<uint32_t>(1 + node.absorbed.size())});
    if (node.machineOp != UopInfo::kFree && !node.isOnSlowPath)
      program_.codeBytes += context_.config.instructionCache.instructionSize;
    addOrigin(node.origin);
    for (const PtxLocation place : node.absorbed) addOrigin(place);
    return program_.uops.emplace_back(Uop{
        .guard = node.guard,
        .offsets = node.offsets,
        .destinationCount = static_cast<uint8_t>(node.defs.size()),
        .sourceCount = static_cast<uint8_t>(node.uses.size()),
    });
  }

  // Copies a constant to the program on its first use, which leaves out those that nothing reads.
  Operand pooled(Operand constant) {
    uint32_t& index = constantIndices_[constant.index()];
    if (index == kNone) {
      index = program_.constants.size();
      program_.constants.push_back(context_.constants()[constant.index()]);
    }
    return Operand::constant(index);
  }

  void addOrigin(PtxLocation place) {
    Origin& origin = program_.origins.emplace_back(Origin{place.function, place.instruction});
    const isa::Instruction* instruction = context_.instructionAt(place);
    const isa::SourceRange range =
        instruction ? instruction->range : context_.module.functions[place.function].range;
    origin.ptxLine = context_.module.source->position(range.offset).line;
    if (!instruction || fileIndices_.empty()) return;
    std::vector<isa::DebugLocation>& lines = sourceLines_[place.function];
    if (lines.empty())
      lines = sourceLines(context_.module, context_.module.functions[place.function].body());
    const isa::DebugLocation& location = lines[place.instruction];
    if (const auto file = fileIndices_.find(location.file); file != fileIndices_.end()) {
      origin.sourceFile = file->second;
      origin.sourceLine = location.line;
    }
  }

  Context& context_;
  VectorLevel level_;
  Purpose purpose_;
  Program& program_;
  std::unordered_map<const OperationInfo*, uint32_t> operationIndices_;
  std::vector<uint32_t> constantIndices_;
  std::unordered_map<uint32_t, uint32_t> fileIndices_;
  std::unordered_map<uint32_t, uint32_t> entries_;                             // of functions
  std::unordered_map<uint32_t, std::vector<isa::DebugLocation>> sourceLines_;  // by function
  std::vector<uint32_t> directCalls_;
  std::vector<uint32_t> branches_;  // of this routine; their targets are still blocks
  uint32_t block_ = 0;
  uint32_t lastWaitingBlock_ = kNone;
  uint32_t lastPollingBlock_ = kNone;
};

}  // namespace

void emitProgram(Context& context, const CallGraph& calls, const std::deque<Routine>& routines,
                 VectorLevel level, Purpose purpose, Program& program) {
  Emitter(context, level, purpose, program).run(calls, routines);
}

}  // namespace heddle::sim::decode
