#include "sim/decode/analyses/block_spans.h"

#include <algorithm>

namespace heddle::sim::decode {

BlockSpans::BlockSpans(const Routine& routine)
    : dominators(routine),
      starts_(routine.blocks.size()),
      latches_(routine.blocks.size()),
      laterLatches_(routine.blocks.size() + 1, routine.blocks.size()) {
  const uint32_t count = routine.blocks.size();
  uint32_t loopsEnd = 0;
  for (uint32_t block = 1; block < count; ++block) {
    latches_[block] = routine.blocks[block].predecessors.back();
    starts_[block] = block <= loopsEnd ? starts_[block - 1] : block;
    loopsEnd = std::max(loopsEnd, latches_[block]);
  }
  for (uint32_t block = count; block-- > 0;) {
    // The parent of a block is the next block whose latch is later than its own.
    uint32_t next = block + 1;
    while (next < count && latches_[next] <= latches_[block]) next = laterLatches_.parent(next);
    laterLatches_.add(block, next);
  }
}

uint32_t BlockSpans::endOfLoops(uint32_t first, uint32_t last) const {
  while (first < last) {
    // Of the blocks after `first` and up to `last`, this one has the latest latch.
    const uint32_t header =
        laterLatches_.climb(first + 1, [&](uint32_t block) { return block <= last; });
    if (latches_[header] <= last) break;
    last = latches_[header];
  }
  return last;
}

}  // namespace heddle::sim::decode
