#pragma once

#include <optional>

#include "sim/exec/binding.h"

namespace heddle::sim {

// The handler of an arithmetic, tensor-core or texture instruction, or nothing if the instruction
// is of another kind, cannot be executed, or is one that sim/decode/lowering expresses in others.
// Handlers expect the default MXCSR.
std::optional<Binding> bindComputation(const BindRequest& request);

}  // namespace heddle::sim
