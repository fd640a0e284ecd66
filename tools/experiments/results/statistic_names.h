// The statistics that a suite or a study may name: the numbers in the `total` of a run.
#pragma once

#include <string>
#include <vector>

#include "tools/experiments/yaml_values.h"

namespace heddle::experiments {

// Cycles and time come first.
const std::vector<std::string>& statisticNames();

// Refuses a name that is neither among those nor among the counters of the policies.
void requireStatistic(const YamlNode& where, const std::string& name,
                      const std::vector<std::string>& policyCounters);

}  // namespace heddle::experiments
