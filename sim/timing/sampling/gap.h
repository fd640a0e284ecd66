#pragma once

#include <string>
#include <vector>

#include "sim/timing/sampling/cache_warmer.h"
#include "sim/timing/sampling/locality_watch.h"

namespace heddle::sim {

// A launch's totals so far, including what was estimated. A stretch is timed between two of these.
struct Snapshot {
  Cycle cycles = 0;
  Cycle l2Backlog = 0;
  std::vector<Tick> l2Work;
  uint64_t clustersStarted = 0;
  uint64_t linesAllocated = 0;  // The L2 has allocated so many lines for it.
  Counters counters;
  WarpStateCycles warpStates;
  // There is a count for each basic block of the PTX. Loops that poll an mbarrier count as nothing.
  std::vector<uint64_t> instructions;
};

uint64_t instructionsBetween(const Snapshot& from, const Snapshot& to);
// Returns the cycles between two snapshots, with the work that they leave queued at the L2. Warps
// do not wait for their stores and reductions, so they can outrun the L2 for a long time.
Cycle cyclesOfWork(const Snapshot& from, const Snapshot& to);
// Returns the whole GPU's warp instructions for each of those cycles.
double ipcBetween(const Snapshot& from, const Snapshot& to);
bool ipcsAgree(double a, double b);
double peakDramLinesPerCycle(const GpuConfig& config);
// Returns how often the DRAM's write queues could have filled.
double writeBatchesBetween(const GpuConfig& config, const Snapshot& from, const Snapshot& to);
bool writesOften(const GpuConfig& config, const Snapshot& from, const Snapshot& to);

// A timed launch in which gaps are made.
struct SampledLaunch {
  SampledLaunch(TimedGpu& timedGpu, RunningLaunch& runningLaunch);

  Grid& grid() const { return *running.grid; }
  Snapshot snapshot() const;
  // Returns only Snapshot::instructions, which costs much less.
  std::vector<uint64_t> instructions() const;

  TimedGpu& gpu;
  RunningLaunch& running;
  // Then its blocks run in step and end unevenly, so that no wave is a guide to another.
  const bool hasFewWaves;
  uint64_t linesBefore;
  uint64_t estimatedLines = 0;
  Cycle estimatedCycles = 0;
  LocalityWatch locality;
  bool hasFilledL2 = false;
  double lastIpc = 0;  // This is the IPC of the last stretch.

 private:
  std::vector<uint32_t> blockWork_;  // These are the instructions that count in each basic block.
};

// Work that runs without timing, in steps called rounds. Each instruction is taken to cost what one
// did in the timed stretch before, and the gap ends when that is no longer a good guide. Every
// other round is a short probe, whose accesses are followed to see whether their locality has
// changed. The last rounds warm the L2 for the next stretch.
class Gap {
 public:
  // The stretch ran from `from` to `to`. The caller would like to skip `wanted` cycles.
  Gap(SampledLaunch& launch, const Snapshot& from, const Snapshot& to, Cycle wanted);

  Cycle stretchCycles() const { return stretchCycles_; }
  Cycle cyclesSoFar() const { return elapsed_; }
  Cycle plannedCycles() const { return planned_; }
  bool isOver() const { return elapsed_ >= planned_; }

  // Returns the most cycles that the next round may stand for.
  Cycle roundLimit() const { return (warms() ? planned_ : warmFrom_) - elapsed_; }
  // Returns whether the accesses of all the remaining rounds reach the L2's tags.
  bool warms() const { return elapsed_ >= warmFrom_; }
  // Returns whether those of the next round do. They get there through `listener`.
  bool listens() const { return probes_ || warms(); }
  LineListener listener() { return listens() ? warmer_.listener() : nullptr; }

  // Adds the round's estimated time and counters to the launch. `slowdown` scales the time.
  void endRound(double slowdown = 1);

  // Each of these judges the rounds since it was last called.
  bool mixHasChanged();
  bool localityHasChanged();
  // Returns the cycles of the rounds that `mixHasChanged` has yet to judge.
  Cycle unjudgedCycles() const { return elapsed_ - judgedCycles_; }
  // Returns the cycles of the rounds that `localityHasChanged` has yet to judge.
  Cycle listenedCycles() const { return listened_.cycles; }

 private:
  struct Listened {
    TrafficCounts traffic;
    uint64_t linesAllocated = 0;
    double instructions = 0;
    Cycle cycles = 0;
  };

  void plan(Cycle wanted);

  SampledLaunch& launch_;
  Snapshot from_;
  Snapshot to_;
  // These hold Snapshot::instructions as of the last `endRound` and the last `mixHasChanged`.
  std::vector<uint64_t> charged_;
  std::vector<uint64_t> judged_;
  Cycle stretchCycles_;
  Cycle planned_ = 0;
  Cycle warmFrom_ = 0;
  Cycle elapsed_ = 0;
  Cycle judgedCycles_ = 0;
  uint64_t activeSms_ = 0;
  bool fillsL2_ = false;
  bool probes_ = true;
  CacheWarmer warmer_;
  uint64_t linesBefore_;  // The L2 had allocated so many lines before this round.
  Listened listened_;
};

}  // namespace heddle::sim
