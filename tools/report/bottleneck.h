// Estimates how much of a kernel's time each resource of the GPU accounts for. The one with the
// most is the one that would gain the most from being twice as fast. docs/reports.md has the
// method.
#pragma once

#include "tools/report/loads.h"

namespace heddle::sim::report {

// What limits the kernel while its blocks run.
struct Bottleneck {
  enum class Kind : uint8_t { BlockRate, Rate, Latency };

  Kind kind = Kind::Rate;
  Load load{};        // is the rate's
  WarpState state{};  // is the one in which warps wait out the latency
  bool launchCostsMore = false;
};

// The kernel must have a timed launch.
Bottleneck bottleneckOf(const SavedRun& run, const KernelSum& kernel);

// The share of the kernel's time and launch overhead in which no block runs yet.
double launchShare(const SavedRun& run, const KernelSum& kernel);

}  // namespace heddle::sim::report
