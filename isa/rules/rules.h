#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/rules/form.h"

// Decides whether an instruction is valid, for the front end's check stage and for the IR verifier.
// resolveMnemonic finds the operand lists that a mnemonic takes, matchOperands picks the one that
// fits, and bindOperands gives the operands their types.
namespace heddle::isa {

// One list of operands that a mnemonic takes.
struct Overload {
  std::vector<OperandRule> operands;
  // Why the module's version or target lacks this overload, if it does.
  std::optional<Fault> unmet;
};

// An opcode with its modifiers, such as ld.global.f32, and what the table says about it.
struct Mnemonic {
  std::string text;
  Operation operation;
  std::vector<Overload> overloads;
  // Why the mnemonic is not valid, if it is not.
  std::optional<Fault> fault;
  // Operand lists that ptxas compiles although the manual lacks them. A mnemonic with a fault may
  // have these too.
  std::vector<Overload> irregularOverloads;
};

// Looks up a mnemonic such as "ld.global.f32" in the table. A blank may stand before a dot.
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

// Whether ptxas compiles an instruction that matched no overload. See table/tolerated.h.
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

// Describes the first difference between two signatures' results or parameters, if there is one.
std::optional<std::string> differenceBetween(const Signature& a, const Signature& b);

}  // namespace heddle::isa
