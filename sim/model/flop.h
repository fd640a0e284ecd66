#pragma once

#include "isa/operation.h"
#include "sim/model/counters.h"

namespace heddle::sim {

// Counts an instruction's floating-point operations: one for a sum or a product, two for a
// multiply-add, and 2mnk for a matrix product. Other instructions count nothing.
Flop flopOf(const isa::Operation& operation);

}  // namespace heddle::sim
