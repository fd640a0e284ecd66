#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/model/config.h"
#include "sim/timing/cache_tags.h"
#include "sim/timing/clock.h"
#include "sim/timing/policies/dram_policy.h"

namespace heddle::sim {

struct DramRequest {
  Tick arrival = 0;
  uint32_t row = 0;  // Rows are numbered over all the banks.
  uint32_t tag = 0;  // A read hands this back to the L2 when it is served.
  uint16_t bank = 0;
  uint8_t sectors = 0;  // This is a count, and not a mask.
};

// Returns how many adjacent lines have the same row number. Addresses are interleaved finely over
// the channels, so each channel holds one row's worth of them.
uint32_t linesPerDramRow(const DramConfig& config);

// The banks of a channel, under an open-page policy. A request for a bank's open row can move its
// data at once. Any other must first precharge and activate, which starts as soon as the request
// has arrived and the bank is free, while other banks use the bus. The controller closes a row that
// has lain idle for `dram.row_idle_limit`, and the bank's next request then only has to activate.
class DramBanks {
 public:
  DramBanks(const DramConfig& config, const SmClock& clock);

  bool isOpen(const DramRequest& request) const {
    return banks_[request.bank].row == request.row && !hasClosed(request);
  }
  // Returns when the request's data could start to move, if it were served next.
  Tick readyAt(const DramRequest& request) const {
    if (isOpen(request)) return request.arrival;
    return std::max({request.arrival, banks_[request.bank].freeAt, nextActivation_}) +
           (hasClosed(request) ? activate_ : rowChange_);
  }
  uint32_t lastRow() const { return lastRow_; }
  // Opens the request's row, and keeps its bank busy until the given time.
  void use(const DramRequest& request, Tick until);
  // This only tunes the host.
  void prefetch() const { prefetchOnHost(banks_.data(), banks_.size() * sizeof(Bank)); }

 private:
  static constexpr uint32_t kNoRow = ~uint32_t{0};
  struct Bank {
    Tick freeAt = 0;
    uint32_t row = kNoRow;
  };
  bool hasClosed(const DramRequest& request) const {
    return request.arrival > banks_[request.bank].freeAt + idleLimit_;
  }

  std::vector<Bank> banks_;
  Tick idleLimit_;
  Tick activate_;
  Tick rowChange_;
  Tick activationInterval_;
  Tick nextActivation_ = 0;
  uint32_t lastRow_ = kNoRow;
};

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
    writes_.push(requestFor(line, sectors, arrival, 0));
    queuedWriteSectors_ += sectors;
  }
  bool writesAreFull() const { return writes_.size() >= maxQueuedWrites_; }
  uint64_t queuedWriteSectors() const { return queuedWriteSectors_; }
  std::span<const DramRequest> queuedReads() const { return reads_.all(); }
  Tick busFreeAt() const { return busFreeAt_; }

  // Returns when the controller next chooses a request, or kNeverTick if it has none to choose.
  Tick nextChoice() const { return std::min(nextRead(), nextWrite()); }
  // Serves one request at that time. Returns it if it was a read.
  std::optional<Read> serve();

  // This only tunes the host, by bringing what `serve` reads into its cache.
  void prefetch() const {
    banks_.prefetch();
    prefetchOnHost(queuedReads().data(), queuedReads().size_bytes());
  }

 private:
  // Requests in order of arrival, of which any of the oldest can be taken out.
  class Queue {
   public:
    void push(const DramRequest& request) { requests_.push_back(request); }
    size_t size() const { return requests_.size() - first_; }
    const DramRequest& operator[](size_t index) const { return requests_[first_ + index]; }
    std::span<const DramRequest> all() const { return std::span(requests_).subspan(first_); }
    // Returns the oldest requests that have arrived, up to `limit`. `now` must never go back.
    std::span<const DramRequest> arrived(Tick now, size_t limit);
    DramRequest take(size_t index);

   private:
    std::vector<DramRequest> requests_;
    size_t first_ = 0;
    size_t arrived_ = 0;
  };

  DramRequest requestFor(LineNumber line, unsigned sectors, Tick arrival, uint32_t tag) const;
  Tick nextRead() const {
    if (writesLeft_ != 0 || reads_.size() == 0) return kNeverTick;
    return std::max(busFreeAt_, reads_[0].arrival);
  }
  Tick nextWrite() const {
    if (writesLeft_ != 0) return std::max(busFreeAt_, writes_[0].arrival);
    if (writes_.size() < writesPerBatch_) return kNeverTick;
    return std::max({busFreeAt_, writes_[0].arrival, writes_[writesPerBatch_ - 1].arrival});
  }
  Tick afterRefresh(Tick start);
  size_t askPolicy(std::span<const DramRequest> requests, bool writes, Tick now) const;

  DramBanks banks_;
  Queue reads_;
  Queue writes_;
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
