#include <algorithm>
#include <utility>

#include "sim/decode/analyses/control_flow.h"
#include "sim/decode/analyses/users.h"
#include "sim/decode/ir/builder.h"
#include "sim/decode/optimizing/aggregate_atomics.h"
#include "sim/decode/optimizing/passes.h"

// Divergence analysis, which finds the values that may differ between a warp's lanes and the blocks
// that part of a warp may run alone. Divergence starts at sources such as %tid, and spreads to a
// value's users, and from a divergent branch to the phis that it controls. It works in SSA form.
//
// ptxas uses these facts to move work to the uniform datapath, which computes once for the warp,
// and to leave out convergence checks.
//   and t, n, 7; mul.lo d, t, x   becomes   UALU; IMAD   if n is a parameter and x varies
// Only timing depends on what is found here, since every micro-op is executed lane by lane.
namespace heddle::sim::decode {
namespace {

using isa::Opcode;

// The walks through divergent regions share this budget of steps. Past it, every block but the
// entry counts as divergent.
constexpr int64_t kStepsPerRoutine = 1 << 16;
constexpr int64_t kStepsPerNode = 32;

bool differsByLane(isa::SpecialRegister which) {
  using enum isa::SpecialRegister;
  return which == Tid || which == Laneid || (LanemaskEq <= which && which <= LanemaskGt);
}

// Whether the node's results may differ between lanes even if its operands do not.
bool isSourceOfDivergence(const Node& node) {
  switch (node.kind) {
    case NodeKind::Special:
      return differsByLane(static_cast<isa::SpecialRegister>(node.offsets[0]));
    case NodeKind::Enter:
    case NodeKind::Call:
    case NodeKind::Intrinsic:
    case NodeKind::ReadPinned:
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

// Whether the node gives every lane the same result even if its operands differ.
bool isAlwaysUniform(const Node& node) {
  return node.is(Opcode::Vote) || node.is(Opcode::Redux) || node.is(Opcode::Activemask) ||
         node.isNumberedBarrier();
}

// The uniform datapath has integer arithmetic and logic only.
bool suitsUniformDatapath(const Node& node) {
  if (node.isGuarded() || node.defs.empty() || node.defs[0].isPredicate()) return false;
  return node.kind == NodeKind::Phi || isWideArithmetic(node.form()) ||
         (isRowArithmetic(node.form()) && node.form() != Form::Select);
}

bool readsConstantBank(const Node& node) {
  return node.is(Opcode::Ld) && node.op->isInConstantBank();
}

class Uniformity {
 public:
  Uniformity(const Context& context, Routine& routine)
      : context_(context),
        routine_(routine),
        users_(routine),
        reconvergencePoints_(findReconvergencePoints(routine)),
        varies_(routine.idCount()),
        divergentUntil_(routine.blocks.size()),
        isJoin_(routine.blocks.size()),
        steps_(kStepsPerRoutine + kStepsPerNode * static_cast<int64_t>(routine.nodeCount())) {
    for (uint32_t block = 0; block < routine.blocks.size(); ++block) {
      for (Node* node : routine.blocks[block].nodes) {
        if (isSourceOfDivergence(*node)) markVarying(*node, block);
      }
    }
    users_.follow(pending_,
                  [&](Users::User user, Operand) { markVarying(*user.node, user.block); });
  }

  const std::vector<bool>& varyingValues() const { return varies_; }

  // A node runs on the uniform datapath only if the whole warp runs it, and all the registers that
  // it reads come from that datapath too.
  void markUniformDatapath() {
    const auto useVectorRegisters = [&](Node& node) {
      node.isUniform = false;
      pending_.insert(pending_.end(), node.defs.begin(), node.defs.end());
    };
    for (uint32_t block = 0; block < routine_.blocks.size(); ++block) {
      for (Node* node : routine_.blocks[block].nodes) {
        node->isUniform =
            !isDivergent(block) && suitsUniformDatapath(*node) && !varies(node->defs[0]);
        if (!node->isUniform) useVectorRegisters(*node);
      }
    }
    users_.follow(pending_, [&](Users::User user, Operand) {
      if (user.node->isUniform) useVectorRegisters(*user.node);
    });
  }

  // Picks the machine code that depends on divergence. A shuffle or vote in a divergent block needs
  // a check that its lanes are there. Outside such blocks, `bar.warp.sync` does nothing. A constant
  // at a uniform address is loaded once for the warp.
  void chooseVariants(Context& context) {
    Builder builder(context, routine_);
    for (uint32_t block = 0; block < routine_.blocks.size(); ++block) {
      routine_.blocks[block].isDivergent = isDivergent(block);
      bool checked = false;
      for (Node* node : routine_.blocks[block].nodes) {
        builder.origin = node->origin;
        const bool synchronises =
            node->behaviour() == Behaviour::Collective && node->op->has(isa::Modifier::Sync);
        if (synchronises && isDivergent(block)) {
          if (!std::exchange(checked, true)) builder.delay(context.rules.named("check_lanes"));
        } else if (node->is(Opcode::BarWarpSync) && !isDivergent(block)) {
          node->timedAs = context.rules.named("gathered");
        } else if (readsConstantBank(*node) && !varies(node->uses[0]) &&
                   context.config.decoder.uniform) {
          node->timedAs = context.rules.named("constant");
        }
        builder.nodes.push_back(node);
      }
      builder.fill(routine_.blocks[block]);
    }
  }

 private:
  bool varies(Operand value) const { return isRegister(value) && varies_[value.index()]; }

  // From Hopper on, ptxas knows that lanes agree after they have all read one lane's value. The
  // last test is for a shuffle across the whole warp, and not within segments of it.
  bool broadcasts(const Node& node) const {
    return context_.config.architecture >= 90 && node.is(Opcode::Shfl) &&
           node.op->has(isa::Modifier::Idx) && !node.isGuarded() && !varies(node.uses[1]) &&
           context_.valueOf(node.uses[2]) == kWarpSize - 1;
  }

  // Whether part of a warp may run the block alone.
  bool isDivergent(uint32_t block) const { return divergentUntil_[block] != 0; }

  void markVarying(Node& node, uint32_t block) {
    if (node.isTerminator()) {
      if (routine_.blocks[block].successors.size() > 1 && !std::exchange(node.diverges, true)) {
        markDivergentRegion(block);
      }
    } else if (!node.defs.empty() && !varies(node.defs[0]) && !isAlwaysUniform(node) &&
               !broadcasts(node)) {
      for (const Operand def : node.defs) varies_[def.index()] = true;
      pending_.insert(pending_.end(), node.defs.begin(), node.defs.end());
    }
  }

  // Lanes may reach the block by different edges, so its phis vary even if all their uses are
  // uniform.
  void markJoin(uint32_t block) {
    if (block == isJoin_.size() || isJoin_[block]) return;
    isJoin_[block] = true;
    const auto& nodes = routine_.blocks[block].nodes;
    for (size_t i = 0; nodes[i]->kind == NodeKind::Phi; ++i) markVarying(*nodes[i], block);
  }

  // Marks the blocks between a divergent branch and its reconvergence point. If lanes may leave a
  // loop at the branch, they diverge for all of that loop, and its header's phis vary too.
  void markDivergentRegion(uint32_t from) {
    const auto& blocks = routine_.blocks;
    const auto exits = [&](uint32_t to) { return onlyExits(blocks[to]); };
    if (steps_ < 0 || std::ranges::any_of(blocks[from].successors, exits)) return;
    const uint32_t reconvergence = reconvergencePoints_[from];
    const uint32_t loop = blocks[from].loop;
    markJoin(reconvergence);
    if (loop != kNone && blocks[loop].predecessors.back() < reconvergence) markJoin(loop);
    for (BlockList pending = blocks[from].successors; !pending.empty(); --steps_) {
      const uint32_t index = pending.back();
      pending.pop_back();
      if (index >= reconvergence || divergentUntil_[index] >= reconvergence) continue;
      divergentUntil_[index] = reconvergence;
      if (blocks[index].loop != index) markJoin(index);
      pending.insert(pending.end(), blocks[index].successors.begin(),
                     blocks[index].successors.end());
    }
    for (uint32_t index = 1; steps_ < 0 && index < blocks.size(); ++index) {
      divergentUntil_[index] = blocks.size();
      markJoin(index);
    }
  }

  const Context& context_;
  Routine& routine_;
  Users users_;
  Operands pending_;  // values whose users have yet to learn of a change
  std::vector<uint32_t> reconvergencePoints_;
  std::vector<bool> varies_;  // values that may differ between a warp's lanes
  std::vector<uint32_t>
      divergentUntil_;        // the latest point at which each block's lanes reconverge, or 0
  std::vector<bool> isJoin_;  // blocks where lanes may arrive by different edges
  int64_t steps_;
};

}  // namespace

void findUniformValues(Context& context, Routine& routine) {
  Uniformity uniformity(context, routine);
  if (context.config.decoder.uniform) uniformity.markUniformDatapath();
  if (context.config.decoder.expand) uniformity.chooseVariants(context);
  aggregateAtomics(context, routine, uniformity.varyingValues());
}

}  // namespace heddle::sim::decode
