#pragma once

#include <vector>

#include "isa/ir.h"

namespace heddle::sim::decode {

// Infers address spaces, so that a generic access can become a global, shared or local one. For
// each register it returns the space that it always points into, or Generic if that is not known. A
// space comes from `cvta`, and passes through `mov`, `selp` and the addition of an offset. The
// analysis is flow-insensitive.
std::vector<isa::StateSpace> inferPointerSpaces(const isa::Body& body);

}  // namespace heddle::sim::decode
