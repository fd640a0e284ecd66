// Which kernel of one run is which of another's.
#pragma once

#include <vector>

#include "sim/results/model/statistics.h"

namespace heddle::experiments {

using sim::results::KernelSum;
using sim::results::Statistics;

// One side is null if only the other run has the kernel.
struct KernelPair {
  const KernelSum* a = nullptr;
  const KernelSum* b = nullptr;
};

// Pairs kernels by name, and then those left over by ever looser forms of it, since a kernel that
// was tuned may have gained a parameter, other template arguments or another name.
std::vector<KernelPair> pairKernels(const Statistics& a, const Statistics& b);

}  // namespace heddle::experiments
