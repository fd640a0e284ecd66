#pragma once

#include <driver_types.h>

#include <optional>

#include "sim/model/config.h"

namespace heddle::sim::cuda {

// The runtime and the driver number their attributes alike. Empty for a number that is none.
std::optional<int> deviceAttribute(const GpuConfig& config, int attribute);

cudaDeviceProp deviceProperties(const GpuConfig& config);

}  // namespace heddle::sim::cuda
