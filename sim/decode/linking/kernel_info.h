#pragma once

#include "sim/model/module_info.h"

namespace heddle::sim::decode {

// Lays out the parameters and reads the launch bounds, without touching the body.
KernelInfo describeKernel(const isa::Function& kernel);

}  // namespace heddle::sim::decode
