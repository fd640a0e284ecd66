#include "isa/rules/verifier.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "isa/rules/rules.h"
#include "isa/spelling.h"
#include "isa/text.h"

namespace heddle::isa {
namespace {

using Kind = OperandKind;

bool boundAlike(const Operand& a, const Operand& b) {
  return a.type == b.type && a.access == b.access && a.value == b.value &&
         std::ranges::equal(a.elements, b.elements, boundAlike);
}

class Verifier {
 public:
  explicit Verifier(const Module& module) : module_(module), dialect_(dialectOf(module)) {}

  std::vector<Diagnostic> run() {
    for (const Statement& statement : module_.statements) {
      if (statement.kind == Statement::Kind::Dwarf) retarget(module_.verbatim[statement.index]);
      if (statement.kind == Statement::Kind::Function)
        verifyBody(module_.functions[statement.index]);
    }
    return std::move(diagnostics_);
  }

 private:
  // A later .target changes what the functions after it may use.
  void retarget(std::string_view line) {
    if (!consume(line, ".target ")) return;
    for (std::string_view word : split(line, ',')) {
      consume(word, " ");
      if (const TargetInfo* target = findTarget(word)) {
        dialect_.sm = target->sm;
        dialect_.suffix = target->suffix;
      }
      if (word == "texmode_independent") dialect_.independentTextures = true;
      if (word == "map_f64_to_f32") dialect_.mapsF64ToF32 = true;
    }
    mnemonics_.clear();
  }

  void verifyBody(const Function& function) {
    const Body& body = function.body();
    const Surroundings around{dialect_, module_, function, body};
    size_t listed = 0;
    bool inOrder = true;
    for (const Statement& statement : body.statements) {
      if (statement.kind == Statement::Kind::Dwarf) retarget(body.verbatim[statement.index]);
      if (statement.kind == Statement::Kind::Label) {
        inOrder = inOrder && statement.index < body.labels.size() &&
                  body.labels[statement.index].instruction == listed;
      }
      if (statement.kind != Statement::Kind::Instruction) continue;
      inOrder = inOrder && statement.index == listed && listed < body.instructions.size();
      if (!inOrder) break;
      const Instruction& instruction = body.instructions[listed++];
      if (std::optional<Fault> fault = verifyInstruction(instruction, around)) {
        diagnostics_.push_back({fault->code, instruction.range, std::move(fault->message)});
      }
    }
    if (!inOrder || listed != body.instructions.size()) {
      diagnostics_.push_back(
          {DiagnosticCode::InvalidInstruction, function.range,
           fmt::format("the statements of '{}' do not list its instructions and labels in order",
                       function.name)});
    }
  }

  static size_t variableCount(VariableScope scope, const Surroundings& around) {
    switch (scope) {
      case VariableScope::Module:
        return around.module.variables.size();
      case VariableScope::Param:
        return around.function.params.size();
      case VariableScope::Return:
        return around.function.returns.size();
      case VariableScope::Body:
        break;
    }
    return around.body.variables.size();
  }

  static bool refersToSomething(const Operand& operand, const Surroundings& around) {
    const Body& body = around.body;
    for (const Operand& element : operand.elements) {
      if (!refersToSomething(element, around)) return false;
    }
    switch (operand.kind == Kind::Address ? operand.base : operand.kind) {
      case Kind::Register:
        return operand.id < body.registerTypes.size() &&
               body.registerTypes[operand.id] == operand.declaredType;
      case Kind::Special:
        return operand.id < kSpecialRegisterCount &&
               operand.component < infoOf(operand.specialRegister()).components;
      case Kind::Variable:
        return operand.id < variableCount(operand.scope, around);
      case Kind::Function:
        return operand.id < around.module.functions.size();
      case Kind::Label:
        return operand.value < body.labels.size() &&
               body.labels[operand.value].instruction == operand.id;
      case Kind::BranchTargets:
        return operand.id < body.branchTargets.size();
      case Kind::CallTargets:
        return operand.id < body.callTargets.size();
      case Kind::Prototype:
        return operand.id < body.prototypes.size();
      case Kind::Pair:
        return operand.elements.size() == 2;
      case Kind::Address:
        return false;
      case Kind::Immediate:
      case Kind::Vector:
      case Kind::List:
      case Kind::Sink:
        break;
    }
    return true;
  }

  std::optional<Fault> verifyInstruction(const Instruction& instruction,
                                         const Surroundings& around) {
    const bool isMarked = instruction.irregularity < around.body.irregularities.size();
    const std::string text = spellMnemonic(instruction, around.body);
    auto known = mnemonics_.find(text);
    if (known == mnemonics_.end())
      known = mnemonics_.emplace(text, resolveMnemonic(text, dialect_)).first;
    const Mnemonic& mnemonic = known->second;
    if (mnemonic.fault && !isMarked) return mnemonic.fault;

    const std::vector<Type>& registers = around.body.registerTypes;
    if (const Guard guard = instruction.guard;
        guard && !guard.isSpecial &&
        (guard.predicate >= registers.size() || registers[guard.predicate] != Type::Pred)) {
      return Fault{DiagnosticCode::NotAPredicate,
                   fmt::format("the guard of '{}' is not a predicate", text)};
    }
    for (size_t i = 0; i < instruction.operands.size(); ++i) {
      if (refersToSomething(instruction.operands[i], around)) continue;
      return Fault{DiagnosticCode::NoDeclaration,
                   fmt::format("operand {} of '{}' matches no declaration", i + 1, text)};
    }
    if (instruction.irregularity != kNoId) {
      if (isMarked && isIrregular(mnemonic, instruction.operands, around)) return std::nullopt;
      return Fault{.message = fmt::format("'{}' is marked as irregular, but is not", text)};
    }
    Fault fault;
    const Overload* overload = matchOperands(mnemonic, instruction.operands, around, fault);
    if (!overload) return fault;
    std::vector<Operand> bound = instruction.operands;
    bindOperands(*overload, bound, around);
    if (std::ranges::equal(bound, instruction.operands, boundAlike)) return std::nullopt;
    return Fault{
        DiagnosticCode::InvalidOperand,
        fmt::format("the operands of '{}' do not have the types and access it gives them", text)};
  }

  const Module& module_;
  Dialect dialect_;
  std::unordered_map<std::string, Mnemonic> mnemonics_;
  std::vector<Diagnostic> diagnostics_;
};

}  // namespace

std::vector<Diagnostic> verify(const Module& module) { return Verifier(module).run(); }

}  // namespace heddle::isa
