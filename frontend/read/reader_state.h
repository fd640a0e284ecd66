#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "frontend/read/cursor.h"
#include "frontend/syntax/result.h"
#include "frontend/syntax/syntax.h"
#include "isa/diagnostic.h"

namespace heddle::frontend {

// What the readers share: where they are, what they have built, and what went wrong. A reader
// appends its tree to `nodes`; after a failure, whoever recovers cuts off what is left unfinished.
class ReaderState {
 public:
  using Kind = syntax::Kind;

  ReaderState(Cursor& cursor, syntax::Module& out, std::vector<isa::Diagnostic>& diagnostics)
      : cursor(cursor), names(out.names), nodes(out.nodes), diagnostics_(diagnostics) {}

  Tok kind() const { return cursor.token().kind; }
  bool at(Tok wanted) const { return kind() == wanted; }
  isa::SourceRange here() const { return cursor.token().range; }
  std::string_view spelling() const { return cursor.spelling(here()); }
  bool atWord(std::string_view word) const { return spelling() == word; }

  bool accept(Tok wanted) {
    if (!at(wanted)) return false;
    cursor.advance();
    return true;
  }
  // `what` completes "expected ...".
  Result<> expect(Tok wanted, std::string_view what) {
    if (accept(wanted)) return Done{};
    return expected(what);
  }
  // A ';' that is missing at the end of a line is reported, but the statement is kept.
  Result<> expectSemicolon(std::string_view what) {
    return accept(Tok::Semicolon) ? Done{} : missingSemicolon(what);
  }
  Failure expected(std::string_view what);
  Failure fail(isa::SourceRange range, std::string message,
               isa::DiagnosticCode code = isa::DiagnosticCode::SyntaxError);
  isa::Diagnostic& lastDiagnostic() { return diagnostics_.back(); }

  // Starts a node at the current token, and gives its index.
  size_t open(Kind kind, uint64_t value = 0) {
    nodes.push_back({.kind = kind, .range = here(), .value = value});
    return nodes.size() - 1;
  }
  // Ends the node at `index` with the last token taken. All nodes added since are below it.
  Done close(size_t index) {
    syntax::Node& node = nodes[index];
    node.size = nodes.size() - index;
    node.range.length = std::max(cursor.previousEnd(), node.range.offset) - node.range.offset;
    return {};
  }
  // Starts a node whose first child is the tree at `index`.
  void wrap(size_t index, Kind kind, syntax::Operator op = {}, uint64_t value = 0) {
    nodes.insert(nodes.begin() + index,
                 {.kind = kind, .op = op, .range = nodes[index].range, .value = value});
  }
  // Takes the current token as a node that holds its spelling.
  Done takeName(Kind kind) {
    open(kind, names.borrow(spelling()));
    cursor.advance();
    return {};
  }
  Result<> readName(std::string_view what, Kind kind = Kind::Name) {
    if (!at(Tok::Name)) return expected(what);
    return takeName(kind);
  }
  Result<> readString(std::string_view what);
  Result<> readNumber();
  Result<> readInteger(std::string_view what);

  // item (',' item)*
  template <typename ReadItem>
  Result<> readCommaList(ReadItem readItem) {
    do {
      TRY(readItem());
    } while (accept(Tok::Comma));
    return Done{};
  }
  // The current token opens the list, which may be empty, and `closer` ends it.
  template <typename ReadItem>
  Result<> readBracketed(Kind kind, Tok closer, std::string_view closing, ReadItem readItem) {
    const size_t list = open(kind);
    cursor.advance();
    TRY(descend());
    if (!at(closer)) TRY(readCommaList(readItem));
    --depth;
    TRY(expect(closer, closing));
    return close(list);
  }

  // Enters one more level of nesting, and fails past the limit. The caller restores `depth`.
  Result<> descend() {
    if (++depth <= syntax::kDeepestTree) return Done{};
    return fail(here(), "this is nested too deeply", isa::DiagnosticCode::NotSupported);
  }

  Cursor& cursor;
  syntax::Names& names;
  std::vector<syntax::Node>& nodes;
  unsigned depth = 0;

 private:
  Result<> missingSemicolon(std::string_view what);
  Result<> readUnusualNumber(syntax::Node& node);

  std::vector<isa::Diagnostic>& diagnostics_;
};

// PTX has C's operators. Configs and workloads have + - * floordiv ceildiv mod xor.
enum class Grammar : uint8_t { Ptx, Config };

Result<> readExpression(ReaderState& state, Grammar grammar = Grammar::Ptx);
Result<> readInstruction(ReaderState& state);

Result<> readVersion(ReaderState& state);
Result<> readTarget(ReaderState& state);
Result<> readAddressSize(ReaderState& state);
Result<> readAlias(ReaderState& state);
Result<> readFileDirective(ReaderState& state);
Result<> readLoc(ReaderState& state);
Result<> readSectionValue(ReaderState& state);
Result<> readHashLine(ReaderState& state);
Result<> readDwarf(ReaderState& state);

Result<> readQualifiers(ReaderState& state);
Result<> readDeclarators(ReaderState& state);
Result<> readPragma(ReaderState& state);
// These add children to the open node at the given index.
Result<> readFunctionHeader(ReaderState& state, size_t function);
Result<> readCallPrototype(ReaderState& state, size_t prototype);

}  // namespace heddle::frontend
