#pragma once

#include <vector>

#include "isa/ir.h"

namespace heddle::sim::decode {

// For each register, the state space that its generic address always points into, because it
// stems from `cvta`; Generic if that is not known.
std::vector<isa::StateSpace> inferPointerSpaces(const isa::Body& body);

}  // namespace heddle::sim::decode
