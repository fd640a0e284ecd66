#pragma once

#include "sim/decode/ir/context.h"
#include "sim/decode/linking/callee_summary.h"
#include "sim/decode/linking/function_pointers.h"
#include "sim/decode/linking/module_variables.h"
#include "sim/model/vector_level.h"

namespace heddle::sim::decode {

// What the kernels of one module share.
struct LinkedModule {
  ModuleVariables variables;
  std::optional<FunctionPointers> addressTaken;  // found on first need, since that reads every body
  std::unordered_map<uint32_t, CalleeSummaries> summaries;  // by the register policy's key
};

// Runs every stage on the module's function `kernel` and all that it calls. Throws InputError.
Program decodeKernel(Context& context, uint32_t kernel, LinkedModule& linked, VectorLevel level,
                     Purpose purpose);

}  // namespace heddle::sim::decode
