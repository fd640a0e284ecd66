#pragma once

#include <optional>
#include <string>

#include "frontend/expression/expression.h"
#include "sim/model/config.h"

// The hash from addresses to L2 slices, which `l2.slice_of` gives.
namespace heddle::sim {

// Compiles the function from an address to its slice. Throws InputError if the expression is wrong.
frontend::CompiledExpression compileSliceHash(const L2Config& l2);

// Says why the hash is of no use, if it leaves some slices all but idle.
std::optional<std::string> findIdleSlices(const L2Config& l2);

}  // namespace heddle::sim
