// Picks the overload that an instruction's operands fit, and binds them to it.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "isa/rules/calls.h"
#include "isa/rules/operands.h"
#include "isa/rules/restrictions.h"
#include "isa/rules/rules.h"
#include "isa/text.h"

namespace heddle::isa {
namespace {

[[gnu::cold]] Fault wrongCount(const Mnemonic& mnemonic, size_t found) {
  std::vector<size_t> counts;
  std::string names;
  for (const Overload& overload : mnemonic.overloads) {
    if (!overload.unmet || counts.empty()) counts.push_back(overload.operands.size());
    if (overload.operands.size() != std::ranges::max(counts)) continue;
    names.clear();
    for (const OperandRule& rule : overload.operands) {
      const bool bracketed = rule.pattern->role != Role::Value && rule.pattern->role < Role::Label;
      names += fmt::format("{}{}{}{}", names.empty() ? "" : ", ", bracketed ? "[" : "",
                           rule.pattern->name, bracketed ? "]" : "");
    }
  }
  std::ranges::sort(counts);
  counts.erase(std::unique(counts.begin(), counts.end()), counts.end());
  std::vector<std::string> choices;
  for (size_t i = 0; i + 1 < counts.size(); ++i) choices.push_back(std::to_string(counts[i]));
  choices.push_back(counted(counts.back(), "operand"));
  return {.message = fmt::format("'{}' takes {}, but has {}", mnemonic.text, listOfChoices(choices),
                                 found),
          .note = names.empty() ? "" : fmt::format("its form is '{} {}'", mnemonic.text, names)};
}

void bindAddress(const OperandRule& rule, Operand& address, const Dialect& dialect) {
  const bool inRegister = address.base == OperandKind::Register;
  address.type =
      typeOf(TypeKind::Unsigned, inRegister ? bitsOf(address.declaredType) : dialect.addressBits);
  if (address.elements.empty() || address.indexed) return;
  if (address.elements.size() > 1) address.elements[0].type = Type::U64;
  Operand& coordinates = address.elements.back();
  coordinates.type = rule.type;
  if (coordinates.kind != OperandKind::Vector) bindValue(coordinates, rule.type, Access::Read);
  for (size_t i = 0; i < coordinates.elements.size(); ++i) {
    bindValue(coordinates.elements[i], i == 0 && rule.layered ? Type::U32 : rule.type,
              Access::Read);
  }
}

}  // namespace

const Variable& Surroundings::variable(VariableScope scope, uint32_t id) const {
  return scope == VariableScope::Body ? body.variables[id] : module.variable(function, scope, id);
}

const Overload* matchOperands(const Mnemonic& mnemonic, std::span<const Operand> operands,
                              const Surroundings& around, Fault& fault) {
  if (mnemonic.operation.opcode == Opcode::Call) {
    std::optional<Fault> wrong = checkCall(operands, around);
    if (!wrong) return &mnemonic.overloads.front();
    fault = *wrong;
    return nullptr;
  }

  // If none fits, the fault is that of the overload in which the most leading operands fit.
  int furthest = -1;
  for (const Overload& overload : mnemonic.overloads) {
    if (overload.operands.size() != operands.size()) continue;
    int fitting = 0;
    for (; fitting < std::ssize(operands); ++fitting) {
      std::optional<Fault> wrong =
          checkOperand(overload.operands[fitting], operands[fitting], around);
      if (!wrong) continue;
      if (fitting > furthest) {
        furthest = fitting;
        fault = std::move(*wrong);
        fault.operand = fitting;
        fault.message =
            fmt::format("operand {} of '{}' {}", fitting + 1, mnemonic.text, fault.message);
      }
      break;
    }
    if (fitting < std::ssize(operands)) continue;
    if (overload.unmet) {
      if (fitting > furthest) fault = *overload.unmet;
      furthest = fitting;
      continue;
    }
    std::optional<Fault> wrong = restrictOperands(mnemonic.operation, operands, around);
    if (!wrong) return &overload;
    fault = std::move(*wrong);
    return nullptr;
  }
  if (furthest < 0) fault = wrongCount(mnemonic, operands.size());
  return nullptr;
}

void bindOperands(const Overload& overload, std::span<Operand> operands,
                  const Surroundings& around) {
  for (size_t i = 0; i < overload.operands.size(); ++i) {
    const OperandRule& rule = overload.operands[i];
    Operand& operand = operands[i];
    if (rule.pattern->role == Role::Call) return bindCall(operands, around);
    if (rule.has(Trait::Bare) && operand.kind == OperandKind::Register) {
      operand.base = std::exchange(operand.kind, OperandKind::Address);
    }
    if (operand.kind == OperandKind::Address) bindAddress(rule, operand, around.dialect);
    if (rule.pattern->role != Role::Value) continue;
    Type type = rule.type;
    if (rule.has(Trait::Packed) && operand.kind == OperandKind::Vector) {
      type = typeOf(TypeKind::Bits, bitsOf(type) / operand.elements.size());
    }
    if (rule.has(Trait::AnyInteger) && operand.kind == OperandKind::Register) {
      type = typeOf(kindOf(type), bitsOf(operand.declaredType));
    }
    bindValue(operand, type, rule.pattern->access);
  }
}

}  // namespace heddle::isa
