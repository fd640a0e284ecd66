#pragma once

#include <optional>
#include <vector>

#include "sim/timing/sampling/steady_stretch.h"

namespace heddle::sim {

// Once blocks have run their loops for a while, this takes them further without timing, while they
// stay on their SMs. They stop at the ends of those loops, so no code is skipped that has not been
// timed.
class LoopSkipper {
 public:
  // A kernel that reads the clock does not suit, because a gap keeps no time.
  static bool suits(const Grid& grid);

  explicit LoopSkipper(SampledLaunch& launch);

  bool isSkipping() const { return gap_.has_value(); }
  // Call after each window in which the launch had the GPU to itself. It may begin to skip.
  void observe();
  // Discards the stretch that is being timed.
  void restart();
  // Does a round of the skipping.
  void skip(std::string& printed);

 private:
  struct Runner {
    Cluster* cluster;
    double uopsPerCycle;
    double uopsDue = 0;  // It may run so many more micro-ops.
    bool hasStopped = false;
  };

  std::vector<Runner> measureRates(Cycle cycles) const;
  // Returns the stopped clusters' part of the rate that all had together.
  double stoppedFraction() const;
  void beginStretch(const Snapshot& now);
  // Begins a gap, if this stretch and the one before it agree.
  void endStretch(const Snapshot& now);
  // Does the same in a launch of few waves, once the stretch is steady.
  void followSteadyStretch();
  bool areMostWarpsLooping() const;
  void beginGap(const Snapshot& now);
  void endGap();

  SampledLaunch& launch_;
  Cycle stretchCycles_;
  Cycle nextSnapshot_ = 0;
  uint64_t turnover_ = 0;     // This sums the clusters started and done before the warm-up.
  bool isIrregular_ = false;  // Two stretches differed widely, so none is a guide.
  std::optional<Snapshot> from_;
  std::optional<SteadyStretch> steady_;  // Only a launch of few waves has one.
  Cycle steadyCycles_ = 0;               // The last steady stretch was this long.
  uint64_t stretchWarps_ = 0;
  std::optional<Gap> gap_;
  std::vector<Runner> runners_;
  std::vector<std::pair<Warp*, Sm*>> borrowed_;
};

}  // namespace heddle::sim
