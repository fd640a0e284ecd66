#pragma once

#include <array>
#include <vector>

#include "sim/execute/cluster_runner.h"
#include "sim/timing/gpu/timed_gpu.h"

namespace heddle::sim {

// What some untimed work would have asked of the memory system.
enum class Traffic : uint8_t {
  Lines,
  Sectors,
  L1Passes,
  SharedPasses,
  ConstantReads,
  AtomicPasses,
  L2Sectors,         // These are the sectors that got past the L1.
  BusiestPartition,  // So many of those went to the busiest memory partition.
  DramReadSectors,
  DramWriteSectors,
  DramRows,  // Reads would have had to open so many rows.
  Count,
};
using TrafficCounts = Tally<Traffic, static_cast<size_t>(Traffic::Count)>;

// Passes the accesses of untimed work through the L2's tags, so that timed work finds there what it
// would in a full run. It counts the traffic on the way, which shows the work's locality.
class CacheWarmer {
 public:
  // With a log, the changes to the tags can be undone.
  CacheWarmer(TimedGpu& gpu, const GpuConfig& config, UndoLog* undoLog = nullptr);
  CacheWarmer(const CacheWarmer&) = delete;
  CacheWarmer& operator=(const CacheWarmer&) = delete;

  LineListener listener();
  // Brings the tags up to date, and returns the traffic since the last call.
  TrafficCounts finish();

 private:
  // Stands in for a line of an SM's L1.
  struct RecentLine {
    LineNumber number = 0;
    uint16_t sm = 0;
    uint8_t loaded = 0;  // This and the next are masks of sectors.
    uint8_t written = 0;
  };

  void note(const TimingRequest& request, unsigned sm);
  // Returns false for a repeat, which would stop at the L1 or change nothing in the L2.
  bool isNew(const LineAccess& access, unsigned sm);
  void warmBatch();

  TimedGpu& gpu_;
  UndoLog* undoLog_;
  uint32_t linesPerRow_;
  std::vector<RecentLine> recent_;  // The index is a hash of the line.
  IndexHash recentIndexOf_;
  std::array<uint32_t, 64> openRows_{};
  std::vector<UntimedAccess> batch_;
  std::vector<uint64_t> sectorsByPartition_;
  TrafficCounts traffic_;
};

}  // namespace heddle::sim
