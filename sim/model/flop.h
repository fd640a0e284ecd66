#pragma once

#include "isa/operation.h"
#include "sim/model/counters.h"

namespace heddle::sim {

// A sum or product is one operation, and a multiply-add two. Nothing else counts.
Flop flopOf(const isa::Operation& operation);

}  // namespace heddle::sim
