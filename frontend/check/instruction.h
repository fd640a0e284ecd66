#pragma once

#include <memory>
#include <vector>

#include "frontend/check/check_state.h"
#include "isa/rules/rules.h"

namespace heddle::frontend {

// Resolves the names in an instruction's operands, and checks it against the table in isa/table.
class InstructionChecker {
 public:
  explicit InstructionChecker(CheckState& state) : state_(state) {}

  Result<> check(const syntax::Node& instruction);
  // Call this when the dialect changes.
  void forgetMnemonics() { mnemonics_.clear(); }

 private:
  using Node = syntax::Node;

  const isa::Mnemonic& mnemonicOf(const Node& node);
  Result<isa::Guard> checkGuard(const Node& node);
  Failure notAGuard(const Node& node);
  Result<> resolveOperands(syntax::Siblings nodes);
  Failure report(const isa::Fault& fault, const Node& mnemonic);

  Result<> resolve(const Node& node, isa::Operand& operand);
  Result<> resolveAll(syntax::Siblings nodes, isa::Operand& operand);
  Result<> resolveName(const Node& node, isa::Operand& operand);
  Result<> resolveUndeclared(const Node& node, isa::Operand& operand);
  Result<> resolveNegated(const Node& node, isa::Operand& operand);
  Result<> resolveMember(const Node& node, isa::Operand& operand);
  Result<> resolveOffset(const Node& node, isa::Operand& operand);
  Result<> resolveIndex(const Node& node, isa::Operand& operand);
  Result<> resolveAddress(const Node& node, isa::Operand& operand);
  Failure invalid(const Node& node, std::string message);

  CheckState& state_;
  // Each spelling is resolved once, and cached here by its NameId.
  std::vector<std::unique_ptr<isa::Mnemonic>> mnemonics_;
  // These describe the instruction being checked.
  isa::Opcode opcode_ = isa::Opcode::Add;
  std::vector<isa::Operand> operands_;
  std::vector<const Node*> operandNodes_;  // null for a call's list that was left out
  isa::Fault fault_;
};

}  // namespace heddle::frontend
