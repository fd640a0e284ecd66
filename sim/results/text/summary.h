#pragma once

#include <string>

#include "sim/results/incidents.h"
#include "sim/results/model/statistics.h"

namespace heddle::sim {

// The text that is printed on standard error when a run ends.
std::string summarize(const results::Statistics& run, const std::string& gpuName,
                      const Incidents& incidents);

}  // namespace heddle::sim
