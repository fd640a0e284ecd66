#pragma once

#include <memory>

#include "frontend/lexer/compute_device.h"

namespace heddle::frontend {

// Loads NVIDIA's driver and opens its first GPU, for use on the calling thread. Throws InputError
// if there is no driver or no GPU.
std::unique_ptr<ComputeDevice> openCudaDevice();

}  // namespace heddle::frontend
