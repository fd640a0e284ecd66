#pragma once

#include "sim/decode/lowering/function_scope.h"

namespace heddle::sim::decode {

// Appends the nodes for an instruction that does not transfer control. `pointerSpaces` is the
// result of inferPointerSpaces.
void lowerInstruction(FunctionScope& scope, const isa::Instruction& instruction,
                      const std::vector<isa::StateSpace>& pointerSpaces);

}  // namespace heddle::sim::decode
