#pragma once

#include "sim/decode/linking/kernel_memory.h"

namespace heddle::sim::decode {

// Fills an empty routine with its function's control-flow graph. As on the machine, values are
// split into 32-bit registers. Each basic block of the PTX starts with a CountBlock node, so that
// its instructions are counted as written, whatever the passes do. Like ptxas, this inlines
// nothing.
void lowerFunction(Context& context, const CallGraph& calls, const KernelMemory& memory,
                   Routine& routine);

}  // namespace heddle::sim::decode
