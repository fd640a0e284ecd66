#pragma once

#include <optional>

#include "sim/decode/analyses/values.h"
#include "sim/decode/ir/builder.h"

namespace heddle::sim::decode {

// Applies algebra to an unguarded operation. Returns the values of its results if it is no longer
// needed, for which `builder` may have gained nodes; otherwise it may have changed the node.
std::optional<Operands> simplify(Builder& builder, const Values& values, Node& node);

}  // namespace heddle::sim::decode
