#pragma once

#include <vector>

#include "sim/decode/ir/routine.h"

namespace heddle::sim::decode {

// Whether all that the block does is to end its threads.
bool onlyExits(const Block& block);

// For each block, where the lanes that part at its end are together again, or the number of blocks
// if nowhere. Lanes that only go on to exit are not waited for.
std::vector<uint32_t> findMeetingPoints(const Routine& routine);

// Of a routine whose blocks are in order.
class Dominators {
 public:
  explicit Dominators(const Routine& routine);

  uint32_t parent(uint32_t block) const { return parents_[block]; }
  bool dominates(uint32_t a, uint32_t b) const { return ranks_[b] - ranks_[a] < sizes_[a]; }
  // Each block, followed by those that it dominates.
  const std::vector<uint32_t>& preorder() const { return preorder_; }

 private:
  std::vector<uint32_t> parents_;
  std::vector<uint32_t> ranks_;
  std::vector<uint32_t> sizes_;
  std::vector<uint32_t> preorder_;
};

}  // namespace heddle::sim::decode
