#pragma once

#include <string>

#include "sim/results/model/statistics.h"

namespace heddle::experiments {

// How run B differs from run A, for people: kernel by kernel, with what changed most first. Unless
// `inFull`, small changes are only counted.
std::string compareRuns(const sim::results::Statistics& a, const sim::results::Statistics& b,
                        bool inFull);

}  // namespace heddle::experiments
