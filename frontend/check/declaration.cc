// The names that a declaration introduces: their dimensions, ranges and earlier declarations.

#include <fmt/core.h>

#include <algorithm>

#include "frontend/check/check_state.h"

namespace heddle::frontend {
namespace {

using isa::DiagnosticCode;
using isa::Linkage;
using isa::StateSpace;
using isa::Type;
using isa::Variable;
using syntax::Kind;
using syntax::Node;

// A module may declare a variable .extern any number of times, and define it once.
Result<bool> mergeWithEarlier(CheckState& state, const Node& declarator, Variable& variable) {
  const Symbol* symbol = state.symbols.find(declarator.value).symbol;
  if (state.function || !symbol || symbol->kind != Symbol::Kind::Variable) return false;
  Variable& earlier = state.module.variables[symbol->id];
  if (earlier.linkage != Linkage::Extern && variable.linkage != Linkage::Extern) return false;
  const bool isStatic =
      earlier.linkage == Linkage::Internal || variable.linkage == Linkage::Internal;
  if (isStatic && !state.dialect.allowsExternForInternalVariable()) return false;
  const bool sizesAgree = earlier.size == variable.size || earlier.size == 0 || variable.size == 0;
  if (earlier.space != variable.space || earlier.type != variable.type || !sizesAgree) {
    state.fail(DiagnosticCode::DuplicateDeclaration, variable.range,
               fmt::format("'{}' is declared again, differently", variable.name));
    return state.note(earlier.range, "first declared here");
  }
  using StatementKind = isa::Statement::Kind;
  if (variable.linkage == Linkage::Extern) {
    state.emit.addStatement(StatementKind::ExternVariable, symbol->id);
    return true;
  }
  if (const auto first = state.externStatements.find(symbol->id);
      first != state.externStatements.end()) {
    state.module.statements[first->second].kind = StatementKind::ExternVariable;
  }
  state.footprints.noteDeclaration(state, variable);
  earlier = std::move(variable);
  state.emit.addStatement(StatementKind::Variable, symbol->id);
  return true;
}

Result<> declareVariable(CheckState& state, syntax::NameId name, Variable variable) {
  if (state.symbols.depth() == 1 && state.function->isKernel &&
      variable.space == StateSpace::Param && state.dialect.declaresKernelParametersInBody()) {
    std::vector<Variable>& params = state.function->params;
    params.push_back(std::move(variable));
    return state.declare(
        symbolFor(params.back(), name, isa::VariableScope::Param, params.size() - 1));
  }
  state.footprints.noteDeclaration(state, variable);
  if (variable.linkage == Linkage::Extern && !state.function && state.emit.buildsEverything()) {
    state.externStatements[state.module.variables.size()] = state.module.statements.size();
  }
  const uint32_t id = state.emit.addVariable(std::move(variable));
  return state.declare(
      state.function
          ? symbolFor(state.emit.body().variables[id], name, isa::VariableScope::Body, id)
          : symbolFor(state.module.variables[id], name, isa::VariableScope::Module, id));
}

Result<> declareRange(CheckState& state, const Node& declarator, const Node& count,
                      Variable variable) {
  const bool inRegisters = variable.space == StateSpace::Reg;
  const uint64_t names = std::min<uint64_t>(count.value, UINT32_MAX) * variable.vectorWidth;
  // A function's registers cost little, and the other ranges have a lower limit: a range outside
  // .reg becomes one variable for each name, and a module's registers are copied into every
  // function.
  const bool isScarce = !inRegisters || !state.function;
  if (!isScarce && names + state.emit.body().registerTypes.size() > limits::kFunctionRegisters) {
    return state.fail(
        DiagnosticCode::NotSupported, count.range,
        fmt::format("a function has at most {} registers", limits::kFunctionRegisters));
  }
  TRY(state.spend(isScarce ? state.rangeNames : state.registers, names, count));
  if (!variable.dimensions.empty() || variable.hasInitializer) {
    return state.fail(DiagnosticCode::InvalidDeclaration, declarator.range,
                      "a range of names can have no dimensions and no initialiser");
  }
  if (inRegisters) {
    variable.rangeCount = count.value;
    (void)declareVariable(state, declarator.value, std::move(variable));
    return Done{};
  }
  for (uint64_t i = 0; i < count.value; ++i) {
    Variable member = variable;
    member.name += std::to_string(i);
    const syntax::NameId name = state.names.add(member.name);
    if (!declareVariable(state, name, std::move(member))) break;
  }
  return Done{};
}

Result<> checkDeclarator(CheckState& state, const Node& declarator, Variable variable) {
  const Place place = state.function ? Place::Body : Place::Module;
  TRY(checkDimensions(state, declarator, place, variable));
  if (const Node* initializer = childrenOf(declarator).find(Kind::Initializer)) {
    TRY(checkInitializer(state, *initializer, variable));
  }
  if (const Node* count = childrenOf(declarator).find(Kind::Count)) {
    return declareRange(state, declarator, *count, std::move(variable));
  }
  Result<bool> merged = mergeWithEarlier(state, declarator, variable);
  if (merged && !*merged) (void)declareVariable(state, declarator.value, std::move(variable));
  return Done{};
}

}  // namespace

Result<> checkDimensions(CheckState& state, const Node& declarator, Place place,
                         Variable& variable) {
  const std::string_view name = state.text(declarator);
  variable.name = name;
  variable.range = {declarator.range.offset, static_cast<uint32_t>(name.size())};
  variable.size = bytesOf(variable.type) * variable.vectorWidth;
  const auto invalid = [&](const Node& node, std::string message) {
    return state.fail(DiagnosticCode::InvalidArray, node.range, std::move(message));
  };
  const bool mayBeOpen = variable.linkage == Linkage::Extern || place == Place::FunctionParameter ||
                         childrenOf(declarator).find(Kind::Initializer);
  for (const Node& dimension : childrenOf(declarator)) {
    if (dimension.kind != Kind::Dimension) continue;
    if (variable.space == StateSpace::Reg)
      return invalid(dimension, "registers cannot form an array");
    if (place >= Place::KernelParameter && !variable.dimensions.empty() &&
        !state.dialect.allowsMultidimensionalParameter()) {
      return invalid(dimension, "a parameter has at most one dimension");
    }
    uint64_t extent = 0;
    if (dimension.size > 1) {
      TRY_ASSIGN(extent, evaluateInteger(state, dimension.firstChild(), "a dimension"));
    }
    if (static_cast<int64_t>(extent) < 0)
      return invalid(dimension, "a dimension cannot be negative");
    if (dimension.size > 2 && !state.dialect.allowsExpressionAsDimension()) {
      return state.fail(DiagnosticCode::InvalidArray, dimension.firstChild().range,
                        "a dimension is a plain number", std::to_string(extent));
    }
    if (extent == 0 && !variable.dimensions.empty()) {
      return invalid(dimension, "only the first dimension can be left open");
    }
    if (extent == 0 && !mayBeOpen) {
      return invalid(dimension,
                     fmt::format("'{}' needs a size, unless it is .extern or initialised", name));
    }
    if (__builtin_mul_overflow(variable.size, std::max<uint64_t>(extent, 1), &variable.size) ||
        variable.size > INT64_MAX) {
      return invalid(dimension, fmt::format("'{}' is too large to address", name));
    }
    variable.dimensions.push_back(extent);
  }
  if (!variable.dimensions.empty() && variable.dimensions[0] == 0) variable.size = 0;
  return Done{};
}

Symbol symbolFor(const Variable& variable, syntax::NameId name, isa::VariableScope scope,
                 uint32_t id) {
  const bool isRegister = variable.space == StateSpace::Reg;
  return {.kind = variable.type == Type::None ? Symbol::Kind::Broken
                  : isRegister                ? Symbol::Kind::Register
                                              : Symbol::Kind::Variable,
          .scope = scope,
          .type = variable.type,
          .vectorWidth = variable.vectorWidth,
          .isRange = variable.rangeCount.has_value(),
          .count = variable.rangeCount.value_or(0),
          .id = isRegister ? variable.firstRegister : id,
          .name = name,
          .range = variable.range};
}

void checkDeclaration(CheckState& state, const Node& declaration) {
  Result<Variable> shared =
      checkQualifiers(state, declaration, state.function ? Place::Body : Place::Module);
  for (const Node& declarator : childrenOf(declaration)) {
    if (declarator.kind != Kind::Declarator) continue;
    if (shared && !declaration.has(syntax::kBroken) &&
        checkDeclarator(state, declarator, *shared)) {
      continue;
    }
    const Node* count = childrenOf(declarator).find(Kind::Count);
    state.symbols.declare(
        {.isRange = count != nullptr,
         .count = count ? static_cast<uint32_t>(std::min<uint64_t>(count->value, UINT32_MAX)) : 0,
         .name = static_cast<syntax::NameId>(declarator.value),
         .range = declarator.range});
  }
}

}  // namespace heddle::frontend
