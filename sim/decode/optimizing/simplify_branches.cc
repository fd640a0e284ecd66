#include <algorithm>
#include <utility>

#include "sim/decode/analyses/control_flow.h"
#include "sim/decode/analyses/disjoint_sets.h"
#include "sim/decode/analyses/liveness.h"
#include "sim/decode/ir/builder.h"
#include "sim/decode/optimizing/passes.h"

// Models if-conversion, by which ptxas replaces a short `if` or `if`-`else` with predicated
// instructions.
//   @p bra L; add d, a, b; L:   becomes   @!p add d, a, b
// The pass also merges straight runs of blocks, and threads jumps through blocks that do no work.
// It works outside SSA form.
namespace heddle::sim::decode {
namespace {

// An arm with more nodes than this is never predicated, even if they are free.
constexpr size_t kMaxArmNodes = 256;

class BranchSimplifier {
 public:
  BranchSimplifier(Context& context, Routine& routine)
      : context_(context),
        routine_(routine),
        blocks_(routine.blocks),
        liveness_(routine),
        nextKept_(blocks_.size() + 1) {
    for (const Block& block : blocks_) predecessorCounts_.push_back(block.predecessors.size());
  }

  // The walk goes backward, so that inner branches are gone before those around them are judged.
  void run() {
    for (uint32_t index = blocks_.size(); index-- > 0;) {
      while (mergeWithNext(index, kMaxArmNodes) || predicateArms(index) || threadJump(index)) {
      }
    }
    // Long blocks are joined forward, so that each node is copied once.
    for (uint32_t index = 0; index < blocks_.size(); ++index) {
      while (!blocks_[index].nodes.empty() && mergeWithNext(index, kNone)) {
      }
    }
    removeEmptyBlocks(routine_);
  }

 private:
  // Whether only `from` leads to the block, and no other lies between them.
  bool follows(uint32_t from, uint32_t block) {
    return predecessorCounts_[block] == 1 && nextKept_.find(from + 1) == block;
  }

  std::vector<Node*> takeNodes(uint32_t block) {
    nextKept_.merge(block, block + 1);
    return std::exchange(blocks_[block].nodes, {});
  }

  bool mergeWithNext(uint32_t index, size_t maxNodes) {
    Block& block = blocks_[index];
    if (block.terminator().kind != NodeKind::Jump) return false;
    const uint32_t next = block.successors[0];
    if (blocks_[next].nodes.size() > maxNodes || !follows(index, next) ||
        blocks_[next].loop != block.loop) {
      return false;
    }
    block.nodes.pop_back();
    for (Node* node : takeNodes(next)) block.nodes.push_back(node);
    block.successors = std::move(blocks_[next].successors);
    return true;
  }

  // Returns how many machine instructions the arm has, or kNone if it cannot be predicated.
  uint32_t costOf(uint32_t from, uint32_t arm) const {
    const Block& block = blocks_[arm];
    if (arm <= from || predecessorCounts_[arm] != 1 || block.terminator().kind != NodeKind::Jump ||
        block.nodes.size() > kMaxArmNodes) {
      return kNone;
    }
    const Operand condition = blocks_[from].terminator().guard;
    uint32_t cost = 0;
    for (const Node* node : block.nodes) {
      if (node->kind == NodeKind::CountBlock || node->kind == NodeKind::Jump) continue;
      const auto isCondition = [&](Operand def) { return def.index() == condition.index(); };
      if (!isPredicable(*node) || std::ranges::any_of(node->defs, isCondition)) return kNone;
      const InstructionRule* rule =
          node->timedAs ? node->timedAs : (node->op ? node->op->rule : nullptr);
      // ptxas does not predicate twice, so an arm with an `if` inside stays behind its branch.
      if (node->isGuarded() && !node->isFree && node->kind != NodeKind::Move) return kNone;
      if (!node->isFree) cost += rule ? rule->machineOps.size() : 1;
    }
    return cost;
  }

  static bool isPredicable(const Node& node) {
    if (node.kind == NodeKind::Move || node.kind == NodeKind::Special ||
        node.kind == NodeKind::Delay) {
      return true;
    }
    return node.kind == NodeKind::Operation && !node.op->convergent && !node.op->slowPath &&
           (node.op->behaviour != Behaviour::Ordered || node.isLoadOrStore());
  }

