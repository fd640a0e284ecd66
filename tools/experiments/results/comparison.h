#pragma once

#include <string>

#include "tools/experiments/run_statistics.h"

namespace heddle::experiments {

// How run B differs from run A, for people: kernel by kernel, with what changed most first. Unless
// `inFull`, small changes are only counted.
std::string compareRuns(const RunStatistics& a, const RunStatistics& b, bool inFull);

}  // namespace heddle::experiments
