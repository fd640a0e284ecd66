#pragma once

#include <string_view>
#include <vector>

#include "isa/operation.h"
#include "sim/model/config.h"

namespace heddle::sim::decode {

// All that a config's `features` may list, sorted.
std::vector<std::string_view> featureNames();

// A name that the operation needs in the config's `features` and that is not there; else empty.
std::string_view missingFeature(const isa::Operation& operation, const GpuConfig& config);

}  // namespace heddle::sim::decode
