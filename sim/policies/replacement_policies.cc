#include <bit>
#include <cstring>

#include "sim/timing/host/zero_bytes.h"
#include "sim/timing/policies.h"

// For LRU and FIFO, a way's state is its rank by age. The newest way has `ways - 1`, and the oldest
// has 0, as do those that are still empty. LRU renews a way on each hit, and FIFO only on a fill.
namespace heddle::sim {
namespace {

// Moves a way to the top rank, and each way that was above it down by one. Renewing the second of
// the ranks 0 1 2 3 gives 0 3 1 2. Each chunk of 16 is one vector operation for the host.
void makeNewest(uint8_t* ranks, unsigned ways, unsigned way) {
  const uint8_t old = ranks[way];
  for (uint8_t* chunk = ranks; chunk < ranks + ways; chunk += 16) {
    for (unsigned i = 0; i < 16; ++i) chunk[i] -= chunk[i] > old ? 1 : 0;
  }
  ranks[way] = ways - 1;
}

void ignoreHit(uint8_t* /*ranks*/, unsigned /*ways*/, unsigned /*way*/) {}

// Finds the first way of rank 0, eight ways at a time. Without a zero among them, countr_zero gives
// 64, which moves `way` on to the next eight.
unsigned replaceOldest(uint8_t* ranks, unsigned ways, uint32_t /*line*/) {
  unsigned way = 0;
  for (uint64_t zeros = 0; zeros == 0; way += std::countr_zero(zeros) / 8) {
    uint64_t eight = 0;
    std::memcpy(&eight, ranks + way, 8);
    zeros = markZeroBytes(eight);
  }
  makeNewest(ranks, ways, way);
  return way;
}

// Takes an empty way if there is one. Otherwise it hashes the line and the set's state, so that
// runs repeat exactly. The state counts each way's fills from 1 to 255, and then starts again at 1,
// so that a line does not always take the same way.
unsigned replaceAtRandom(uint8_t* counts, unsigned ways, uint32_t line) {
  uint64_t hash = line;
  for (unsigned way = 0; way < ways; ++way) {
    if (counts[way] == 0) return counts[way] = 1, way;
    hash = (hash ^ counts[way]) * 0xd6e8feb86659fd93;
  }
  // This scales the hash's top 32 bits to the number of ways.
  const unsigned way = (hash >> 32) * ways >> 32;
  counts[way] = counts[way] % 255 + 1;
  return way;
}

const PolicyRegistration<ReplacementPolicy> kLru{"lru", {makeNewest, replaceOldest}};
const PolicyRegistration<ReplacementPolicy> kFifo{"fifo", {ignoreHit, replaceOldest}};
const PolicyRegistration<ReplacementPolicy> kRandom{"random", {ignoreHit, replaceAtRandom}};

}  // namespace
}  // namespace heddle::sim
