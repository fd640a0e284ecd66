#include <algorithm>

#include "sim/timing/policies.h"

namespace heddle::sim {
namespace {

// Dynamic re-reference interval prediction, after Jaleel and others (2010). A way's byte predicts
// how far off its line's next use is. The static policy inserts a line as far off, and the bimodal
// one mostly as distant, which keeps part of a working set that is too large for the cache. A few
// sets always follow one of the two, and the others follow whichever of those misses less.
struct Drrip : ReplacementPolicy {
  static constexpr uint8_t kFar = 2;
  static constexpr uint8_t kDistant = 3;

  // Of so many sets, one leads for each policy.
  unsigned leaderSpacing = parameter("leader_spacing", 32, 2, 1 << 16);
  // Of so many bimodal insertions, one is as far off.
  unsigned throttle = parameter("throttle", 32, 1, 1 << 16);
  int selectorLimit = 1 << (parameter("selector_bits", 10, 2, 30) - 1);
  PolicyCounter staticInsertions = counter("static_insertions");
  PolicyCounter bimodalInsertions = counter("bimodal_insertions");
  int selector = 0;  // This is above 0 while the static policy's leaders miss more.
  unsigned turn = 0;

  void hit(CacheSet set, unsigned way, const MemoryAccess& /*access*/) override {
    set.ways[way] = 0;
  }

  // Ages the set until a line is distant.
  unsigned victim(CacheSet set, const MemoryAccess& /*access*/) override {
    const auto furthest = std::ranges::max_element(set.ways);
    const uint8_t aging = kDistant - *furthest;
    for (uint8_t& prediction : set.ways) prediction += aging;
    return furthest - set.ways.begin();
  }

  void inserted(CacheSet set, unsigned way, const MemoryAccess& /*access*/) override {
    const unsigned role = set.index % leaderSpacing;
    if (role < 2)
      selector = std::clamp(selector + (role == 0 ? 1 : -1), -selectorLimit, selectorLimit - 1);
    const bool isBimodal = role == 1 || (role != 0 && selector > 0);
    ++(isBimodal ? bimodalInsertions : staticInsertions);
    set.ways[way] = isBimodal && ++turn % throttle != 0 ? kDistant : kFar;
  }
};

const PolicyRegistration<ReplacementPolicy, Drrip> kDrrip{"drrip"};

}  // namespace
}  // namespace heddle::sim
