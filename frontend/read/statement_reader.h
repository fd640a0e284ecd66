#pragma once

#include <optional>
#include <vector>

#include "frontend/read/reader_state.h"

namespace heddle::frontend {

// Turns tokens into syntax records, a statement at a time. After a mistake it hands on what it has
// and resumes at the next statement. Every function, scope and section that it opens, it closes.
class StatementReader {
 public:
  StatementReader(Cursor& cursor, syntax::Module& out, std::vector<isa::Diagnostic>& diagnostics)
      : state_(cursor, out, diagnostics) {}

  // Appends the next statement, if it can be read, and its comments. False at the end.
  bool readNext();

  // Whether the last statement opened a function's body or a section.
  bool isInside() const { return !openBraces_.empty(); }
  // Steps over the rest of that, and gives its text with the closing brace; empty if there is none.
  std::optional<isa::SourceRange> skipToEnd();
  // For a cursor over such a text.
  void startInsideFunction() { openBraces_.push_back(state_.here()); }

 private:
  using Kind = syntax::Kind;

  Result<> readStatement();
  Result<> readSectionStatement();
  // For a statement that ends with its line.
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
  // Since the last function began, statements have turned up outside it.
  bool hasStrayed_ = false;
  uint32_t lastEnd_ = 0;
};

}  // namespace heddle::frontend
