#pragma once

#include <vector>

#include "sim/decode/ir/routine.h"

namespace heddle::sim::decode {

// Whether the block does nothing but end its threads.
bool onlyExits(const Block& block);

// Returns for each block the one where lanes that diverge at its end reconverge, or the number of
// blocks if there is none. Lanes that branch straight to an exit are not waited for.
std::vector<uint32_t> findReconvergencePoints(const Routine& routine);

// The dominator tree of a routine whose blocks orderBlocks has sorted.
class Dominators {
 public:
  explicit Dominators(const Routine& routine);

  uint32_t parent(uint32_t block) const { return parents_[block]; }
  // A subtree is a range of preorder ranks. The subtraction wraps around if b comes before a.
  bool dominates(uint32_t a, uint32_t b) const { return ranks_[b] - ranks_[a] < sizes_[a]; }
  // Lists each block before those that it dominates.
  const std::vector<uint32_t>& preorder() const { return preorder_; }

 private:
  std::vector<uint32_t> parents_;
  std::vector<uint32_t> ranks_;
  std::vector<uint32_t> sizes_;
  std::vector<uint32_t> preorder_;
};

}  // namespace heddle::sim::decode
