#pragma once

#include <optional>
#include <vector>

#include "sim/decode/loaded_module.h"

namespace heddle::sim {

// Returns the parameters that a kernel's branches and addresses depend on. Two launches of one
// shape that agree in these make exactly the same accesses. It returns nothing if data in memory
// may steer the kernel too.
std::optional<std::vector<KernelParameter>> findSteeringParameters(const Program& program);

}  // namespace heddle::sim