  // An arm with a global or generic load may be 2.5 times as long, since predication lets its load
  // start together with those around it. Otherwise a branch that all lanes take alike is cheap, and
  // its arm must be a quarter shorter.
  bool isShort(uint32_t from, uint32_t arm) const {
    const DecoderConfig& decoder = context_.config.decoder;
    const uint32_t cost = costOf(from, arm);
    const uint32_t limit = decoder.ifConvert ? decoder.maxPredicated : 0;
    if (cost <= (blocks_[from].terminator().diverges ? limit : limit * 3 / 4)) return true;
    return cost <= limit * 5 / 2 && std::ranges::any_of(blocks_[arm].nodes, &Node::loadsFromAfar);
  }

  // Moves an arm's nodes before the branch, under the arm's condition. A register keeps its old
  // value only if it is live into `other`, where the remaining lanes go.
  void hoist(uint32_t index, uint32_t arm, uint32_t other) {
    Block& block = blocks_[index];
    Node* branch = block.nodes.back();
    const Operand condition = block.successors[0] == arm ? branch->guard : negated(branch->guard);
    Builder builder(context_, routine_);
    builder.nodes = std::move(block.nodes);
    builder.nodes.pop_back();
    blocks_[arm].nodes.pop_back();
    // A node that has a guard already needs the `and` of both, which is computed once for each
    // guard.
    std::vector<std::pair<Operand, Node*>> conjunctions;
    for (Node* node : takeNodes(arm)) {
      if (node->isGuarded()) {
        auto known =
            std::ranges::find(conjunctions, node->guard, &std::pair<Operand, Node*>::first);
        if (known == conjunctions.end()) {
          builder.origin = node->origin;
          builder.predicate(Form::PredicateAnd, {condition, node->guard});
          builder.nodes.back()->isFree = true;
          known = conjunctions.emplace(known, node->guard, builder.nodes.back());
        }
        known->second->isFree &= node->isFree || node->kind == NodeKind::CountBlock;
        node->guard = known->second->defs[0];
      } else {
        node->guard = condition;
      }
      node->oldValues.resize(node->defs.size(), kUndefined);
      for (size_t i = 0; i < node->defs.size(); ++i) {
        const Operand def = node->defs[i];
        if (liveness_.isLiveIn(other, def)) node->oldValues[i] = def;
        if (!def.isPredicate()) continue;
        std::erase_if(conjunctions,
                      [&](auto& known) { return known.first.index() == def.index(); });
      }
      builder.nodes.push_back(node);
    }
    builder.nodes.push_back(branch);
    block.nodes = std::move(builder.nodes);
  }

  bool predicateArms(uint32_t index) {
    Block& block = blocks_[index];
    if (block.terminator().kind != NodeKind::Branch) return false;
    const auto [first, second] = std::minmax({block.successors[0], block.successors[1]});
    if (!isShort(index, first)) return false;
    const uint32_t join = blocks_[first].successors[0];
    // Lanes that would only skip to the end leave at once, by a predicated EXIT.
    if (join == second && onlyExits(blocks_[join]) && costOf(index, first) > 1) return false;
    if (join == second) {
      hoist(index, first, join);
    } else if (isShort(index, second) && blocks_[second].successors[0] == join) {
      hoist(index, first, second);
      hoist(index, second, join);
    } else {
      return false;
    }
    block.terminator().kind = NodeKind::Jump;
    block.terminator().guard = kTrue;
    block.successors = {join};
    --predecessorCounts_[join];
    return true;
  }

  // Jump threading: `@p bra A; bra B` becomes one branch with two targets. A back edge must stay at
  // its loop's end, where the lanes reconverge.
  bool threadJump(uint32_t index) {
    Block& block = blocks_[index];
    if (block.terminator().kind != NodeKind::Branch) return false;
    for (const size_t edge : {0, 1}) {
      const uint32_t arm = block.successors[edge];
      const uint32_t other = block.successors[1 - edge];
      if (costOf(index, arm) != 0) continue;
      const uint32_t target = blocks_[arm].successors[0];
      const bool staysInPlace = follows(index, arm) && blocks_[arm].loop == block.loop;
      if (target == other || (target <= arm && !staysInPlace)) continue;
      hoist(index, arm, other);
      block.successors[edge] = target;
      return true;
    }
    return false;
  }

  Context& context_;
  Routine& routine_;
  std::vector<Block>& blocks_;
  Liveness liveness_;
  DisjointSets nextKept_;  // finds the first block from a given one that still exists
  std::vector<uint32_t> predecessorCounts_;
};

}  // namespace

void simplifyBranches(Context& context, Routine& routine) {
  BranchSimplifier(context, routine).run();
}

}  // namespace heddle::sim::decode
