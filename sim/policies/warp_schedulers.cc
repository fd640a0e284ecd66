#include <bit>

#include "sim/timing/policies.h"

// Bit i of `candidates` is the sub-core's ith oldest warp, so the lowest set bit is the oldest that
// can issue. `greedy_then_youngest` is built into SubCore.
namespace heddle::sim {
namespace {

struct OldestFirst : WarpScheduler {
  unsigned choose(uint32_t candidates, uint32_t /*last*/, const SubCoreView& /*subCore*/) override {
    return std::countr_zero(candidates);
  }
};

// GTO keeps to the warp that issued last for as long as it can issue.
struct GreedyThenOldest : WarpScheduler {
  unsigned choose(uint32_t candidates, uint32_t last, const SubCoreView& /*subCore*/) override {
    return std::countr_zero((candidates & last) != 0 ? last : candidates);
  }
};

// LRR takes the next warp after the last that can issue, and wraps around.
struct LooseRoundRobin : WarpScheduler {
  unsigned choose(uint32_t candidates, uint32_t last, const SubCoreView& /*subCore*/) override {
    // With `last` at 0b00100, last + last - 1 is 0b00111, which covers it and all older warps.
    const uint32_t after = candidates & ~(last + last - 1);
    return std::countr_zero(after != 0 ? after : candidates);
  }
};

const PolicyRegistration<WarpScheduler, OldestFirst> kOldestFirst{"oldest_first"};
const PolicyRegistration<WarpScheduler, GreedyThenOldest> kGreedyThenOldest{"greedy_then_oldest"};
const PolicyRegistration<WarpScheduler, LooseRoundRobin> kLooseRoundRobin{"loose_round_robin"};

}  // namespace
}  // namespace heddle::sim
