#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/model/config.h"
#include "sim/timing/cache_tags.h"
#include "sim/timing/clock.h"
#include "sim/timing/policies.h"

namespace heddle::sim {

struct DramRequest {
  Tick arrival = 0;
  uint32_t row = 0;  // over all banks
  uint32_t tag = 0;  // a reader's name for it
  uint16_t bank = 0;
  uint8_t sectors = 0;  // how many
};

// Addresses are spread finely over the channels, so each has a row's worth of this many lines.
uint32_t linesPerDramRow(const DramConfig& config);

// Which row each bank has open. A bank starts to change rows as soon as a request for it has
// arrived and it has finished the last, while other banks use the bus.
class DramBanks {
 public:
  DramBanks(const DramConfig& config, const SmClock& clock);

  bool isOpen(const DramRequest& request) const { return banks_[request.bank].row == request.row; }
  // When its data could start to move, if it were next.
  Tick readyAt(const DramRequest& request) const {
    if (isOpen(request)) return request.arrival;
    return std::max({request.arrival, banks_[request.bank].freeAt, nextActivation_}) + rowChange_;
  }
  uint32_t lastRow() const { return lastRow_; }
  void use(const DramRequest& request, Tick until);

 private:
  static constexpr uint32_t kNoRow = ~uint32_t{0};
  struct Bank {
    Tick freeAt = 0;
    uint32_t row = kNoRow;
  };
  std::vector<Bank> banks_;
  Tick rowChange_;
  Tick activationInterval_;
  Tick nextActivation_ = 0;
  uint32_t lastRow_ = kNoRow;
};

// One channel: a queue of reads, a queue of writes that go in batches, and a data bus.
class DramChannel {
 public:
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
  Tick busFreeAt() const { return busFreeAt_; }

  // When it next chooses a request, or kNeverTick.
  Tick nextChoice() const { return std::min(nextRead(), nextWrite()); }
  // Serves one request at that time. Returns it if it was a read.
  std::optional<Read> serve();

 private:
  class Queue {
   public:
    void push(const DramRequest& request) { requests_.push_back(request); }
    size_t size() const { return requests_.size() - first_; }
    const DramRequest& operator[](size_t index) const { return requests_[first_ + index]; }
    // The oldest, up to `limit`, that have arrived by `now`, which never goes back.
    std::span<const DramRequest> arrived(Tick now, size_t limit);
    DramRequest take(size_t index);

   private:
    std::vector<DramRequest> requests_;
    size_t first_ = 0;
    size_t arrived_ = 0;
  };

  DramRequest requestFor(LineNumber line, unsigned sectors, Tick arrival, uint32_t tag) const;
  Tick nextRead() const;
  Tick nextWrite() const;
  Tick afterRefresh(Tick start);

  DramBanks banks_;
  Queue reads_;
  Queue writes_;
  DramPolicy policy_;
  std::string_view policyName_;  // in the config
  size_t queueSize_;
  size_t writesPerBatch_;
  size_t maxQueuedWrites_;
  size_t writesLeft_ = 0;  // in the present batch
  uint64_t queuedWriteSectors_ = 0;
  uint32_t linesPerRow_;  // over all channels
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
