#pragma once

#include "sim/decode/fitting/register_policy.h"
#include "sim/decode/ir/context.h"

// The passes that turn a routine into the machine's instructions, in the order in which they run.
// They work outside SSA form, and each one's file says what it models.
namespace heddle::sim::decode {

// Adds the instructions with which the machine brings divergent lanes together.
void markReconvergence(Context& context, Routine& routine);

// Moves arguments and results through the fixed rows, and saves registers around recursion.
void expandCalls(Context& context, Routine& routine, uint32_t frameAlignment);

// Gives each node its machine op, and with `decoder.expand` adds the rest of its rule.
void selectMachineOps(Context& context, Routine& routine);

// Reorders the code that would need far more registers in the order in which it was written.
void lowerPressure(Context& context, Routine& routine, const RegisterPolicy& policy);

// Orders each block's nodes to hide latency, within the registers that a thread may have.
void schedule(Context& context, Routine& routine, const RegisterPolicy& policy);

// Adds the instructions that bring constants, and a kernel's base addresses, into registers.
void loadConstants(Context& context, Routine& routine);
// Adds the stores and loads that keep the routine within the limit. They only take time.
void spillRegisters(Context& context, Routine& routine, const RegisterPolicy& policy);

}  // namespace heddle::sim::decode
