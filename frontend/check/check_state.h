#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "frontend/check/footprints.h"
#include "frontend/check/symbols.h"
#include "frontend/emit/emit.h"
#include "frontend/syntax/input_limits.h"
#include "frontend/syntax/result.h"
#include "frontend/syntax/syntax.h"
#include "isa/dialect.h"

namespace heddle::frontend {

// A use of a label, which may come before the label, or before one that shadows it.
struct LabelUse {
  syntax::NameId name;
  isa::SourceRange range;
  // A branch instruction, or else a .branchtargets list and a position in it.
  uint32_t owner;
  uint32_t position = isa::kNoId;
};

// How much of something one module may ask for.
struct Allowance {
  uint64_t limit;
  std::string_view what;
  uint64_t spent = 0;
};

// What the checkers share.
struct CheckState {
  CheckState(syntax::Names& names, isa::Module& module, Emitter::Detail detail)
      : names(names), module(module), emit(module, detail), symbols(names) {}

  std::string_view text(const syntax::Node& node) const { return names[node.value]; }
  isa::Surroundings surroundings() { return {dialect, module, *function, emit.body()}; }

  Failure fail(isa::DiagnosticCode code, isa::SourceRange range, std::string message,
               std::string suggestion = {});
  // Adds a note to the last diagnostic.
  Failure note(isa::SourceRange range, std::string message);
  Failure report(const isa::Fault& fault, isa::SourceRange range);
  // `needs` is in the notation of Needs::parse.
  Result<> require(std::string_view needs, const syntax::Node& node, std::string_view feature);
  // Reports a reserved name. Reports a clash, and then keeps the earlier symbol.
  Result<> declare(const Symbol& symbol);
  // Fails in silence for a symbol whose declaration was reported.
  Result<Symbols::Found> lookUp(const syntax::Node& name);
  Failure undeclared(const syntax::Node& name);
  // Whether a directive that could not be read has this name in it, or the stem of its range.
  bool mayHaveLostDeclaration(std::string_view name) const;
  Result<> spend(Allowance& allowance, uint64_t amount, const syntax::Node& node);

  // Keeps `function` valid, though the module's list may move.
  uint32_t addFunction(isa::Function added, bool isDefinition);
  // Right after its body, drops the last function, a kernel. Next to nothing ever names one.
  void forgetKernel(syntax::NameId name);
  // Lists a forgotten kernel again, without its signature: no rule may depend on that.
  uint32_t functionId(const Symbol& symbol);

  syntax::Names& names;
  isa::Module& module;
  Emitter emit;
  Symbols symbols;
  isa::Dialect dialect;
  std::vector<isa::Diagnostic> diagnostics;
  std::vector<bool> isDefined;  // by function
  // By variable: where the module lists an .extern that it may yet define.
  std::unordered_map<uint32_t, size_t> externStatements;
  Footprints footprints;
  Allowance registers{limits::kModuleRegisters, "registers"};
  Allowance rangeNames{limits::kRangeNames, "names in ranges, apart from its functions' registers"};
  Allowance paddingBytes{limits::kPaddingBytes, "bytes of padding in initialisers"};

  // Inside a body.
  isa::Function* function = nullptr;
  bool lostParameters = false;
  std::vector<LabelUse> labelUses;
  // Functions that it declares. They outlive its scopes.
  std::vector<Symbol> prototypes;
};

// The value of a constant expression.
struct Constant {
  uint64_t bits = 0;
  isa::Notation notation = isa::Notation::Decimal;
  bool isUnsigned = false;
};

Result<Constant> evaluate(CheckState& state, const syntax::Node& expression);
// `what` names the value in a message.
Result<uint64_t> evaluateInteger(CheckState& state, const syntax::Node& expression,
                                 std::string_view what);

enum class Place : uint8_t { Module, Body, KernelParameter, FunctionParameter };

// The words before a declaration's names, as a variable without a name or dimensions.
Result<isa::Variable> checkQualifiers(CheckState& state, const syntax::Node& declaration,
                                      Place place);
Result<> checkDimensions(CheckState& state, const syntax::Node& declarator, Place place,
                         isa::Variable& variable);
Result<> checkInitializer(CheckState& state, const syntax::Node& initializer,
                          isa::Variable& variable);
void checkDeclaration(CheckState& state, const syntax::Node& declaration);
Symbol symbolFor(const isa::Variable& variable, syntax::NameId name, isa::VariableScope scope,
                 uint32_t id);
Result<isa::Linkage> checkLinkage(CheckState& state, const syntax::Node& word,
                                  isa::Linkage earlier);
bool isLinkage(std::string_view word);
Result<std::array<uint64_t, 2>> checkUnifiedId(CheckState& state, const syntax::Node& word);

// Fills in `header`. Gives the module's function, unless this header cannot stand for it.
Result<uint32_t> checkFunction(CheckState& state, const syntax::Node& node, isa::Function& header);
Result<> checkAlias(CheckState& state, const syntax::Node& node);
Result<uint32_t> checkCallPrototype(CheckState& state, const syntax::Node& node);
Result<uint32_t> checkCallTargets(CheckState& state, const syntax::Node& node);
Result<uint32_t> checkBranchTargets(CheckState& state, const syntax::Node& node);

enum class PragmaPlace : uint8_t { Module, Header, Body };
// Gives its strings.
std::vector<std::string> checkPragma(CheckState& state, const syntax::Node& pragma,
                                     PragmaPlace place);

}  // namespace heddle::frontend
