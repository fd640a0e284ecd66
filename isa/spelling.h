#pragma once

#include <string>
#include <vector>

#include "isa/ir.h"

namespace heddle::isa {

// Writes the parts of statements as PTX, turning ids back into names.
class Speller {
 public:
  // `function` is null outside a body.
  Speller(const Module& module, const Function* function);

  std::string spell(const Guard& guard) const;
  std::string spell(const Operand& operand) const;
  // These two leave out the ';'.
  std::string spell(const Instruction& instruction) const;
  std::string spell(const Variable& variable) const;

 private:
  const Variable& variable(VariableScope scope, uint32_t id) const;
  const Variable& declarationOf(RegisterId id) const;
  std::string registerName(RegisterId id, bool withComponent) const;
  std::string spellVector(const Operand& vector) const;
  std::string spellBase(OperandKind kind, const Operand& operand) const;
  std::string spellAll(const std::vector<Operand>& operands) const;
  std::string spell(const Relocation& relocation) const;
  void appendInitializer(const Variable& variable, size_t level, uint64_t offset,
                         std::string& out) const;

  const Module& module_;
  const Function* function_;
  std::vector<const Variable*> registers_;  // in order of their ids
};

// In the manual's order, unless the instruction is irregular.
std::string spellMnemonic(const Instruction& instruction, const Body& body);

}  // namespace heddle::isa
