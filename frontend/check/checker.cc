#include "frontend/check/checker.h"

#include <fmt/core.h>

#include <algorithm>

namespace heddle::frontend {

using syntax::Kind;
using syntax::Node;
using StatementKind = isa::Statement::Kind;

Checker::Checker(syntax::Names& names, isa::SourceFile& source, isa::Module& module,
                 Emitter::Detail detail)
    : source_(source), state_(names, module, detail), directives_(state_), instructions_(state_) {
  // Until a valid .target is read, every instruction is allowed, so that a bad one gives one
  // message.
  state_.dialect.sm = isa::kAnyTarget;
  state_.dialect.suffix = 'a';
}

void Checker::check(const Node& statement) {
  directives_.checkOrder(statement);
  dispatch(statement);
  if (statement.kind != Kind::Comment) comments_.clear();
}

// Results are ignored here: a failure has already been reported, and checking goes on after it.
void Checker::dispatch(const Node& statement) {
  Emitter& emit = state_.emit;
  switch (statement.kind) {
    case Kind::Instruction:
      return (void)instructions_.check(statement);
    case Kind::Declaration:
      return checkDeclaration(state_, statement);
    case Kind::Version:
      return (void)directives_.checkVersion(statement);
    case Kind::Target:
      instructions_.forgetMnemonics();
      return (void)directives_.checkTarget(statement);
    case Kind::AddressSize:
      return (void)directives_.checkAddressSize(statement);
    case Kind::File:
      return (void)directives_.checkFile(statement);
    case Kind::Loc:
      return (void)directives_.checkLoc(statement);
    case Kind::LineMarker:
      return source_.addLineMarker(directives_.checkLineMarker(statement));
    case Kind::Pragma:
      return emit.addPragma(checkPragma(state_, statement,
                                        state_.function ? PragmaPlace::Body : PragmaPlace::Module));
    case Kind::Dwarf:
      return emit.addVerbatim(std::string(state_.text(statement)));
    case Kind::Comment:
      comments_.push_back(statement);
      return emit.addComment(state_.text(statement), statement.has(syntax::kTrailing));
    case Kind::Function:
      return beginFunction(statement);
    case Kind::FunctionEnd:
      return endBody();
    case Kind::Alias:
      return (void)checkAlias(state_, statement);
    case Kind::Section:
      return emit.beginSection(state_.text(statement));
    case Kind::SectionData:
      return (void)directives_.checkSectionData(statement);
    case Kind::SectionEnd:
      return emit.endSection();
    case Kind::OpenScope:
      emit.addStatement(StatementKind::OpenScope);
      return openScope();
    case Kind::CloseScope:
      emit.addStatement(StatementKind::CloseScope);
      closeScope();
      for (const Symbol& prototype : state_.prototypes) {
        if (!state_.symbols.find(prototype.name).symbol) state_.symbols.declare(prototype);
      }
      return;
    case Kind::Label:
      if (!state_.function) return directives_.checkSectionLabel(statement);
      if (statement.has(syntax::kBroken)) return declareLabel(statement, {}, Failure{});
      return declareLabel(statement, Symbol::Kind::Label, emit.addLabel(state_.text(statement)));
    case Kind::BranchTargets:
      return declareLabel(statement.firstChild(), Symbol::Kind::BranchTargets,
                          checkBranchTargets(state_, statement));
    case Kind::CallTargets:
      return declareLabel(statement.firstChild(), Symbol::Kind::CallTargets,
                          checkCallTargets(state_, statement));
    case Kind::CallPrototype:
      return declareLabel(statement.firstChild(), Symbol::Kind::Prototype,
                          checkCallPrototype(state_, statement));
    default:
      break;  // The other kinds are parts of statements.
  }
}

void Checker::finish() {
  directives_.finish({static_cast<uint32_t>(source_.text().size()), 0});
  state_.footprints.finish(state_);
}

void Checker::declareLabel(const Node& name, Symbol::Kind kind, Result<uint32_t> id) {
  (void)state_.declare({.kind = id ? kind : Symbol::Kind::Broken,
                        .id = id ? *id : 0,
                        .name = static_cast<syntax::NameId>(name.value),
                        .range = name.range});
}

void Checker::beginFunction(const Node& node) {
  if (!comments_.empty()) attachComments(node);
  const size_t known = state_.module.functions.size();
  isa::Function header;
  Result<uint32_t> id = checkFunction(state_, node, header);
  if (!node.has(syntax::kHasBody)) return;
  header_ = std::move(header);
  functionId_ = id ? *id : isa::kNoId;
  functionName_ = childrenOf(node).find(Kind::Name)->value;
  isFirstMention_ = functionId_ == known;
  state_.lostParameters = node.has(syntax::kBroken);
  beginBody(id ? state_.module.functions[*id] : header_);
}

// The reader puts the comments from inside a statement before it. This ties those from a parameter
// list back to their parameters, so that `heddle fmt` keeps them together.
void Checker::attachComments(const Node& function) {
  const Node* list = childrenOf(function).find(Kind::Parameters);
  if (!list || state_.dialect.declaresKernelParametersInBody()) return;
  std::vector<isa::SourceRange> parameters;
  for (const Node& parameter : childrenOf(*list)) parameters.push_back(parameter.range);
  size_t age = comments_.size();
  for (const Node& comment : comments_) {
    --age;
    const uint32_t at = comment.range.offset;
    if (at < list->range.offset || at >= list->range.end()) continue;
    const size_t begun = std::ranges::lower_bound(parameters, at, {}, &isa::SourceRange::offset) -
                         parameters.begin();
    const bool trails =
        begun > 0 && (comment.has(syntax::kFollows) || at < parameters[begun - 1].end());
    state_.emit.attachComment(age, begun - (trails ? 1 : 0), trails);
  }
}

void Checker::beginBody(isa::Function& function) {
  state_.function = &function;
  state_.emit.beginBody(function);
  openScope();
  for (const isa::VariableScope scope : {isa::VariableScope::Return, isa::VariableScope::Param}) {
    const auto& variables =
        scope == isa::VariableScope::Return ? function.returns : function.params;
    for (size_t i = 0; i < variables.size(); ++i) {
      if (variables[i].name == "_") continue;
      (void)state_.declare(symbolFor(variables[i], state_.names.add(variables[i].name), scope, i));
    }
  }
}

void Checker::endBody() {
  closeScope();
  isa::Body body = state_.emit.endBody();
  isa::Function* function = std::exchange(state_.function, nullptr);
  state_.lostParameters = false;
  state_.footprints.endBody(*function, functionId_, functionName_);
  for (const Symbol& prototype : std::exchange(state_.prototypes, {}))
    state_.symbols.declare(prototype);
  if (isResumed_) {
    resumedBody_ = std::move(body);
  } else if (state_.emit.buildsEverything()) {
    function->setBody(std::move(body));
  } else if (function->isKernel && isFirstMention_ && function == &state_.module.functions.back() &&
             !state_.dialect.allowsPrototypeAfterDefinition()) {
    // No later declaration can be compared with this kernel's, so its parameters are not needed.
    state_.forgetKernel(functionName_);
  }
}

void Checker::openScope() {
  state_.symbols.openScope();
  firstLabelUses_.push_back(state_.labelUses.size());
}

// Resolves the uses of this scope's labels, and leaves the other uses to the enclosing scope.
void Checker::closeScope() {
  std::vector<LabelUse>& uses = state_.labelUses;
  const bool isOutermost = firstLabelUses_.size() == 1;
  size_t kept = firstLabelUses_.back();
  for (const LabelUse& use : std::span(uses).subspan(kept)) {
    const Symbol* symbol = state_.symbols.find(use.name).symbol;
    if (!isOutermost && (!symbol || symbol->depth != state_.symbols.depth())) {
      uses[kept++] = use;
    } else if (!symbol) {
      state_.fail(isa::DiagnosticCode::NoLabel, use.range,
                  fmt::format("there is no label '{}' in this scope or one around it",
                              state_.names[use.name]),
                  state_.symbols.nearestName(use.name, true));
    } else if (symbol->kind == Symbol::Kind::Label && use.position == isa::kNoId) {
      state_.emit.resolveBranch(use.owner, symbol->id);
    } else if (symbol->kind == Symbol::Kind::Label) {
      state_.emit.body().branchTargets[use.owner].targets[use.position] = symbol->id;
    } else if (symbol->kind != Symbol::Kind::Broken) {
      state_.fail(isa::DiagnosticCode::NoLabel, use.range,
                  fmt::format("'{}' is not a label", state_.names[use.name]));
      state_.note(symbol->range, "declared here");
    }
  }
  uses.resize(kept);
  firstLabelUses_.pop_back();
  state_.symbols.closeScope();
}

// A body has to be read at once if it can declare something that is seen from outside it.
bool Checker::canDeferBody() const {
  const isa::Dialect& dialect = state_.dialect;
  const bool declaresOutside = dialect.declaresKernelParametersInBody() ||
                               dialect.allowsFileInFunction() ||
                               dialect.allowsCallByPrototypeName();
  return state_.function != nullptr && functionId_ != isa::kNoId && !declaresOutside;
}

Checker::DeferredBody Checker::deferBody() {
  endBody();
  return DeferredBody{functionId_, state_.dialect, state_.symbols.size()};
}

void Checker::resumeBody(const DeferredBody& deferred) {
  if (deferred.dialect != state_.dialect) instructions_.forgetMnemonics();
  isResumed_ = true;
  state_.dialect = deferred.dialect;
  state_.symbols.hideModuleSymbolsFrom(deferred.visibleSymbols);
  beginBody(state_.module.functions[deferred.function]);
}

}  // namespace heddle::frontend
