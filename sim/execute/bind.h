#pragma once

#include "sim/execute/instructions/binding.h"
#include "sim/model/rare_operands.h"

// How the decoder finds the code that executes a micro-op. Handlers expect the default MXCSR.
namespace heddle::sim {

// Empty if the instruction cannot be executed, or is of Family::Lowered.
MaybeBinding bindInstruction(const BindRequest& request);

Binding bindIntrinsic(Intrinsic intrinsic, VectorLevel level);
Binding bindOperandTest(RareOperands kind);

// Reads a special register into one destination row or predicate, or two rows if it has 64 bits.
// `index` is the axis of a vector register, or the number in a name such as %envreg3.
Binding bindSpecialRegister(isa::SpecialRegister which, unsigned index, VectorLevel level);

}  // namespace heddle::sim
