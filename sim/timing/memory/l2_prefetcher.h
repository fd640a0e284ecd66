#pragma once

#include <span>
#include <vector>

#include "sim/timing/memory/memory_partition.h"

namespace heddle::sim {

// The L2's prefetcher. The slices share one, since a stream is hashed over all of them. It works
// between windows, so a prefetch reaches its slice at the start of the window after its cause.
class L2Prefetcher {
 public:
  L2Prefetcher(const GpuConfig& config, Interconnect& interconnect, unsigned threads);

  // Tells the policy of the loads that the partitions have served before `horizon`, and sends its
  // requests. Adds the DRAM traffic of earlier prefetches to `counters`.
  void run(std::span<MemoryPartition> partitions, Tick horizon, Counters& counters);
  void takeCounts(std::vector<PolicyCount>& counts) { unit_.policy.takeCounts(counts); }

 private:
  Interconnect& interconnect_;
  PrefetchUnit unit_;
  // A prefetch may outlast its launch, so each host thread counts its traffic here.
  std::vector<WorkerStats> traffic_;
  std::vector<MemoryPartition::LoggedLoad> loads_;
  Tick nextArrival_ = 0;
};

}  // namespace heddle::sim
