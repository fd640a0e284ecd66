#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "sim/model/config.h"
#include "sim/model/memory_events.h"
#include "sim/timing/cache_tags.h"
#include "sim/timing/clock.h"
#include "sim/timing/memory/dram_queue.h"
#include "sim/timing/policies/dram_policy.h"

namespace heddle::sim {

// Returns how many adjacent lines have the same row number. Addresses are interleaved finely over
// the channels, so each channel holds one row's worth of them.
uint32_t linesPerDramRow(const DramConfig& config);

// One DRAM channel and its controller: banks with open rows behind a shared data bus.
//
// Reads and writes wait in separate queues. Whenever the bus is free, the policy (FR-FCFS in the
// shipped configs) picks among the oldest reads. The chosen one waits for its bank, for the bus to
// turn around and for any refresh, and then moves its sectors. Writes are held back until they make
// a batch, which is then drained ahead of all reads. That keeps turnarounds rare.
class DramChannel {
 public:
  // A read that has been scheduled. Its data reaches the L2 at `doneAt`.
  struct Read {
    uint32_t tag;
    Tick doneAt;
    bool hitRow;
  };

  // `phase` staggers the channels' refreshes.
  DramChannel(const GpuConfig& config, unsigned phase);

  void read(LineNumber line, unsigned sectors, Tick arrival, uint32_t tag) {
    reads_.push(requestFor(line, sectors, arrival, tag));
  }
  void write(LineNumber line, unsigned sectors, Tick arrival) {
    writes_.push(requestFor(line, sectors, arrival, line));
    queuedWriteSectors_ += sectors;
  }
  bool writesAreFull() const { return writes_.size() >= maxQueuedWrites_; }
  uint64_t queuedWriteSectors() const { return queuedWriteSectors_; }
  Tick busFreeAt() const { return busFreeAt_; }

  // Returns when the controller next chooses a request, or kNeverTick if it has none to choose.
  Tick nextChoice() const { return std::min(nextRead(), nextWrite()); }
  // Serves one request at that time. Returns it if it was a read.
  std::optional<Read> serve();

  void takePolicyCounts(std::vector<PolicyCount>& counts) { policy_.takeCounts(counts); }
  // If this is set, it is told of each request that is served. The tag of a write is its line.
  std::function<void(uint32_t tag, DramUse use)> onServe;

  // This only tunes the host, by bringing what `serve` reads into its cache.
  void prefetch(PacedPrefetcher& prefetcher) const {
    if (reads_.size() == 0) return;
    reads_.prefetch(prefetcher);
    banks_.prefetch(prefetcher);
  }

 private:
  DramRequest requestFor(LineNumber line, unsigned sectors, Tick arrival, uint32_t tag) const {
    const uint32_t row = std::min(line / linesPerRow_, kNoDramRow - 1);
    return {arrival, row, tag, static_cast<uint16_t>(bankOf_(row)), static_cast<uint8_t>(sectors)};
  }
  Tick nextRead() const {
    if (writesLeft_ != 0 || reads_.size() == 0) return kNeverTick;
    return std::max(busFreeAt_, reads_.oldest().arrival);
  }
  Tick nextWrite() const {
    if (writesLeft_ != 0) return std::max(busFreeAt_, writes_.oldest().arrival);
    if (writes_.size() < writesPerBatch_) return kNeverTick;
    // Between batches, the queue has no holes.
    return std::max(
        {busFreeAt_, writes_.oldest().arrival, writes_.at(writesPerBatch_ - 1).arrival});
  }
  Tick afterRefresh(Tick start);
  DramQueue::Place askPolicy(const DramQueue& queue, bool writes, Tick now) const;

  DramBanks banks_;
  DramQueue reads_;
  DramQueue writes_;
  HostedPolicy<DramPolicy> policy_;  // This is empty for `row_hits_first`.
  size_t queueSize_;
  size_t writesPerBatch_;
  size_t maxQueuedWrites_;
  size_t writesLeft_ = 0;  // The batch that is draining has this many left.
  uint64_t queuedWriteSectors_ = 0;
  uint32_t linesPerRow_;
  IndexHash bankOf_;
  Tick sectorTime_;
  Tick latency_;
  Tick turnaround_;
  Tick refreshInterval_;
  Tick refreshDuration_;
  Tick nextRefresh_;
  Tick busFreeAt_ = 0;
  bool wroteLast_ = false;
};

}  // namespace heddle::sim
