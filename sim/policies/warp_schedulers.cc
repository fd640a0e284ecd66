#include <bit>

#include "sim/timing/policies.h"

// Bit i of `candidates` is the sub-core's ith oldest warp, so the lowest set bit is the oldest that
// can issue, and the highest is the youngest.
namespace heddle::sim {
namespace {

unsigned oldest(uint32_t candidates, uint32_t /*last*/, SubCoreView /*subCore*/) {
  return std::countr_zero(candidates);
}

unsigned youngest(uint32_t candidates, uint32_t /*last*/, SubCoreView /*subCore*/) {
  return std::bit_width(candidates) - 1;
}

// Keeps to the warp that issued last for as long as it can issue. With `oldest`, this is GTO.
template <WarpScheduler kOtherwise>
unsigned greedyThen(uint32_t candidates, uint32_t last, SubCoreView subCore) {
  return kOtherwise((candidates & last) != 0 ? last : candidates, last, subCore);
}

// Loose round robin (LRR) takes the next warp after the last that can issue, and wraps around.
unsigned looseRoundRobin(uint32_t candidates, uint32_t last, SubCoreView /*subCore*/) {
  // With `last` at 0b00100, last + last - 1 is 0b00111, which covers that warp and all older ones.
  const uint32_t after = candidates & ~(last + last - 1);
  return std::countr_zero(after != 0 ? after : candidates);
}

using Registration = PolicyRegistration<WarpScheduler>;
const Registration kGreedyThenYoungest{"greedy_then_youngest", greedyThen<youngest>};
const Registration kGreedyThenOldest{"greedy_then_oldest", greedyThen<oldest>};
const Registration kLooseRoundRobin{"loose_round_robin", looseRoundRobin};
const Registration kOldestFirst{"oldest_first", oldest};

}  // namespace
}  // namespace heddle::sim
