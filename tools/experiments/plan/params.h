// `$name` and `${name}` in the text of a workload.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/experiments/yaml_values.h"

namespace heddle::experiments {

// By name. Each knows where it was written.
using Params = std::map<std::string, YamlNode>;

// The scalar's text, with each param's value in its place.
std::string substitute(const YamlNode& node, const Params& params);

// From every scalar in or under the node.
void addNamesUsed(const YamlNode& node, std::vector<std::string>& names);

}  // namespace heddle::experiments
