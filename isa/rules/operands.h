#pragma once

#include <optional>

#include "isa/rules/rules.h"

namespace heddle::isa {

// Checks one operand against its rule. The fault's message continues "operand 2 of 'add' ...".
std::optional<Fault> checkOperand(const OperandRule& rule, const Operand& operand,
                                  const Surroundings& around);
bool registerFits(Type declared, Type wanted, bool mayBeWider);
bool constantFits(Notation notation, Type wanted);

// Gives a checked operand its type and access, and converts a constant to that type.
void bindValue(Operand& operand, Type type, Access access);

}  // namespace heddle::isa
