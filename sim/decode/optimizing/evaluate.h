#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "sim/decode/ir/operation_table.h"

namespace heddle::sim::decode {

// The result of integer arithmetic on rows that hold these words; empty for other forms.
std::optional<uint64_t> evaluate(Form form, std::span<const uint32_t> words);

// The same for a `setp` on integers with one result and no predicate operand.
std::optional<bool> evaluateComparison(const isa::Operation& setp, std::span<const uint32_t> words);

}  // namespace heddle::sim::decode
