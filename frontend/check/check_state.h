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

// A use of a label. It is resolved when its scope closes, since the label may be defined later.
struct LabelUse {
  syntax::NameId name;
  isa::SourceRange range;
  // The index of the branch instruction or, if there is a `position`, of a .branchtargets list.
  uint32_t owner;
  uint32_t position = isa::kNoId;
};

// One of the limits on a whole module, and how much of it has been used.
struct Allowance {
  uint64_t limit;
  std::string_view what;
  uint64_t spent = 0;
};

// What all parts of the check stage share: the symbols in scope, the dialect, the diagnostics so
// far and the IR being built.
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
  // Adds a symbol to the innermost scope. Fails if its name is reserved or already taken there.
  Result<> declare(const Symbol& symbol);
  // Reports an undeclared name. If the declaration had a mistake, fails without a second message.
  Result<Symbols::Found> lookUp(const syntax::Node& name);
  Failure undeclared(const syntax::Node& name);
  // Whether a recent line with a syntax error seems to declare this name (or `%r<8>`, for %r3). Its
  // uses are then not reported as undeclared.
  bool mayHaveLostDeclaration(std::string_view name) const;
  Result<> spend(Allowance& allowance, uint64_t amount, const syntax::Node& node);

  // Appends a function to the module and gives its id. `function` stays valid if the list moves.
  uint32_t addFunction(isa::Function added, bool isDefinition);
  // Drops the kernel whose body has just ended, to save memory when no IR is wanted. Its symbol
  // stays, without an id. Later code seldom names a kernel.
  void forgetKernel(syntax::NameId name);
  // Gives a function's id. A forgotten kernel is listed again without its parameters, so no rule
  // may depend on those.
  uint32_t functionId(const Symbol& symbol);

  syntax::Names& names;
  isa::Module& module;
  Emitter emit;
  Symbols symbols;
  isa::Dialect dialect;
  std::vector<isa::Diagnostic> diagnostics;
  std::vector<bool> isDefined;  // Indexed by a function's id.
  // For each .extern variable, the index of its statement, which changes kind if a definition
  // follows.
  std::unordered_map<uint32_t, size_t> externStatements;
  Footprints footprints;
  Allowance registers{limits::kModuleRegisters, "registers"};
  Allowance rangeNames{limits::kRangeNames, "names in ranges, apart from its functions' registers"};
  Allowance paddingBytes{limits::kPaddingBytes, "bytes of padding in initialisers"};

  // The function whose body is being checked, or null. The members below belong to that body.
  isa::Function* function = nullptr;
  // Its header had a syntax error, so an undeclared name may be one of its parameters.
  bool lostParameters = false;
  std::vector<LabelUse> labelUses;
  // The functions that it declares, which stay visible after their scope has closed.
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

// Checks the words before a declaration's names, such as `.global .align 4 .u32`, and gives a
// variable that still lacks its name and dimensions.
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

// Checks a function's header into `header`, and gives the function's id. Fails if the header is
// wrong or disagrees with an earlier declaration.
Result<uint32_t> checkFunction(CheckState& state, const syntax::Node& node, isa::Function& header);
Result<> checkAlias(CheckState& state, const syntax::Node& node);
Result<uint32_t> checkCallPrototype(CheckState& state, const syntax::Node& node);
Result<uint32_t> checkCallTargets(CheckState& state, const syntax::Node& node);
Result<uint32_t> checkBranchTargets(CheckState& state, const syntax::Node& node);

enum class PragmaPlace : uint8_t { Module, Header, Body };
// Checks a .pragma, and gives its strings.
std::vector<std::string> checkPragma(CheckState& state, const syntax::Node& pragma,
                                     PragmaPlace place);

}  // namespace heddle::frontend
