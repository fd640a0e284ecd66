#pragma once

#include <string_view>
#include <vector>

#include "isa/operation.h"
#include "sim/model/config.h"

namespace heddle::sim::decode {

// Returns every name that a config's `features` may list, sorted.
std::vector<std::string_view> featureNames();

// Returns a feature that the operation needs and the config lacks, or an empty string.
std::string_view missingFeature(const isa::Operation& operation, const GpuConfig& config);

}  // namespace heddle::sim::decode
