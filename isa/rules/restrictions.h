#pragma once

#include <optional>
#include <span>

#include "isa/rules/rules.h"

// The rules that the manual gives in prose, and that a row of the table cannot say.
namespace heddle::isa {

// Call this once the operation's words have matched a row.
std::optional<Fault> restrictOperation(const Operation& operation, const Dialect& dialect);

// Call this once each operand has matched its pattern.
std::optional<Fault> restrictOperands(const Operation& operation, std::span<const Operand> operands,
                                      const Surroundings& around);

}  // namespace heddle::isa
