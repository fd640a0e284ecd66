#include <algorithm>

#include "sim/timing/memory/dram_channel.h"
#include "sim/timing/policies.h"

namespace heddle::sim {
namespace {

// First come, first served (FCFS).
size_t inOrder(std::span<const DramRequest> /*requests*/, const DramBanks& /*banks*/,
               Tick /*now*/) {
  return 0;
}

// First ready, first come, first served (FR-FCFS). It first serves any request for the row that was
// used last. Otherwise it takes the oldest whose bank is ready now, or else the one that will be
// ready soonest.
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
