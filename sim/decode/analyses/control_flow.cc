#include "sim/decode/analyses/control_flow.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "sim/decode/analyses/ancestor_tree.h"

namespace heddle::sim::decode {
namespace {

// Finds dominators by the simple version of Lengauer and Tarjan's algorithm, with path compression.
// A vertex is a block's number in a depth-first search.
class DominatorSearch {
 public:
  explicit DominatorSearch(const std::vector<Block>& blocks)
      : blocks_(blocks),
        numbers_(blocks.size(), kNone),
        semidominators_(blocks.size()),
        ancestors_(blocks.size(), kNone) {
    std::iota(semidominators_.begin(), semidominators_.end(), 0);
    best_ = semidominators_;
  }

  // Returns each block's immediate dominator.
  std::vector<uint32_t> run() {
    number();
    std::vector<uint32_t> dominators(order_.size());
    // The buckets are linked lists of the vertices that have the same semidominator.
    std::vector<uint32_t> firstWaiting(order_.size(), kNone);
    std::vector<uint32_t> nextWaiting(order_.size());
    for (uint32_t vertex = order_.size() - 1; vertex > 0; --vertex) {
      uint32_t& semidominator = semidominators_[vertex];
      for (const uint32_t predecessor : blocks_[order_[vertex]].predecessors) {
        semidominator = std::min(semidominator, semidominators_[bestAbove(numbers_[predecessor])]);
      }
      nextWaiting[vertex] = std::exchange(firstWaiting[semidominator], vertex);
      const uint32_t parent = ancestors_[vertex] = parents_[vertex];
      for (uint32_t& waiting = firstWaiting[parent]; waiting != kNone;
           waiting = nextWaiting[waiting]) {
        const uint32_t best = bestAbove(waiting);
        dominators[waiting] = semidominators_[best] < parent ? best : parent;
      }
    }
    std::vector<uint32_t> ofBlocks(blocks_.size());
    for (uint32_t vertex = 1; vertex < order_.size(); ++vertex) {
      uint32_t& dominator = dominators[vertex];
      if (dominator != semidominators_[vertex]) dominator = dominators[dominator];
      ofBlocks[order_[vertex]] = order_[dominator];
    }
    return ofBlocks;
  }

 private:
  void number() {
    for (std::vector<std::pair<uint32_t, uint32_t>> pending{{0, 0}}; !pending.empty();) {
      const auto [block, parent] = pending.back();
      pending.pop_back();
      if (numbers_[block] != kNone) continue;
      numbers_[block] = order_.size();
      order_.push_back(block);
      parents_.push_back(parent);
      for (const uint32_t next : blocks_[block].successors) {
        pending.emplace_back(next, numbers_[block]);
      }
    }
  }

  // This is the paper's EVAL. Of the vertex and its ancestors that have been processed, it returns
  // the one with the lowest semidominator.
  uint32_t bestAbove(uint32_t vertex) {
    for (uint32_t on = vertex; ancestors_[on] != kNone && ancestors_[ancestors_[on]] != kNone;
         on = ancestors_[on]) {
      path_.push_back(on);
    }
    for (; !path_.empty(); path_.pop_back()) {
      uint32_t& best = best_[path_.back()];
      uint32_t& ancestor = ancestors_[path_.back()];
      if (semidominators_[best_[ancestor]] < semidominators_[best]) best = best_[ancestor];
      ancestor = ancestors_[ancestor];
    }
    return best_[vertex];
  }

  const std::vector<Block>& blocks_;
  std::vector<uint32_t> numbers_;  // the vertex of each block
  std::vector<uint32_t> order_;    // the block of each vertex
  std::vector<uint32_t> parents_;
  std::vector<uint32_t> semidominators_;
  std::vector<uint32_t> ancestors_;  // the links of the forest, which path compression shortens
  std::vector<uint32_t> best_;       // the vertex with the lowest semidominator that a link skips
  std::vector<uint32_t> path_;
};

}  // namespace

bool onlyExits(const Block& block) {
  return std::ranges::all_of(block.nodes, [](const Node* node) {
    return node->kind == NodeKind::CountBlock || node->kind == NodeKind::Exit;
  });
}

// These are immediate post-dominators. One backward pass finds them, because back edges are left
// out: a conditional one is ignored, and an unconditional one counts as falling out of its loop.
std::vector<uint32_t> findReconvergencePoints(const Routine& routine) {
  const uint32_t count = routine.blocks.size();
  std::vector<uint32_t> points(count, count);
  AncestorTree tree(count + 1, count);
  for (uint32_t index = count; index-- > 0;) {
    const auto& successors = routine.blocks[index].successors;
    uint32_t common = kNone;
    for (uint32_t other : successors) {
      if (successors.size() > 1 && (other <= index || onlyExits(routine.blocks[other]))) continue;
      if (other <= index) other = index + 1;
      common = common == kNone ? other : tree.commonAncestor(common, other);
    }
    if (common != kNone) points[index] = common;
    tree.add(index, points[index]);
  }
  return points;
}

// A dominator precedes its blocks, so two plain loops give the subtrees' sizes and preorder ranks.
Dominators::Dominators(const Routine& routine)
    : parents_(DominatorSearch(routine.blocks).run()),
      ranks_(routine.blocks.size()),
      sizes_(routine.blocks.size(), 1),
      preorder_(routine.blocks.size()) {
  const uint32_t count = routine.blocks.size();
  for (uint32_t block = count - 1; block > 0; --block) sizes_[parents_[block]] += sizes_[block];
  std::vector<uint32_t> nextRank(count, 1);
  for (uint32_t block = 1; block < count; ++block) {
    ranks_[block] = nextRank[parents_[block]];
    nextRank[parents_[block]] += sizes_[block];
    nextRank[block] = ranks_[block] + 1;
    preorder_[ranks_[block]] = block;
  }
}

}  // namespace heddle::sim::decode
