#pragma once

#include <string>

#include "tools/experiments/run/point.h"

namespace heddle::experiments {

// A program may report success although the GPU did not do its work. This returns why the run's
// figures cannot be trusted, unless the task's check allows it; or else nothing.
std::string findFlaw(const sim::results::Statistics& run, const Task& task);

}  // namespace heddle::experiments
