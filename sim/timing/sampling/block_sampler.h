#pragma once

#include <optional>
#include <string>

#include "sim/timing/sampling/loop_skipper.h"
#include "sim/timing/sampling/wave_skipper.h"

namespace heddle::sim {

// Estimates one launch by timing parts of it. A timed part is a "stretch", and the untimed work
// after it is a Gap. The WaveSkipper makes gaps of whole blocks. The LoopSkipper makes gaps in the
// loops of running blocks, so that a wave of long blocks is itself timed in parts. A launch of few
// waves has only those.
class BlockSampler {
 public:
  // A launch that polls global memory is timed in full, since untimed blocks would count their wait
  // for the timed ones as work.
  static bool suits(const Grid& grid) { return !grid.program().mayPollMemory; }

  BlockSampler(TimedGpu& gpu, RunningLaunch& running, const DeviceOptions& options)
      : launch_(gpu, running), waves_(launch_, options.maxCycles) {
    if (LoopSkipper::suits(*running.grid)) loops_.emplace(launch_);
  }
  BlockSampler(const BlockSampler&) = delete;
  BlockSampler& operator=(const BlockSampler&) = delete;

  // Does some of the untimed work. If this returns false, the GPU should run a window.
  bool skip(std::string& printed) {
    if (waves_.isSkipping()) {
      const bool worked = waves_.skip(printed);
      if (loops_) loops_->restart();
      return worked;
    }
    if (!loops_ || !loops_->isSkipping()) return false;
    loops_->skip(printed);
    return true;
  }

  Cycle estimatedCycles() const { return launch_.estimatedCycles; }
  // Adds the clusters that it runs without timing.
  void listResidents(Residents& residents) const { waves_.listResidents(residents); }

  // Call after each window.
  void observe() {
    if (waves_.isSkipping()) return;
    if (!launch_.gpu.runsAlone(launch_.running)) {
      waves_.restart();
      if (loops_) loops_->restart();
      return;
    }
    if (!launch_.hasFewWaves) waves_.observe();
    if (loops_ && !waves_.isSkipping()) loops_->observe();
  }

 private:
  SampledLaunch launch_;
  WaveSkipper waves_;
  std::optional<LoopSkipper> loops_;
};

}  // namespace heddle::sim
