#pragma once

#include <optional>
#include <vector>

#include "frontend/read/reader_state.h"

namespace heddle::frontend {

// The read stage. It turns tokens into syntax records, a statement at a time. After a mistake it
// keeps the names that were declared and resumes at the next statement. It closes every function,
// scope and section, even if the text does not.
class StatementReader {
 public:
  StatementReader(Cursor& cursor, syntax::Module& out, std::vector<isa::Diagnostic>& diagnostics)
      : state_(cursor, out, diagnostics) {}

  // Appends the next statement, if it can be read, and its comments. False at the end.
  bool readNext();

  // Whether a function's body or a section is open.
  bool isInside() const { return !openBraces_.empty(); }
  // Skips a body or section that has just opened, and gives its text with the closing brace. Gives
  // nothing if it is never closed.
  std::optional<isa::SourceRange> skipToEnd();
  // Call this first if the cursor is over a body that skipToEnd() gave.
  void startInsideFunction() { openBraces_.push_back(state_.here()); }

 private:
  using Kind = syntax::Kind;

  Result<> readStatement();
  Result<> readSectionStatement();
  // Reads a statement that ends with its line, and has no ';'.
  Result<> readLine(Result<> (*read)(ReaderState&));
  Result<> readDirective();
  Result<> readDeclarationOrFunction();
  Result<> readFunction(size_t function);
  Result<> readLabelled();
  Result<> readSection();
  Done closeBrace();
  Result<> openScope();
  Done closeMissingBraces(isa::SourceRange before);

  void keepNames(size_t statement);
  void skipStatement(uint32_t start);
  bool followsItsSubject(isa::SourceRange comment) const;
  void takeComments(uint32_t before, size_t at, bool mayTrail);

  ReaderState state_;
  std::vector<isa::SourceRange> openBraces_;
  bool inSection_ = false;
  // The failed statement ends with its line, not with a ';'.
  bool endsWithLine_ = false;
  // An instruction outside any function has been reported since the last function began.
  bool hasStrayed_ = false;
  uint32_t lastEnd_ = 0;
};

}  // namespace heddle::frontend
