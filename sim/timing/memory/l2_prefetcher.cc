#include "sim/timing/memory/l2_prefetcher.h"

#include <algorithm>
#include <utility>

namespace heddle::sim {

L2Prefetcher::L2Prefetcher(const GpuConfig& config, Interconnect& interconnect, unsigned threads)
    : interconnect_(interconnect),
      unit_("l2.prefetcher", config.l2.prefetcher),
      traffic_(threads) {}

void L2Prefetcher::run(std::span<MemoryPartition> partitions, Tick horizon, Counters& counters) {
  for (WorkerStats& stats : traffic_) counters += std::exchange(stats.counters, {});
  loads_.clear();
  for (MemoryPartition& partition : partitions) {
    MemoryPartition::Watch& watch = partition.watched();
    loads_.insert(loads_.end(), watch.loads.begin(), watch.loads.end());
    watch.loads.clear();
    unit_.count(std::exchange(watch.issuedPrefetches, 0),
                std::exchange(watch.droppedPrefetches, 0));
  }
  std::ranges::stable_sort(loads_, {}, &MemoryPartition::LoggedLoad::arrival);

  // Each request gets a tick of its own, which fixes their order.
  nextArrival_ = std::max(nextArrival_, horizon);
  for (const MemoryPartition::LoggedLoad& load : loads_) {
    unit_.tell(load.access, load.outcome);
    for (const auto [line, sectors] : unit_.wanted) {
      interconnect_.send(0) = {.arrival = nextArrival_++,
                               .workerStats = traffic_.data(),
                               .line = static_cast<LineNumber>(line),
                               .sm = L2Request::kNoSm,
                               .sectors = sectors,
                               .kind = AccessKind::Prefetch};
    }
    unit_.wanted.clear();
  }
  interconnect_.route(0);
}

}  // namespace heddle::sim
