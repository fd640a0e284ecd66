#pragma once

#include <string>

#include "sim/results/totals.h"

namespace heddle::sim {

// What ends a run on standard error.
std::string summarize(const RunTotals& run, const GpuConfig& config);

}  // namespace heddle::sim
