#pragma once

#include <cstdint>

namespace heddle::sim {

// A correctly rounded division, reciprocal or square root has a short sequence of instructions for
// operands of ordinary size, and calls a routine for the others. These say which operands are
// tested. Each is given by its word with the exponent.
enum class RareOperands : uint8_t { Single, Double, SingleRoot, DoubleRoot };

}  // namespace heddle::sim
