#pragma once

#include <span>
#include <vector>

#include "sim/timing/host/step_sharing.h"
#include "sim/timing/memory/l2_prefetcher.h"
#include "sim/timing/memory/memory_partition.h"

namespace heddle::sim {

// The whole L2 and the DRAM behind it, which are the memory partitions taken together. In each
// window, it advances only those partitions that have something to do.
class L2Cache {
 public:
  // `logs` has the write log of each SM.
  L2Cache(const GpuConfig& config, Interconnect& interconnect, std::vector<const WriteLog*> logs,
          StepSharing& sharing, Arena& arena, std::vector<Observer*> observers = {});

  // Commits the writes of the window that has just ended, and simulates up to `horizon`.
  void advance(Tick horizon);
  // Call this after `advance`. `counters` gets the DRAM traffic of the prefetcher, if there is one.
  void runPrefetcher(Tick horizon, Counters& counters) {
    if (prefetcher_) [[unlikely]]
      prefetcher_->run(partitions_, horizon, counters);
  }
  void takePolicyCounts(std::vector<PolicyCount>& counts);

  // Puts a range of physical addresses in the L2, as a copy from the host does.
  void preload(Address address, uint64_t bytes);
  // Changes the tags as these would, and fills in what they cost. It saves the old tags in the log,
  // if there is one.
  void warm(std::span<UntimedAccess> accesses, UndoLog* undoLog);
  void flush();

  // These give, for the whole L2, what the MemoryPartition's functions of the same names do.
  uint64_t linesAllocated() const;
  Tick busyUntil() const;
  uint64_t queuedWriteBytes() const;
  // Returns how long each slice has been busy since the device was made.
  std::vector<Tick> work() const;

 private:
  // Preloads those of the lines that are in the threads' partitions. `homes_` has their homes.
  void preloadOwn(ThreadRange threads, LineNumber first, size_t count);

  const GpuConfig& config_;
  Interconnect& interconnect_;
  StepSharing& sharing_;
  std::vector<const WriteLog*> logs_;
  std::vector<MemoryPartition::Scratch> scratch_;  // There is one for each host thread.
  std::vector<MemoryPartition> partitions_;
  std::vector<uint16_t> threadOf_;  // Each partition belongs to this host thread.
  std::vector<Tick> nextEvents_;    // Each has work then, even without new requests.
  IndexSet unfinished_;             // These have a next event.
  IndexSet due_;                    // These have work in this window.
  std::vector<Interconnect::Home> homes_;
  std::vector<Observer*> observers_;
  std::unique_ptr<L2Prefetcher> prefetcher_;
};

}  // namespace heddle::sim
