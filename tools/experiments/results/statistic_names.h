// The statistics that a suite or a study may name: the numbers in the `total` of a run.
#pragma once

#include <string>
#include <vector>

#include "tools/experiments/yaml_values.h"

namespace heddle::experiments {

// Cycles and time come first.
const std::vector<std::string>& statisticNames();

// Refuses a name that is not among those.
void requireStatistic(const YamlNode& where, const std::string& name);

}  // namespace heddle::experiments
