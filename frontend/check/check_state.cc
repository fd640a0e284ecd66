#include "frontend/check/check_state.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <functional>

namespace heddle::frontend {

using isa::DiagnosticCode;

Failure CheckState::fail(DiagnosticCode code, isa::SourceRange range, std::string message,
                         std::string suggestion) {
  if (diagnostics.size() > limits::kDiagnostics) diagnostics.pop_back();
  diagnostics.push_back({code, range, std::move(message), std::move(suggestion)});
  return {};
}

Failure CheckState::note(isa::SourceRange range, std::string message) {
  diagnostics.back().notes.push_back({range, std::move(message)});
  return {};
}

Failure CheckState::report(const isa::Fault& fault, isa::SourceRange range) {
  fail(fault.code, range, fault.message, fault.suggestion);
  return fault.note.empty() ? Failure{} : note(range, fault.note);
}

Result<> CheckState::require(std::string_view needs, const syntax::Node& node,
                             std::string_view feature) {
  const isa::Needs parsed = isa::Needs::parse(needs);
  if (parsed.metBy(dialect)) return Done{};
  return report(*parsed.check(dialect, feature), node.range);
}

Result<> CheckState::declare(const Symbol& symbol) {
  if (const std::string_view name = names[symbol.name];
      name == "_" || name == "$" || name == "WARP_SZ") {
    symbols.declare({.isRange = symbol.isRange,
                     .count = symbol.count,
                     .name = symbol.name,
                     .range = symbol.range});
    return fail(DiagnosticCode::InvalidDeclaration, symbol.range,
                fmt::format("'{}' cannot be declared", name));
  }
  const Symbol* earlier = symbols.findClash(symbol);
  const bool repeatsPrototype =
      earlier && earlier->kind == Symbol::Kind::Prototype && symbol.kind == earlier->kind;
  if (!earlier || (repeatsPrototype && dialect.allowsRepeatedCallPrototype())) {
    symbols.declare(symbol);
    return Done{};
  }
  // ptxas lets a label have the name of a range's register, and the name still means the register.
  if (symbol.kind == Symbol::Kind::Label && earlier->isRange) return Done{};
  const bool isLabel = symbol.kind >= Symbol::Kind::Label && symbol.kind != Symbol::Kind::Broken;
  const std::string_view name = names[symbol.isRange ? earlier->name : symbol.name];
  fail(isLabel ? DiagnosticCode::DuplicateLabel : DiagnosticCode::DuplicateDeclaration,
       symbol.range,
       fmt::format("'{}' is already {} in this scope", name, isLabel ? "defined" : "declared"));
  note(earlier->range, isLabel ? "first defined here" : "first declared here");
  // If the two differ, a use could mean either. So the name is marked as broken, and its uses are
  // not checked.
  if (symbol.kind != earlier->kind || symbol.type != earlier->type ||
      symbol.count != earlier->count || symbol.vectorWidth != earlier->vectorWidth ||
      symbol.kind == Symbol::Kind::Prototype) {
    symbols.declare({.isRange = symbol.isRange,
                     .count = symbol.count,
                     .name = symbol.name,
                     .range = earlier->range});
  }
  return Failure{};
}

Result<> CheckState::spend(Allowance& allowance, uint64_t amount, const syntax::Node& node) {
  if (amount > allowance.limit - allowance.spent) {
    return fail(DiagnosticCode::NotSupported, node.range,
                fmt::format("a module has at most {} {}", allowance.limit, allowance.what));
  }
  allowance.spent += amount;
  return Done{};
}

uint32_t CheckState::addFunction(isa::Function added, bool isDefinition) {
  std::vector<isa::Function>& functions = module.functions;
  const bool isListed = !functions.empty() && std::less_equal{}(functions.data(), function) &&
                        std::less_equal{}(function, &functions.back());
  const size_t current = isListed ? function - functions.data() : 0;
  functions.push_back(std::move(added));
  isDefined.push_back(isDefinition);
  if (isListed) function = &functions[current];
  return functions.size() - 1;
}

void CheckState::forgetKernel(syntax::NameId name) {
  symbols.setId(*symbols.find(name).symbol, isa::kNoId);
  module.functions.pop_back();
  isDefined.pop_back();
}

uint32_t CheckState::functionId(const Symbol& symbol) {
  if (symbol.id != isa::kNoId) return symbol.id;
  isa::Function kernel;
  kernel.name = names[symbol.name];
  kernel.isKernel = true;
  kernel.range = symbol.range;
  symbols.setId(symbol, addFunction(std::move(kernel), true));
  return symbol.id;
}

Result<Symbols::Found> CheckState::lookUp(const syntax::Node& name) {
  const Symbols::Found found = symbols.find(name.value);
  if (!found.symbol) return undeclared(name);
  if (found.symbol->kind == Symbol::Kind::Broken) return Failure{};
  return found;
}

bool CheckState::mayHaveLostDeclaration(std::string_view name) const {
  constexpr size_t kMostSearched = 32;
  constexpr size_t kLongestLine = 1000;
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  const std::span all(diagnostics);
  for (const isa::Diagnostic& earlier : all.last(std::min(all.size(), kMostSearched))) {
    if (earlier.code != DiagnosticCode::SyntaxError) continue;
    const std::string_view line = module.source->lineText(earlier.range.offset);
    const size_t first = line.find_first_not_of(" \t");
    if (line.size() > kLongestLine || first == std::string_view::npos || line[first] != '.')
      continue;
    const std::string_view head = line.substr(0, line.find_first_of("{;/"));
    for (size_t at = head.find(stem); at != std::string_view::npos; at = head.find(stem, at + 1)) {
      const std::string_view rest = head.substr(at + stem.size());
      const bool startsWord =
          at > 0 && std::string_view(" \t,)").find(head[at - 1]) != std::string_view::npos;
      if (startsWord && (rest.empty() || std::isalpha(static_cast<uint8_t>(rest[0])) == 0))
        return true;
    }
  }
  return false;
}

Failure CheckState::undeclared(const syntax::Node& name) {
  const std::string message = fmt::format("'{}' is not declared", text(name));
  if (const Symbol* range = symbols.findShortRange(name.value); range && range->count > 0) {
    fail(DiagnosticCode::NoDeclaration, name.range,
         fmt::format("{0}; '{1}<{2}>' ends at '{1}{3}'", message, names[range->name], range->count,
                     range->count - 1));
    return note(range->range, "declared here");
  }
  if (lostParameters && !text(name).starts_with('%')) return {};
  if (mayHaveLostDeclaration(text(name))) return {};
  isa::NearMiss near(text(name));
  near.consider(symbols.nearestName(name.value, false));
  for (const isa::SpecialRegisterInfo& info : isa::kSpecialRegisterInfo) {
    if (info.components == 1 || info.components == 4) near.consider(info.name);
  }
  return fail(DiagnosticCode::NoDeclaration, name.range, message, near.best());
}

}  // namespace heddle::frontend
