#include "sim/decode/analyses/control_flow.h"

#include <algorithm>

namespace heddle::sim::decode {

bool onlyExits(const Block& block) {
  return std::ranges::all_of(block.nodes, [](const Node* node) {
    return node->kind == NodeKind::CountBlock || node->kind == NodeKind::Exit;
  });
}

// Immediate post-dominators, with an edge back taken to lead on to the block after its loop.
std::vector<uint32_t> findMeetingPoints(const Routine& routine) {
  const uint32_t count = routine.blocks.size();
  std::vector<uint32_t> points(count, count);
  for (uint32_t index = count; index-- > 0;) {
    const auto& successors = routine.blocks[index].successors;
    uint32_t common = kNone;
    for (uint32_t other : successors) {
      if (successors.size() > 1 && (other <= index || onlyExits(routine.blocks[other]))) continue;
      if (other <= index) other = index + 1;
      if (common == kNone) common = other;
      while (common != other) {
        uint32_t& earlier = common < other ? common : other;
        earlier = points[earlier];
      }
    }
    if (common != kNone) points[index] = common;
  }
  return points;
}

// The algorithm of Cooper, Harvey and Kennedy. It needs dominators to precede their blocks.
Dominators::Dominators(const Routine& routine)
    : parents_(routine.blocks.size(), kNone),
      ranks_(routine.blocks.size()),
      sizes_(routine.blocks.size(), 1),
      preorder_(routine.blocks.size()) {
  const uint32_t count = routine.blocks.size();
  parents_[0] = 0;
  for (bool changed = true; changed;) {
    changed = false;
    for (uint32_t block = 1; block < count; ++block) {
      uint32_t common = kNone;
      for (uint32_t other : routine.blocks[block].predecessors) {
        if (parents_[other] == kNone) continue;
        if (common == kNone) common = other;
        while (common != other) {
          uint32_t& later = common > other ? common : other;
          later = parents_[later];
        }
      }
      changed |= parents_[block] != common;
      parents_[block] = common;
    }
  }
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
