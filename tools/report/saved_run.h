// A file of statistics, as a report needs it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/results/model/statistics.h"

namespace heddle::sim::report {

using results::Counts;
using results::Figures;
using results::KernelSum;
using results::Peaks;
using results::ProfiledInstruction;
using results::share;

struct TimedLaunch {
  size_t kernel = 0;  // is an index in SavedRun::kernels
  uint64_t number = 0;
  double startNs = 0;
  double timeNs = 0;
  double overheadNs = 0;
};

struct SavedRun : results::Statistics {
  std::vector<TimedLaunch> timedLaunches;
};

// The path "-" is standard input. Throws InputError.
SavedRun readSavedRun(const std::string& path);

}  // namespace heddle::sim::report
