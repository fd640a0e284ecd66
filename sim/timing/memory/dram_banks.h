#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/model/config.h"
#include "sim/timing/clock.h"
#include "sim/timing/host/paced_prefetcher.h"

namespace heddle::sim {

inline constexpr uint32_t kNoDramRow = ~uint32_t{0};

struct DramRequest {
  Tick arrival = 0;
  uint32_t row = 0;  // Rows are numbered over all the banks.
  uint32_t tag = 0;  // A read hands this back to the L2 when it is served.
  uint16_t bank = 0;
  uint8_t sectors = 0;  // This is a count, and not a mask.
};

// The banks of a channel, under an open-page policy. A request for a bank's open row can move its
// data at once. Any other must first precharge and activate, which starts as soon as the request
// has arrived and the bank is free, while other banks use the bus. The controller closes a row that
// has lain idle for `dram.row_idle_limit`, and the bank's next request then only has to activate.
class DramBanks {
 public:
  DramBanks(const DramConfig& config, const SmClock& clock)
      : banks_(config.banks),
        idleLimit_(config.rowIdleLimit == 0 ? kNeverTick / 2 : clock.ticksIn(config.rowIdleLimit)),
        activate_(clock.ticksIn(config.activate)),
        rowChange_(clock.ticksIn(config.precharge + config.activate)),
        activationInterval_(clock.ticksIn(config.activateInterval)) {}

  bool isOpen(const DramRequest& request) const {
    return (banks_[request.bank].row == request.row) & !hasClosed(request);
  }
  // Returns whether the request's bank had lain idle for long enough to be closed when it arrived.
  // If neither this nor `isOpen` holds, it conflicts with another row, which must be precharged.
  bool hasClosed(const DramRequest& request) const {
    return request.arrival > banks_[request.bank].freeAt + idleLimit_;
  }
  // Returns when the request's data could start to move, if it were served next.
  Tick readyAt(const DramRequest& request) const {
    if (isOpen(request)) return request.arrival;
    return mayActivateAt(request) + (hasClosed(request) ? activate_ : rowChange_);
  }
  // This gives the same for a request that conflicts, and a later time for any other.
  Tick readyAfterConflict(const DramRequest& request) const {
    return mayActivateAt(request) + rowChange_;
  }
  // No request for a closed bank is ready sooner than the first, and no conflict than the second.
  Tick soonestIfClosed() const { return nextActivation_ + activate_; }
  Tick soonestAfterConflict() const { return nextActivation_ + rowChange_; }
  uint32_t lastRow() const { return lastRow_; }

  // Opens the request's row, and keeps its bank busy until the given time.
  void use(const DramRequest& request, Tick until) {
    // Activations keep their interval from the requests' arrivals alone. So a bank that is slow to
    // come free holds up no other.
    const Tick next = std::max(nextActivation_, request.arrival) + activationInterval_;
    nextActivation_ = isOpen(request) ? nextActivation_ : next;
    banks_[request.bank] = {until, request.row};
    lastRow_ = request.row;
  }

  // This only tunes the host.
  void prefetch(PacedPrefetcher& prefetcher) const { prefetcher.add(std::span(banks_)); }

 private:
  struct Bank {
    Tick freeAt = 0;
    uint32_t row = kNoDramRow;
  };
  Tick mayActivateAt(const DramRequest& request) const {
    return std::max(request.arrival, std::max(banks_[request.bank].freeAt, nextActivation_));
  }

  std::vector<Bank> banks_;
  Tick idleLimit_;
  Tick activate_;
  Tick rowChange_;
  Tick activationInterval_;
  Tick nextActivation_ = 0;
  uint32_t lastRow_ = kNoDramRow;
};

}  // namespace heddle::sim
