// A warp scheduler and a cache policy, for a plugin, a program of your own or sim/policies.
#include "sim/timing/policies.h"

#include <algorithm>
#include <bit>

namespace heddle::sim {
namespace {

// Starts memory accesses as early as it can, and otherwise keeps to one warp.
struct MemoryFirst : WarpScheduler {
  unsigned choose(uint32_t candidates, uint32_t last, const SubCoreView& subCore) override {
    for (uint32_t left = candidates; left != 0; left &= left - 1) {
      const unsigned warp = std::countr_zero(left);
      if (subCore.nextAccessesMemory(warp)) return warp;
    }
    return std::countr_zero((candidates & last) != 0 ? last : candidates);
  }
};
const PolicyRegistration<WarpScheduler, MemoryFirst> kMemoryFirst{"memory_first"};

// A way's byte counts its line's uses. Lines that have been used often outlast a stream.
struct LeastUsed : ReplacementPolicy {
  void hit(CacheSet set, unsigned way, const MemoryAccess& /*access*/) override {
    if (set.ways[way] < UINT8_MAX) ++set.ways[way];
  }
  unsigned victim(CacheSet set, const MemoryAccess& /*access*/) override {
    return std::ranges::min_element(set.ways) - set.ways.begin();
  }
  void inserted(CacheSet set, unsigned way, const MemoryAccess& /*access*/) override {
    set.ways[way] = 0;
  }
};
const PolicyRegistration<ReplacementPolicy, LeastUsed> kLeastUsed{"least_used"};

}  // namespace
}  // namespace heddle::sim
