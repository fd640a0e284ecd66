#pragma once

#include <optional>
#include <span>

#include "isa/rules/rules.h"

// Checks a call's results and arguments against the signature of what it calls.
namespace heddle::isa {

std::optional<Fault> checkCall(std::span<const Operand> operands, const Surroundings& around);
void bindCall(std::span<Operand> operands, const Surroundings& around);

}  // namespace heddle::isa
