#pragma once

#include <optional>
#include <vector>

#include "sim/timing/sampling/gap.h"

namespace heddle::sim {

// Once blocks have run their loops for a while, takes them further without timing, where they are
// on the SMs. They stop at the ends of those loops, so code that has not been timed is not skipped.
class LoopSkipper {
 public:
  // Not if it reads the clock, which a gap does not keep.
  static bool suits(const Grid& grid);

  explicit LoopSkipper(SampledLaunch& launch);

  bool isSkipping() const { return gap_.has_value(); }
  // Call after each window in which the launch had the GPU to itself. It may begin to skip.
  void observe();
  // The stretch that is being timed no longer counts.
  void restart();
  // Does a round of the skipping.
  void skip(std::string& printed);

 private:
  struct Runner {
    Cluster* cluster;
    double uopsPerCycle;
    double uopsDue = 0;  // micro-ops
    bool hasStopped = false;
  };

  std::vector<Runner> measureRates(Cycle cycles) const;
  // Of the pace that all had together.
  double stoppedFraction() const;
  void beginStretch(const Snapshot& now);
  // Begins a gap, if this stretch and the one before it agree.
  void endStretch(const Snapshot& now);
  void endGap();

  SampledLaunch& launch_;
  Cycle stretchCycles_;
  Cycle nextSnapshot_ = 0;
  uint64_t turnover_ = 0;     // clusters started and done, when the warm-up began
  bool isIrregular_ = false;  // two stretches were far apart, so none is a guide
  std::optional<Snapshot> from_;
  std::optional<Gap> gap_;
  std::vector<Runner> runners_;
  std::vector<std::pair<Warp*, Sm*>> borrowed_;
};

}  // namespace heddle::sim
