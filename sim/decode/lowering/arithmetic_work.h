#pragma once

#include "sim/decode/ir/context.h"

namespace heddle::sim::decode {

// Returns the floating-point operations of one instruction, and the cycles for which it keeps the
// config's tensor cores busy.
Flop arithmeticWork(const Context& context, const isa::Operation& operation);

}  // namespace heddle::sim::decode
