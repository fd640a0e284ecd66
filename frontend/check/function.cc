// Function headers, aliases, prototypes and the lists of an indirect branch or call.

#include <fmt/core.h>

#include <algorithm>

#include "frontend/check/check_state.h"
#include "isa/text.h"

namespace heddle::frontend {
namespace {

using isa::DiagnosticCode;
using isa::FunctionDirectives;
using isa::Linkage;
using isa::Variable;
using syntax::Kind;
using syntax::Node;

// A directive of a function's header, such as .maxntid. Exactly one of the three member pointers is
// set, and says where its value is stored.
struct DirectiveRule {
  std::string_view word;
  bool onKernels;
  std::string_view needs;
  std::vector<uint32_t> FunctionDirectives::* extent = nullptr;
  std::optional<uint32_t> FunctionDirectives::* number = nullptr;
  bool FunctionDirectives::* flag = nullptr;
};

// PTX ISA, "Performance-Tuning Directives" and "Cluster Dimension Directives"
constexpr DirectiveRule kDirectives[] = {
    {".maxntid", true, "1.3", &FunctionDirectives::maxntid},
    {".reqntid", true, "2.1", &FunctionDirectives::reqntid},
    {".reqnctapercluster", true, "7.8 sm90", &FunctionDirectives::reqnctapercluster},
    {".maxnreg", true, "1.3", nullptr, &FunctionDirectives::maxnreg},
    {".minnctapersm", true, "2.0", nullptr, &FunctionDirectives::minnctapersm},
    {".maxnctapersm", true, "1.3 before2.1", nullptr, &FunctionDirectives::maxnctapersm},
    {".maxclusterrank", true, "7.8 sm90", nullptr, &FunctionDirectives::maxclusterrank},
    {".abi_preserve", false, "9.0 sm80", nullptr, &FunctionDirectives::abiPreserve},
    {".abi_preserve_control", false, "9.0 sm80", nullptr, &FunctionDirectives::abiPreserveControl},
    {".explicitcluster", true, "7.8 sm90", nullptr, nullptr, &FunctionDirectives::explicitCluster},
    {".blocksareclusters", true, "9.0 sm90", nullptr, nullptr,
     &FunctionDirectives::blocksAreClusters},
    {".noreturn", false, "6.4 sm30", nullptr, nullptr, &FunctionDirectives::noReturn},
};

Failure invalidDirective(CheckState& state, const Node& node, std::string message) {
  return state.fail(DiagnosticCode::InvalidDirective, node.range, std::move(message));
}

Failure unknownWord(CheckState& state, const Node& word) {
  isa::NearMiss near(state.text(word));
  for (const DirectiveRule& rule : kDirectives) near.consider(rule.word);
  for (const char* other : {".entry", ".func", ".visible", ".extern", ".weak"})
    near.consider(other);
  return state.fail(DiagnosticCode::InvalidDirective,
                    {word.range.offset, static_cast<uint32_t>(state.text(word).size())},
                    fmt::format("'{}' is not a directive that can stand here", state.text(word)),
                    near.best());
}

Result<> checkDirective(CheckState& state, const Node& word, bool isKernel,
                        FunctionDirectives& directives) {
  const auto* rule = std::ranges::find(kDirectives, state.text(word), &DirectiveRule::word);
  if (rule == std::end(kDirectives)) return unknownWord(state, word);
  if (rule->onKernels != isKernel) {
    return invalidDirective(
        state, word,
        fmt::format("'{}' applies only to {}", rule->word, isKernel ? "a .func" : "an .entry"));
  }
  TRY(state.require(rule->needs, word, fmt::format("'{}'", rule->word)));

  std::vector<uint32_t> numbers;
  for (const Node& number : childrenOf(word)) {
    if (number.value > UINT32_MAX || (number.value == 0 && rule->onKernels &&
                                      rule->word.find("cluster") == std::string_view::npos)) {
      return invalidDirective(state, number, "this has to be a positive 32-bit number");
    }
    numbers.push_back(number.value);
  }
  const size_t most = rule->extent ? 3 : rule->number ? 1 : 0;
  if (numbers.size() > most || (numbers.empty() && most > 0)) {
    return invalidDirective(
        state, word,
        fmt::format("'{}' takes {}", rule->word,
                    most == 3 ? "one to three numbers" : isa::counted(most, "number")));
  }
  if (rule->extent) directives.*rule->extent = numbers;
  if (rule->number) directives.*rule->number = numbers[0];
  if (rule->flag) directives.*rule->flag = true;
  return Done{};
}

Result<> checkDirectivesAgree(CheckState& state, const Node& name,
                              const isa::Signature& signature) {
  const FunctionDirectives& directives = signature.directives;
  const char* conflict = nullptr;
  if (!directives.maxntid.empty() && !directives.reqntid.empty()) {
    conflict = "cannot have both .maxntid and .reqntid";
  } else if (directives.maxclusterrank && !directives.reqnctapercluster.empty()) {
    conflict = "cannot have both .maxclusterrank and .reqnctapercluster";
  } else if (directives.blocksAreClusters &&
             (directives.reqntid.empty() || directives.reqnctapercluster.empty())) {
    conflict = "needs .reqntid and .reqnctapercluster to have .blocksareclusters";
  } else if (signature.returns.size() > 1 && signature.returns[0].space == isa::StateSpace::Param &&
             !state.dialect.allowsSeveralParamResults()) {
    conflict = "has several results, so they have to be in .reg";
  } else if (directives.noReturn && !signature.returns.empty()) {
    conflict = "returns a value, so it cannot be .noreturn";
  }
  if (!conflict) return Done{};
  return invalidDirective(state, name, fmt::format("'{}' {}", signature.name, conflict));
}

Result<> checkParameter(CheckState& state, const Node& declaration, Place place, bool isLast,
                        Variable& variable) {
  const Node& declarator = *childrenOf(declaration).find(Kind::Declarator);
  TRY_ASSIGN(variable, checkQualifiers(state, declaration, place));
  if (declarator.range.length == 0 && !state.dialect.allowsUnnamedParameter()) {
    return state.fail(DiagnosticCode::SyntaxError, declarator.range,
                      "a parameter needs a name, or '_'");
  }
  TRY(checkDimensions(state, declarator, place, variable));
  for (const Kind kind : {Kind::Count, Kind::Initializer}) {
    if (const Node* extra = childrenOf(declarator).find(kind)) {
      return state.fail(DiagnosticCode::InvalidDeclaration, extra->range,
                        "a parameter is one name, without an initialiser");
    }
  }
  if (variable.size != 0) return Done{};
  if (!isLast) {
    return state.fail(DiagnosticCode::InvalidArray, declarator.range,
                      "only a function's last parameter can be an open array");
  }
  return state.require("6.0 sm30", declarator, "a parameter without a size");
}

// A parameter with a mistake is kept without a type, so that its uses are not reported.
Result<> checkParameters(CheckState& state, const Node& list, bool isKernel,
                         std::vector<Variable>& variables) {
  const Place place = isKernel ? Place::KernelParameter : Place::FunctionParameter;
  bool valid = true;
  for (const Node& declaration : childrenOf(list)) {
    const bool isLast =
        list.kind == Kind::Parameters && &declaration.nextSibling() == &list.nextSibling();
    Variable& variable = variables.emplace_back();
    if (checkParameter(state, declaration, place, isLast, variable)) continue;
    const Node& declarator = *childrenOf(declaration).find(Kind::Declarator);
    variable = {.name = std::string(state.text(declarator)), .range = declarator.range};
    valid = false;
  }
  if (!valid) return Failure{};
  return Done{};
}

Result<> checkKernelParameterSize(CheckState& state, const Node& list,
                                  const std::vector<Variable>& params) {
  uint64_t size = 0;
  for (const Variable& param : params) {
    if (kindOf(param.type) == isa::TypeKind::Opaque) continue;
    const uint64_t start = (size + param.alignment - 1) / param.alignment * param.alignment;
    size = std::min<uint64_t>(start, INT64_MAX - param.size) + param.size;
  }
  const bool isLarge = state.dialect.version >= isa::PtxVersion{8, 1} && state.dialect.sm >= 70;
  const uint64_t most = isLarge ? 32764 : 4352;
  if (size <= most) return Done{};
  return state.fail(DiagnosticCode::InvalidDeclaration, list.range,
                    fmt::format("these parameters take {} bytes, and the limit is {}", size, most));
}

// Checks the results, parameters and directives of a function or a .callprototype.
Result<> checkSignature(CheckState& state, const Node& node, bool isKernel,
                        isa::Signature& signature) {
  const Node& name = *childrenOf(node).find(Kind::Name);
  signature.name = state.text(name);
  bool valid = !node.has(syntax::kBroken);
  for (const Node& child : childrenOf(node)) {
    if (child.kind == Kind::Results) {
      valid = checkParameters(state, child, false, signature.returns) && valid;
      if (isKernel) invalidDirective(state, child, "a kernel returns nothing");
    } else if (child.kind == Kind::Parameters) {
      valid = checkParameters(state, child, isKernel, signature.params) && valid;
      if (isKernel) (void)checkKernelParameterSize(state, child, signature.params);
    } else if (child.kind == Kind::Pragma) {
      if (!isKernel && node.has(syntax::kHasBody) && !state.dialect.allowsPragmaInFuncHeader()) {
        invalidDirective(state, child, "a .func has its pragmas in its body");
      }
      std::ranges::move(checkPragma(state, child, PragmaPlace::Header),
                        std::back_inserter(signature.directives.pragmas));
    } else if (child.kind == Kind::Word && &child > &name) {
      (void)checkDirective(state, child, isKernel, signature.directives);
    }
  }
  (void)checkDirectivesAgree(state, name, signature);
  if (!valid) return Failure{};
  return Done{};
}

Result<> checkLeadingWords(CheckState& state, const Node& node, isa::Function& header) {
  bool hasKind = false;
  for (const Node& word : childrenOf(node)) {
    if (word.kind != Kind::Word) break;
    const std::string_view text = state.text(word);
    if (!hasKind && (text == ".entry" || text == ".func")) {
      hasKind = true;
    } else if (!hasKind && isLinkage(text) && text != ".common") {
      TRY_ASSIGN(header.linkage, checkLinkage(state, word, header.linkage));
    } else if (hasKind && !header.isKernel && text == ".attribute" && word.size > 1 &&
               word.firstChild().kind == Kind::Word) {
      TRY_ASSIGN(header.unifiedId, checkUnifiedId(state, word.firstChild()));
    } else {
      return unknownWord(state, word);
    }
  }
  if (!hasKind)
    return invalidDirective(state, node.firstChild(), "a function needs .entry or .func");
  if (header.linkage == Linkage::Extern && node.has(syntax::kHasBody)) {
    return invalidDirective(state, node.firstChild(), "an .extern function cannot have a body");
  }
  return Done{};
}

Failure mismatch(CheckState& state, isa::SourceRange range, const isa::Function& other,
                 std::string message) {
  state.fail(DiagnosticCode::PrototypeMismatch, range, std::move(message));
  return state.note(other.range, fmt::format("'{}' is declared here", other.name));
}

Result<> checkRedeclaration(CheckState& state, const isa::Function& header, bool hasBody,
                            uint32_t id) {
  const isa::Function& earlier = state.module.functions[id];
  if ((hasBody || !state.dialect.allowsPrototypeAfterDefinition()) && state.isDefined[id]) {
    state.fail(DiagnosticCode::DuplicateDeclaration, header.range,
               fmt::format("'{}' is already defined", header.name));
    return state.note(earlier.range, "first defined here");
  }
  const bool inheritsLinkage =
      header.linkage == Linkage::Internal && earlier.linkage != Linkage::Extern;
  std::optional<std::string> difference = differenceBetween(header, earlier);
  if (header.isKernel != earlier.isKernel) {
    difference = header.isKernel ? ".entry, not .func" : ".func, not .entry";
  } else if (header.directives.noReturn != earlier.directives.noReturn) {
    difference = header.directives.noReturn ? ".noreturn" : "no .noreturn";
  } else if (header.linkage != earlier.linkage && !inheritsLinkage &&
             !state.dialect.allowsLinkageToDiffer()) {
    difference = "another linkage";
  }
  if (!difference) return Done{};
  return mismatch(state, header.range, earlier,
                  fmt::format("'{}' differs from its earlier declaration: it has {}", header.name,
                              *difference));
}

// A function without an id is a kernel that CheckState::forgetKernel has dropped.
bool namesKernel(const CheckState& state, const Symbol& symbol) {
  return symbol.kind == Symbol::Kind::Function &&
         (symbol.id == isa::kNoId || state.module.functions[symbol.id].isKernel);
}

Result<uint32_t> lookUpDeviceFunction(CheckState& state, const Node& name) {
  TRY_ASSIGN(const Symbols::Found found, state.lookUp(name));
  const Symbol& symbol = *found.symbol;
  if (symbol.kind == Symbol::Kind::Function && !namesKernel(state, symbol)) return symbol.id;
  state.fail(DiagnosticCode::NoPrototype, name.range,
             fmt::format("'{}' is not a .func", state.text(name)));
  return state.note(symbol.range, "declared here");
}

Result<> checkSameSignature(CheckState& state, const Node& name, const isa::Function& named,
                            const isa::Function& other) {
  const std::optional<std::string> difference = differenceBetween(named, other);
  if (!difference) return Done{};
  return mismatch(
      state, name.range, other,
      fmt::format("'{}' differs from '{}': it has {}", named.name, other.name, *difference));
}

Result<> checkAliasChain(CheckState& state, const Node& name, uint32_t alias, uint32_t target) {
  for (size_t depth = 0; target != isa::kNoId; target = state.module.functions[target].aliasOf) {
    if (target == alias) return invalidDirective(state, name, "these aliases stand for each other");
    if (++depth > limits::kAliasDepth) {
      return state.fail(
          DiagnosticCode::NotSupported, name.range,
          fmt::format("a chain of aliases has at most {} links", limits::kAliasDepth));
    }
  }
  return Done{};
}

}  // namespace

Result<uint32_t> checkFunction(CheckState& state, const Node& node, isa::Function& header) {
  const Node& name = *childrenOf(node).find(Kind::Name);
  for (const Node& word : childrenOf(node)) {
    if (word.kind == Kind::Word && state.text(word) == ".entry") header.isKernel = true;
  }
  header.range = name.range;
  const bool hasLeadingWords = static_cast<bool>(checkLeadingWords(state, node, header));
  Symbol symbol{.name = static_cast<syntax::NameId>(name.value), .range = name.range};
  // Without a valid .entry or .func, the rules for its parameters are unknown, so their mistakes
  // are dropped.
  const size_t reported = state.diagnostics.size();
  const bool valid = checkSignature(state, node, header.isKernel, header) && hasLeadingWords;
  if (!hasLeadingWords) state.diagnostics.resize(reported);
  state.emit.numberParameters(header);
  if (!valid) {
    state.symbols.declare(symbol);
    return Failure{};
  }

  std::vector<isa::Function>& functions = state.module.functions;
  const bool hasBody = node.has(syntax::kHasBody);
  const Symbol* earlier = state.symbols.find(symbol.name).symbol;
  if (earlier && earlier->kind == Symbol::Kind::Broken) return Failure{};
  if (earlier && earlier->kind == Symbol::Kind::Function) {
    symbol.id = state.functionId(*earlier);
    TRY(checkRedeclaration(state, header, hasBody, symbol.id));
    if (header.linkage == Linkage::Internal && !state.dialect.allowsLinkageToDiffer())
      header.linkage = functions[symbol.id].linkage;
    if (hasBody) {
      functions[symbol.id] = header;
      state.isDefined[symbol.id] = true;
    }
  } else {
    symbol.kind = Symbol::Kind::Function;
    symbol.id = functions.size();
    TRY(state.declare(symbol));
    state.addFunction(header, hasBody);
    if (state.function) state.prototypes.push_back(symbol);
  }
  using StatementKind = isa::Statement::Kind;
  state.emit.addStatement(hasBody ? StatementKind::Function : StatementKind::FunctionPrototype,
                          symbol.id);
  return symbol.id;
}

Result<> checkAlias(CheckState& state, const Node& node) {
  TRY(state.require("6.3 sm30", node, "'.alias'"));
  const Node& aliasName = node.firstChild();
  const Node& targetName = aliasName.nextSibling();
  TRY_ASSIGN(const uint32_t aliasId, lookUpDeviceFunction(state, aliasName));
  TRY_ASSIGN(const uint32_t targetId, lookUpDeviceFunction(state, targetName));
  isa::Function& alias = state.module.functions[aliasId];
  const isa::Function& target = state.module.functions[targetId];
  if (state.isDefined[aliasId] || aliasId == targetId) {
    return invalidDirective(state, aliasName,
                            "an alias is a function with no definition of its own");
  }
  TRY(checkAliasChain(state, targetName, aliasId, targetId));
  if (target.linkage == Linkage::Weak || target.linkage == Linkage::Extern) {
    return invalidDirective(state, targetName,
                            "an alias cannot stand for a .weak or .extern function");
  }
  TRY(checkSameSignature(state, aliasName, alias, target));
  state.isDefined[aliasId] = true;
  alias.aliasOf = targetId;
  state.emit.addStatement(isa::Statement::Kind::Alias, aliasId);
  return Done{};
}

Result<uint32_t> checkCallPrototype(CheckState& state, const Node& node) {
  TRY(state.require("2.1 sm20", node.firstChild(), "'.callprototype'"));
  isa::Signature prototype;
  TRY(checkSignature(state, node, false, prototype));
  return state.emit.addPrototype(std::move(prototype));
}

Result<uint32_t> checkCallTargets(CheckState& state, const Node& node) {
  TRY(state.require("2.1 sm20", node.firstChild(), "'.calltargets'"));
  isa::TargetList list{.name = std::string(state.text(node.firstChild()))};
  const std::vector<isa::Function>& functions = state.module.functions;
  std::optional<uint32_t> first;
  for (const Node& name : childrenOf(node).withoutFirst()) {
    if (name.size > 1) return invalidDirective(state, name, "expected a function's name alone");
    // ptxas takes a kernel here, though no call can reach it.
    if (const Symbol* symbol = state.symbols.find(name.value).symbol;
        symbol && namesKernel(state, *symbol)) {
      list.targets.push_back(state.functionId(*symbol));
      continue;
    }
    TRY_ASSIGN(const uint32_t id, lookUpDeviceFunction(state, name));
    list.targets.push_back(id);
    state.footprints.noteFunction(id);
    if (!first) first = id;
    TRY(checkSameSignature(state, name, functions[id], functions[*first]));
  }
  return state.emit.addCallTargets(std::move(list));
}

Result<uint32_t> checkBranchTargets(CheckState& state, const Node& node) {
  TRY(state.require("2.1 sm20", node.firstChild(), "'.branchtargets'"));
  const uint32_t id = state.emit.body().branchTargets.size();
  std::vector<LabelUse> uses;
  const auto use = [&](syntax::NameId label, const Node& at) {
    uses.push_back({label, at.range, id, static_cast<uint32_t>(uses.size())});
  };
  for (const Node& name : childrenOf(node).withoutFirst()) {
    if (name.size == 1) {
      use(name.value, name);
      continue;
    }
    const Node& count = name.firstChild();
    if (name.size > 2 || count.kind != Kind::Count || count.value == 0) {
      return invalidDirective(state, name, "expected a label, or a range of labels such as L<4>");
    }
    TRY(state.spend(state.rangeNames, count.value, count));
    for (uint64_t i = 0; i < count.value; ++i) {
      use(state.names.add(fmt::format("{}{}", state.text(name), i)), name);
    }
  }
  state.labelUses.insert(state.labelUses.end(), uses.begin(), uses.end());
  return state.emit.addBranchTargets(
      {std::string(state.text(node.firstChild())), std::vector<uint32_t>(uses.size())});
}

}  // namespace heddle::frontend
