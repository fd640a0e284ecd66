#include <algorithm>
#include <utility>

#include "sim/decode/analyses/control_flow.h"
#include "sim/decode/ir/builder.h"
#include "sim/decode/optimizing/passes.h"

// Only timing depends on what is found here: every micro-op is executed lane by lane.
namespace heddle::sim::decode {
namespace {

using isa::Opcode;

bool differsByLane(isa::SpecialRegister which) {
  using enum isa::SpecialRegister;
  return which == Tid || which == Laneid || (LanemaskEq <= which && which <= LanemaskGt);
}

bool makesLanesDiffer(const Node& node) {
  switch (node.kind) {
    case NodeKind::Special:
      return differsByLane(static_cast<isa::SpecialRegister>(node.offsets[0]));
    case NodeKind::Enter:
    case NodeKind::Call:
    case NodeKind::Intrinsic:
      return true;
    case NodeKind::Operation: {
      const isa::StateSpace space = node.op->operation.space();
      if (node.is(Opcode::Ld)) {
        return space == isa::StateSpace::Local || space == isa::StateSpace::Generic;
      }
      return node.op->behaviour != Behaviour::Pure || node.op->convergent;
    }
    default:
      return false;
  }
}

bool makesLanesAgree(const Node& node) {
  return node.is(Opcode::Vote) || node.is(Opcode::Redux) || node.is(Opcode::Activemask) ||
         node.is(Opcode::Bar) || node.is(Opcode::Barrier);
}

// The uniform datapath has integer arithmetic and logic only.
bool suitsUniformDatapath(const Node& node) {
  if (node.isGuarded() || node.defs.empty() || node.defs[0].isPredicate()) return false;
  return node.kind == NodeKind::Phi || isWideArithmetic(node.form()) ||
         (isRowArithmetic(node.form()) && node.form() != Form::Select);
}

bool readsConstantBank(const Node& node) {
  if (!node.is(Opcode::Ld)) return false;
  const isa::StateSpace space = node.op->operation.space();
  return space == isa::StateSpace::Const || space == isa::StateSpace::Param;
}

class Uniformity {
 public:
  explicit Uniformity(Routine& routine)
      : routine_(routine),
        meetingPoints_(findMeetingPoints(routine)),
        varies_(routine.idCount()),
        reachedFrom_(routine.blocks.size(), kNone),
        isSplit_(routine.blocks.size()),
        isJoin_(routine.blocks.size() + 1) {
    while (propagate()) {
    }
  }

  void markUniformDatapath() {
    std::vector<bool> inVectorRegister = varies_;
    const auto visit = [&](Node& node, uint32_t block) {
      bool suits = !isSplit_[block] && suitsUniformDatapath(node);
      node.forEachRead([&](Operand use) { suits &= !inVectorRegister[use.index()]; });
      bool changed = false;
      for (const Operand def : node.defs) {
        suits &= !varies_[def.index()];
        changed |= !suits && !inVectorRegister[def.index()];
        if (!suits) inVectorRegister[def.index()] = true;
      }
      if (!node.isTerminator()) node.isUniform = suits;
      return changed;
    };
    for (bool changed = true; changed;) {
      changed = false;
      for (uint32_t block = 0; block < routine_.blocks.size(); ++block) {
        for (Node* node : routine_.blocks[block].nodes) changed |= visit(*node, block);
      }
    }
  }

  // What the machine adds, or saves, because of which lanes may be there and what they share.
  void chooseVariants(Context& context) {
    Builder builder(context, routine_);
    for (uint32_t block = 0; block < routine_.blocks.size(); ++block) {
      bool checked = false;
      for (Node* node : routine_.blocks[block].nodes) {
        builder.origin = node->origin;
        const bool synchronises =
            node->behaviour() == Behaviour::Collective && node->op->has(isa::Modifier::Sync);
        if (synchronises && isSplit_[block]) {
          if (!std::exchange(checked, true)) builder.delay(context.rules.named("check_lanes"));
          builder.addSlowPath(context.rules.named("split_collective"));
        } else if (node->is(Opcode::BarWarpSync) && !isSplit_[block]) {
          node->timedAs = context.rules.named("gathered");
        } else if (readsConstantBank(*node) && !varies(node->uses[0]) &&
                   context.config.decoder.uniform) {
          node->timedAs = context.rules.named("constant");
        } else if (canAggregate(*node)) {
          builder.delay(context.rules.named("aggregate"));
        }
        builder.nodes.push_back(node);
      }
      routine_.blocks[block].nodes = std::exchange(builder.nodes, {});
    }
  }

 private:
  bool varies(Operand value) const { return isRegister(value) && varies_[value.index()]; }

  // One lane does an integer reduction for all that name its address.
  bool canAggregate(const Node& node) const {
    using enum isa::Modifier;
    return (node.is(Opcode::Atom) || node.is(Opcode::Red)) && !isa::isFloat(node.op->type()) &&
           node.op->operation.modifiers.hasAny({Add, Min, Max, And, Or, Xor}) &&
           !varies(node.uses[0]);
  }

  bool propagate() {
    bool changed = false;
    for (uint32_t index = 0; index < routine_.blocks.size(); ++index) {
      const Block& block = routine_.blocks[index];
      for (Node* node : block.nodes) {
        bool differs = makesLanesDiffer(*node) || (node->kind == NodeKind::Phi && isJoin_[index]);
        node->forEachRead([&](Operand use) { differs |= varies(use); });
        if (!differs || makesLanesAgree(*node)) continue;
        for (const Operand def : node->defs) {
          changed |= !varies_[def.index()];
          varies_[def.index()] = true;
        }
        if (block.successors.size() > 1 && node->isTerminator() && !node->diverges) {
          node->diverges = changed = true;
          split(index);
        }
      }
    }
    return changed;
  }

  // Lanes part at the block's end. If some leave a loop there, they part for all of that loop.
  void split(uint32_t from) {
    const auto& blocks = routine_.blocks;
    if (std::ranges::any_of(blocks[from].successors,
                            [&](uint32_t to) { return onlyExits(blocks[to]); })) {
      return;
    }
    const uint32_t meeting = meetingPoints_[from];
    const uint32_t loop = blocks[from].loop;
    for (std::vector<uint32_t> pending = blocks[from].successors; !pending.empty();) {
      const uint32_t index = pending.back();
      pending.pop_back();
      if (index >= meeting || std::exchange(reachedFrom_[index], from) == from) continue;
      isSplit_[index] = true;
      if (blocks[index].loop != index || index == loop) isJoin_[index] = true;
      pending.insert(pending.end(), blocks[index].successors.begin(),
                     blocks[index].successors.end());
    }
    isJoin_[meeting] = true;
  }

  Routine& routine_;
  std::vector<uint32_t> meetingPoints_;
  std::vector<bool> varies_;  // values that may differ between a warp's lanes
  std::vector<uint32_t> reachedFrom_;
  std::vector<bool> isSplit_;  // blocks that part of a warp may run alone
  std::vector<bool> isJoin_;   // blocks where lanes may arrive by different edges
};

}  // namespace

void findUniformValues(Context& context, Routine& routine) {
  Uniformity uniformity(routine);
  if (context.config.decoder.uniform) uniformity.markUniformDatapath();
  if (context.config.decoder.expand) uniformity.chooseVariants(context);
}

}  // namespace heddle::sim::decode
