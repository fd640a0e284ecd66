#pragma once

#include "sim/decode/lowering/function_scope.h"

namespace heddle::sim::decode {

// Appends the nodes for an unguarded `call`, of a function or of a built-in such as vprintf.
void lowerCall(FunctionScope& scope, const CallGraph& calls, const isa::Instruction& instruction);

}  // namespace heddle::sim::decode
