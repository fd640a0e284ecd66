#pragma once

#include <optional>
#include <span>

#include "isa/rules/rules.h"

// The rules that the manual gives in prose, and that a row of the table cannot say.
namespace heddle::isa {

// For an operation whose words fit a row.
std::optional<Fault> restrictOperation(const Operation& operation, const Dialect& dialect);

// For operands that each fit their pattern.
std::optional<Fault> restrictOperands(const Operation& operation, std::span<const Operand> operands,
                                      const Surroundings& around);

}  // namespace heddle::isa
