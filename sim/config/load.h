#pragma once

#include <string>
#include <vector>

#include "sim/model/config.h"

// Failures are InputErrors that name the file, the line and the key.
namespace heddle::sim {

// `nameOrFile` is a shipped config such as "h100", or a path. Each override is "KEY=VALUE", such
// as "sm.count=80", with the value in YAML.
GpuConfig loadConfig(const std::string& nameOrFile, const std::vector<std::string>& overrides = {});

// A config from YAML text, which may extend a shipped one: "{extends: h100, sm: {count: 2}}".
GpuConfig configFromYaml(const std::string& text, const std::string& nameInMessages = "config");

// Every value of the config, as YAML that configFromYaml reads back to the same config.
std::string configToYaml(const GpuConfig& config);

// Throws unless every value is in its range and they fit together. Loading has done this.
void validateConfig(const GpuConfig& config);

// The names of the shipped configs, sorted.
std::vector<std::string> shippedConfigs();

}  // namespace heddle::sim
