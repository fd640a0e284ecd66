#pragma once

#include <vector>

#include "sim/decode/analyses/ancestor_tree.h"
#include "sim/decode/analyses/control_flow.h"

namespace heddle::sim::decode {

// Says how far the loops around a range of blocks extend. When Liveness runs out of time, it uses
// this to bound where a value can be live.
class BlockSpans {
 public:
  explicit BlockSpans(const Routine& routine);

  // Returns the header of the outermost loop around the block, or else the block itself.
  uint32_t startOfLoops(uint32_t block) const { return starts_[block]; }
  // Extends `last` until every loop that starts after `first` and no later than `last` ends by it.
  uint32_t endOfLoops(uint32_t first, uint32_t last) const;

  const Dominators dominators;

 private:
  std::vector<uint32_t> starts_;
  // Each block's last predecessor. For a loop's header that is the latch, which has the back edge.
  std::vector<uint32_t> latches_;
  AncestorTree laterLatches_;
};

}  // namespace heddle::sim::decode
