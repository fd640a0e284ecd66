#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

#include "sim/results/incidents.h"
#include "sim/results/journal.h"

namespace heddle::sim {

// Zero if there is nothing to divide by.
inline double ratio(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

// A sum over launches, and the figures derived from it.
struct LaunchTotals {
  uint64_t launches = 0;
  uint64_t timedLaunches = 0;
  uint64_t estimatedLaunches = 0;
  uint64_t cycles = 0;
  Picoseconds time = 0;
  Picoseconds overhead = 0;
  Counters counters;
  Counters timed;  // of the timed launches alone, which is what ratios use
  WarpStateCycles warpStates;

  void add(const LaunchRecord& launch) {
    ++launches;
    cycles += launch.cycles;
    time += launch.duration;
    overhead += launch.overhead;
    counters += launch.counters;
    warpStates += launch.warpStates;
    if (!launch.timed) return;
    ++timedLaunches;
    estimatedLaunches += launch.estimated ? 1 : 0;
    timed += launch.counters;
  }

  double ipc() const { return ratio(timed[Counter::IssuedUops], timed[Counter::ActiveSmCycles]); }
  double occupancy(const GpuConfig& config) const {
    return ratio(timed[Counter::WarpCycles],
                 timed[Counter::ActiveSmCycles] * (config.sm.maxThreads / 32));
  }
  uint64_t l1Sectors() const {
    return timed[Counter::L1HitSectors] + timed[Counter::L1MissSectors];
  }
  double l1HitRate() const { return ratio(timed[Counter::L1HitSectors], l1Sectors()); }
  double l2HitRate() const {
    return ratio(timed[Counter::L2ReadHitSectors], timed[Counter::L2ReadSectors]);
  }
  double dramBytesPerSecond() const {
    return 1e12 * ratio(timed[Counter::DramReadBytes] + timed[Counter::DramWriteBytes] -
                            timed[Counter::DramQueuedBytes],
                        time);
  }
};

struct KernelTotals {
  LaunchTotals totals;
  LaunchRecord longest;
};

struct HostFigures {
  double simulationCpuSeconds = 0;
  double cpuSeconds = 0;
  double wallSeconds = 0;
  uint64_t peakMemoryBytes = 0;
  unsigned threads = 0;
};

struct RunTotals {
  LaunchTotals all;
  std::map<std::string, KernelTotals> kernels;  // by PTX name
  uint64_t devices = 0;
  uint64_t copies = 0;
  std::array<uint64_t, 4> copiedBytes{};  // by CopyKind
  Picoseconds copyTime = 0;
  std::string endedEarly;  // why; empty for a whole run
  Incidents incidents;
  HostFigures host;
};

}  // namespace heddle::sim
