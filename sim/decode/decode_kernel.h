#pragma once

#include "sim/decode/ir/context.h"
#include "sim/decode/linking/module_variables.h"

namespace heddle::sim::decode {

// Runs every stage on the module's function `kernel` and all that it calls. Throws InputError.
Program decodeKernel(Context& context, uint32_t kernel, ModuleVariables& variables,
                     VectorLevel level, Purpose purpose);

}  // namespace heddle::sim::decode
