#pragma once

#include <optional>

#include "sim/decode/analyses/values.h"
#include "sim/decode/ir/builder.h"

namespace heddle::sim::decode {

// Applies constant folding and algebraic identities, such as x + 0 = x, to an unguarded operation.
// If the node is no longer needed, this returns the values that replace its results, and `builder`
// holds any new nodes that they need. Otherwise it may have changed the node in place.
std::optional<Operands> simplify(Builder& builder, const Values& values, Node& node);

}  // namespace heddle::sim::decode
