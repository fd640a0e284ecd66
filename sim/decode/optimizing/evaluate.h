#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "sim/decode/ir/operation_table.h"

namespace heddle::sim::decode {

// Evaluates integer arithmetic on the constant words of its uses. Returns nothing for other forms.
std::optional<uint64_t> evaluate(Form form, std::span<const uint32_t> words);

// Does the same for a `setp` on integers that has one result and no predicate operand.
std::optional<bool> evaluateComparison(const isa::Operation& setp, std::span<const uint32_t> words);

}  // namespace heddle::sim::decode
