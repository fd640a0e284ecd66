#pragma once

#include "sim/decode/loaded_module.h"

namespace heddle::sim::decode {

// Lays out the parameters and reads the launch bounds, without touching the body.
KernelInfo describeKernel(const isa::Function& kernel);

}  // namespace heddle::sim::decode
