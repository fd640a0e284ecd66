#pragma once

#include <array>

#include "sim/execute/warps/access.h"
#include "sim/execute/warps/lanes.h"
#include "sim/execute/warps/processor.h"
#include "sim/model/prefetch.h"
#include "sim/timing/clock.h"

namespace heddle::sim {

// An SM's latest loads from global memory, whose data the host is still fetching into its own
// cache. This only tunes the host. Global memory stays as it is during a window, and the scoreboard
// keeps a warp from using a result sooner than the L1's latency, so the copy can wait that long.
class LateLoads {
 public:
  LateLoads() {}  // NOLINT(modernize-use-equals-default): the union needs it.

  void add(Warp& warp, const Uop& uop, const Spread& spread, Processor::Transfer transfer,
           Cycle due) {
    if (end_ - first_ == kCapacity) finishFirst();
    constexpr uint32_t kDenseBytes = 8 * kHostLineBytes;
    if (spread.highest < kDenseBytes) {
      prefetchOnHost(spread.place.host, spread.highest + spread.bytes);
    } else {
      forEachLane(spread.lanes,
                  [&](unsigned lane) { prefetchOnHost(spread.place.host + spread.offsets[lane]); });
    }
    Load& load = loads_[end_++ % kCapacity];
    load.spread = spread;
    load.warp = &warp;
    load.uop = &uop;
    load.transfer = transfer;
    load.due = due;
    firstDue_ = std::min(firstDue_, due);
  }

  // Copies the data of the loads that are due by then into their registers.
  void finishBy(Cycle now) {
    while (firstDue_ <= now) finishFirst();
  }
  void finishAll() { finishBy(kNever - 1); }

 private:
  static constexpr unsigned kCapacity = 16;

  struct Load {
    Spread spread;
    Warp* warp = nullptr;
    const Uop* uop = nullptr;
    Processor::Transfer transfer = nullptr;
    Cycle due = 0;
  };

  void finishFirst() {
    const Load& load = loads_[first_++ % kCapacity];
    load.transfer(*load.warp, *load.uop, load.spread);
    firstDue_ = first_ == end_ ? kNever : loads_[first_ % kCapacity].due;
  }

  Cycle firstDue_ = kNever;
  unsigned first_ = 0;
  unsigned end_ = 0;
  // The union spares the host their initialisation.
  union {
    std::array<Load, kCapacity> loads_;
  };
};

}  // namespace heddle::sim
