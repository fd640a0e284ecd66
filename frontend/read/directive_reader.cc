// The directives that describe a module and its debugging information.

#include <fmt/core.h>

#include "frontend/read/reader_state.h"

namespace heddle::frontend {

using isa::DiagnosticCode;
using syntax::Kind;

// target := '.target' name (',' name)*
Result<> readTarget(ReaderState& state) {
  const size_t target = state.open(Kind::Target);
  state.cursor.advance();
  TRY(state.readCommaList([&] { return state.readName("a target such as sm_90"); }));
  return state.close(target);
}

// size := '.address_size' integer
Result<> readAddressSize(ReaderState& state) {
  const size_t size = state.open(Kind::AddressSize);
  state.cursor.advance();
  TRY(state.readInteger("32 or 64"));
  return state.close(size);
}

// alias := '.alias' name ',' name ';'
Result<> readAlias(ReaderState& state) {
  const size_t alias = state.open(Kind::Alias);
  state.cursor.advance();
  TRY(state.readName("the alias's name"));
  TRY(state.expect(Tok::Comma, "',' after the alias's name"));
  TRY(state.readName("the name of the function it stands for"));
  TRY(state.expectSemicolon("';' after the alias"));
  return state.close(alias);
}

// version := '.version' text-to-the-next-blank. Check says whether that is a version.
Result<> readVersion(ReaderState& state) {
  state.cursor.advance();
  if (state.at(Tok::End) || (state.at(Tok::DotWord) && state.cursor.startsLine())) {
    state.nodes.push_back({.kind = Kind::Version,
                           .range = {state.cursor.previousEnd(), 0},
                           .value = state.names.borrow("")});
    return Done{};
  }
  const size_t version = state.open(Kind::Version);
  do {
    state.cursor.advance();
  } while (!state.at(Tok::End) && state.here().offset == state.cursor.previousEnd());
  state.close(version);
  syntax::Node& node = state.nodes[version];
  node.value = state.names.borrow(state.cursor.spelling(node.range));
  return Done{};
}

// file := '.file' integer string (',' integer ',' integer)?
Result<> readFileDirective(ReaderState& state) {
  const size_t file = state.open(Kind::File);
  state.cursor.advance();
  TRY(state.readInteger("the file's number"));
  TRY(state.readString("the file's name, in quotes"));
  if (state.accept(Tok::Comma)) {
    TRY(state.readInteger("the file's timestamp"));
    if (state.accept(Tok::Comma)) TRY(state.readInteger("the file's size"));
  }
  return state.close(file);
}

// loc := '.loc' place (',' 'function_name' label ('+' integer)? ',' 'inlined_at' place)?
Result<> readLoc(ReaderState& state) {
  const auto readPlace = [&]() -> Result<> {
    TRY(state.readInteger("a file's number"));
    TRY(state.readInteger("a line number"));
    return state.readInteger("a column number");
  };
  const auto expectWord = [&](std::string_view word) -> Result<> {
    if (!state.atWord(word)) return state.expected(fmt::format("'{}'", word));
    state.cursor.advance();
    return Done{};
  };
  const size_t loc = state.open(Kind::Loc);
  state.cursor.advance();
  TRY(readPlace());
  if (state.accept(Tok::Comma)) {
    TRY(expectWord("function_name"));
    TRY(state.at(Tok::DotWord) ? state.takeName(Kind::Name) : state.readName("a label"));
    if (state.accept(Tok::Plus)) {
      TRY(state.readInteger("an offset"));
    } else {
      state.open(Kind::Integer);
    }
    TRY(state.expect(Tok::Comma, "', inlined_at'"));
    TRY(expectWord("inlined_at"));
    TRY(readPlace());
  }
  return state.close(loc);
}

// value := '-'? integer | symbol ('+' integer | '-' symbol)?
Result<> readSectionValue(ReaderState& state) {
  if (state.at(Tok::Number)) return state.readInteger("a number");
  const size_t value = state.nodes.size();
  if (state.at(Tok::Minus)) {
    state.nodes[state.open(Kind::Unary)].op = syntax::Operator::Subtract;
    state.cursor.advance();
    TRY(state.readInteger("a number"));
    return state.close(value);
  }
  TRY(state.at(Tok::DotWord) ? state.takeName(Kind::Name) : state.readName("a number or label"));
  if (state.accept(Tok::Plus)) {
    state.wrap(value, Kind::Binary, syntax::Operator::Add);
    TRY(state.readInteger("an offset"));
  } else if (state.accept(Tok::Minus)) {
    state.wrap(value, Kind::Binary, syntax::Operator::Subtract);
    TRY(state.readName("a label"));
  }
  return state.close(value);
}

// marker := '#' 'line'? integer (string integer*)?
Result<> readHashLine(ReaderState& state) {
  const size_t marker = state.open(Kind::LineMarker);
  state.cursor.advance();
  if (state.at(Tok::Name) && !state.atWord("line")) {
    return state.fail(
        state.here(),
        fmt::format("'#{}' needs the C preprocessor: run it on the file first", state.spelling()),
        DiagnosticCode::NotSupported);
  }
  state.accept(Tok::Name);
  TRY(state.readInteger("a line number"));
  if (!state.cursor.startsLine()) TRY(state.readString("a file's name, in quotes"));
  while (state.at(Tok::Number) && !state.cursor.startsLine()) state.cursor.advance();
  return state.close(marker);
}

// dwarf := '@@DWARF' text-to-the-end-of-the-line
Result<> readDwarf(ReaderState& state) {
  const size_t dwarf = state.open(Kind::Dwarf);
  state.cursor.advance();
  state.cursor.advance();
  if (!state.atWord("DWARF")) return state.expected("'DWARF' after '@@'");
  while (!state.cursor.startsLine()) state.cursor.advance();
  state.close(dwarf);
  syntax::Node& node = state.nodes[dwarf];
  node.value = state.names.borrow(state.cursor.spelling(node.range));
  return Done{};
}

}  // namespace heddle::frontend
