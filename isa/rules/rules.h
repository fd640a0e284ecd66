#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/rules/form.h"

// What makes an instruction valid. The front end's check and the IR verifier both ask here.
namespace heddle::isa {

// One list of operands that a mnemonic takes.
struct Overload {
  std::vector<OperandRule> operands;
  // Set if the dialect lacks it.
  std::optional<Fault> unmet;
};

struct Mnemonic {
  std::string text;
  Operation operation;
  std::vector<Overload> overloads;
  // Set if no form has these words.
  std::optional<Fault> fault;
  // What ptxas takes besides, even with a fault.
  std::vector<Overload> irregularOverloads;
};

// Holds "ld.global.f32" against the table. A blank may stand before a dot.
Mnemonic resolveMnemonic(std::string_view text, const Dialect& dialect);

// What the ids in a function's operands refer to.
struct Surroundings {
  const Dialect& dialect;
  const Module& module;
  const Function& function;
  const Body& body;

  const Variable& variable(VariableScope scope, uint32_t id) const;
};

// The overload that the operands fit; otherwise null, and `fault` says why the nearest did not.
// An Immediate's notation tells a floating-point constant from an integer.
const Overload* matchOperands(const Mnemonic& mnemonic, std::span<const Operand> operands,
                              const Surroundings& around, Fault& fault);

// For an instruction that did not match: whether ptxas compiles it all the same.
bool isIrregular(const Mnemonic& mnemonic, std::span<const Operand> operands,
                 const Surroundings& around);

// Gives matched operands their type and access, and converts constants to that type.
void bindOperands(const Overload& overload, std::span<Operand> operands,
                  const Surroundings& around);

// A constant's bits as `type` holds them.
uint64_t convertConstant(uint64_t bits, Notation notation, Type type);
constexpr bool isFloatNotation(Notation notation) {
  return notation == Notation::Float32 || notation == Notation::Float64;
}

// Why two functions or prototypes cannot stand for each other.
std::optional<std::string> differenceBetween(const Signature& a, const Signature& b);

}  // namespace heddle::isa
