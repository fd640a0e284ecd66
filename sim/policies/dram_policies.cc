#include <algorithm>

#include "sim/timing/memory/dram_channel.h"
#include "sim/timing/policies.h"

namespace heddle::sim {
namespace {

size_t inOrder(std::span<const DramRequest> /*requests*/, const DramBanks& /*banks*/,
               Tick /*now*/) {
  return 0;
}

// Finishes the row in hand; then takes the oldest request that can go now, or else the soonest.
size_t rowHitsFirst(std::span<const DramRequest> requests, const DramBanks& banks, Tick now) {
  const auto hit = std::ranges::find(requests, banks.lastRow(), &DramRequest::row);
  if (hit != requests.end()) return hit - requests.begin();
  size_t best = 0;
  Tick soonest = kNeverTick;
  for (size_t i = 0; i < requests.size() && soonest > now; ++i) {
    const Tick ready = banks.readyAt(requests[i]);
    if (ready < soonest) best = i, soonest = ready;
  }
  return best;
}

const PolicyRegistration<DramPolicy> kRowHitsFirst{"row_hits_first", rowHitsFirst};
const PolicyRegistration<DramPolicy> kInOrder{"in_order", inOrder};

}  // namespace
}  // namespace heddle::sim
