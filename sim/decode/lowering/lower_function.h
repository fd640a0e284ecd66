#pragma once

#include "sim/decode/linking/kernel_memory.h"

namespace heddle::sim::decode {

// Fills an empty routine with its function's blocks. Like ptxas, it inlines nothing.
void lowerFunction(Context& context, const CallGraph& calls, const KernelMemory& memory,
                   Routine& routine);

}  // namespace heddle::sim::decode
