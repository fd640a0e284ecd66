#pragma once

#include <optional>
#include <string>

#include "frontend/expression/expression.h"
#include "sim/model/config.h"

// The hash from addresses to L2 slices, which `l2.slice_of` gives.
namespace heddle::sim {

// Gives the slice of an address. Throws InputError if the expression is wrong.
frontend::CompiledExpression compileSliceHash(const L2Config& l2);

// Says why the hash is of no use, if it leaves some slices all but idle.
std::optional<std::string> findIdleSlices(const L2Config& l2);

}  // namespace heddle::sim
