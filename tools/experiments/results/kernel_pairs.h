// Which kernel of one run is which of another's.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "tools/experiments/run_statistics.h"

namespace heddle::experiments {

// Either may be null.
struct KernelPair {
  const KernelStatistics* a = nullptr;
  const KernelStatistics* b = nullptr;

  double change(const std::string& name) const {
    return std::abs((b ? b->statistics[name] : 0) - (a ? a->statistics[name] : 0));
  }
};

// A kernel that was tuned may have gained a parameter, other template arguments or another name.
std::vector<KernelPair> pairKernels(const RunStatistics& a, const RunStatistics& b);

}  // namespace heddle::experiments
