#pragma once

#include <cstdint>

#include "sim/execute/memory/write_log.h"
#include "sim/model/access_kind.h"
#include "sim/timing/cache_tags.h"
#include "sim/timing/clock.h"

// What the crossbar carries.
namespace heddle::sim {

struct WorkerStats;

// A packet from an SM to the L2, for some sectors of one line. Its instruction, warp and virtual
// address travel beside it, and Interconnect::descriptionOf gives them.
struct L2Request {
  static constexpr uint16_t kNoSm = 0xffff;  // It is from the L2's prefetcher.

  Tick arrival = 0;
  WorkerStats* workerStats = nullptr;  // These are its launch's, indexed by host thread.
  LineNumber line = 0;
  uint32_t l1Mshr = 0;                      // The reply names this MSHR of the SM.
  WriteLog::Entry write = WriteLog::kNone;  // A write's data is here, in the SM's log.
  uint16_t sm = 0;
  uint16_t gpc = 0;
  uint16_t slice = 0;  // The crossbar fills this in. It counts within its partition.
  Eviction eviction = Eviction::Normal;
  uint8_t sectors = 0;
  AccessKind kind = AccessKind::Load;
  uint8_t atomicPasses = 0;
  uint8_t bytesPerSector = kSectorBytes;
  uint8_t floatBytes = 0;

  bool operator<(const L2Request& other) const {
    return (arrival < other.arrival) | ((arrival == other.arrival) & (sm < other.sm));
  }
};

// A packet back to the SM, which has a load's data or acknowledges a store.
struct L2Reply {
  Tick arrival = 0;
  uint32_t l1Mshr = 0;
  uint32_t sm = 0;

  bool operator<(const L2Reply& other) const {
    return (arrival < other.arrival) | ((arrival == other.arrival) & (l1Mshr < other.l1Mshr));
  }
};

}  // namespace heddle::sim
