#pragma once

#include <vector>

#include "frontend/check/directive.h"
#include "frontend/check/instruction.h"

namespace heddle::frontend {

// The check stage. It takes a module's statements in order, resolves their names, applies PTX's
// rules, and passes what it accepts to the Emitter.
class Checker {
 public:
  // All that is needed to check a function's body later.
  struct DeferredBody {
    uint32_t function = 0;
    isa::Dialect dialect;
    size_t visibleSymbols = 0;
  };

  Checker(syntax::Names& names, isa::SourceFile& source, isa::Module& module,
          Emitter::Detail detail);

  void check(const syntax::Node& statement);
  void finish();
  // The read stage adds its diagnostics to this list too.
  std::vector<isa::Diagnostic>& diagnostics() { return state_.diagnostics; }

  // Right after a function's header, these let the caller skip its body and check it on first need.
  bool canDeferBody() const;
  DeferredBody deferBody();
  // Reopens a skipped body. Pass its statements to check(), and then call takeBody().
  void resumeBody(const DeferredBody& deferred);
  isa::Body takeBody() { return std::move(resumedBody_); }

 private:
  void dispatch(const syntax::Node& statement);
  void beginFunction(const syntax::Node& node);
  void attachComments(const syntax::Node& function);
  void beginBody(isa::Function& function);
  void endBody();
  void openScope();
  void closeScope();
  void declareLabel(const syntax::Node& name, Symbol::Kind kind, Result<uint32_t> id);

  isa::SourceFile& source_;
  CheckState state_;
  DirectiveChecker directives_;
  InstructionChecker instructions_;

  // The current function's header. If it was refused, the body is still checked against this copy.
  isa::Function header_;
  uint32_t functionId_ = isa::kNoId;
  syntax::NameId functionName_ = 0;
  bool isFirstMention_ = false;
  // The comments that stand directly before the next statement.
  std::vector<syntax::Node> comments_;
  // For each open scope, where its uses begin in labelUses.
  std::vector<size_t> firstLabelUses_;
  bool isResumed_ = false;
  isa::Body resumedBody_;
};

}  // namespace heddle::frontend
