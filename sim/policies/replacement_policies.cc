#include "sim/timing/policies.h"

// `lru` is built into CacheTags.
namespace heddle::sim {
namespace {

// Empty ways fill in order, so evicting them in turn takes the oldest line. The first way's byte
// says whose turn it is.
struct Fifo : ReplacementPolicy {
  unsigned victim(CacheSet set, const MemoryAccess& /*access*/) override {
    const unsigned way = set.ways[0];
    set.ways[0] = (way + 1) % set.ways.size();
    return way;
  }
};

// Hashes the line and the set's state, so that runs repeat exactly. The state counts each way's
// evictions, so that a line does not always take the same way.
struct Random : ReplacementPolicy {
  unsigned victim(CacheSet set, const MemoryAccess& access) override {
    uint64_t hash = static_cast<uint32_t>(access.line);
    for (const uint8_t evictions : set.ways) hash = (hash ^ (evictions + 1U)) * 0xd6e8feb86659fd93;
    // This scales the hash's top 32 bits to the number of ways.
    const unsigned way = (hash >> 32) * set.ways.size() >> 32;
    set.ways[way] = (set.ways[way] + 1) % 255;
    return way;
  }
};

const PolicyRegistration<ReplacementPolicy, Fifo> kFifo{"fifo"};
const PolicyRegistration<ReplacementPolicy, Random> kRandom{"random"};

}  // namespace
}  // namespace heddle::sim
