#pragma once

#include <optional>
#include <vector>

#include "sim/model/config.h"

namespace heddle::sim {

// The mean memory traffic of one instruction. A figure that is not known is NaN.
struct Locality {
  double sectors = 0;
  double sharedPasses = 0;
  double linesAllocated = 0;  // These are lines of the L2.
  double l2Sectors = 0;
  double atomicPasses = 0;
};

// Tells whether the work in a gap still has the locality of the timed stretch before it.
//
// Untimed work counts some traffic differently, as of spills and matrix loads. So if a gap is ended
// and the next stretch is like the last, the reading that ended it is taken as normal from then on.
class LocalityWatch {
 public:
  // `ipc` is that of the stretch, and `warps` is how many the GPU held in it on average.
  void beginGap(const GpuConfig& config, const Locality& stretch, double ipc, double warps,
                bool isInStep);
  bool hasChanged(const Locality& reading);

 private:
  bool areAlike(const Locality& a, const Locality& b) const;

  Locality stretch_;
  Locality negligible_;  // Differences below these are too small to change the time.
  double ipc_ = 0;
  std::vector<Locality> normal_;
  std::optional<Locality> unexpected_;
};

}  // namespace heddle::sim
