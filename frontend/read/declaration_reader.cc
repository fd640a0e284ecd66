// Variables, function headers and the lists that labels introduce.

#include "frontend/read/reader_state.h"

namespace heddle::frontend {
namespace {

using syntax::Kind;

Result<> readIntegers(ReaderState& state) {
  return state.readCommaList([&] { return state.readInteger("a number"); });
}

// attribute := dot-word ('(' integers ')')?
Result<> readAttribute(ReaderState& state) {
  if (!state.at(Tok::DotWord)) return state.expected("an attribute such as .managed");
  const size_t word = state.nodes.size();
  state.takeName(Kind::Word);
  if (state.accept(Tok::LParen)) {
    TRY(readIntegers(state));
    TRY(state.expect(Tok::RParen, "')' to close the attribute"));
  }
  return state.close(word);
}

// nvcc writes every initialised table as bytes, so eight of them share a node.
void joinBytes(ReaderState& state, size_t& previous, size_t item) {
  syntax::Node& node = state.nodes[item];
  const size_t before = std::exchange(previous, item);
  if (node.kind != Kind::Integer || node.value > UINT8_MAX || node.flags != 0) return;
  node.kind = Kind::Bytes;
  node.count = 1;
  syntax::Node& run = state.nodes[before];
  if (before + 1 != item || run.kind != Kind::Bytes || run.count == sizeof run.value) return;
  run.value |= node.value << (8 * run.count++);
  run.range.length = node.range.end() - run.range.offset;
  state.nodes.pop_back();
  previous = before;
}

// initializer := '{' (initializer | name '=' expression),* '}' | expression
Result<> readInitializer(ReaderState& state) {
  if (state.at(Tok::Name) && state.cursor.next().kind == Tok::Plus && !state.atWord("WARP_SZ")) {
    // All that follows the name is its offset, so a + 1 << 2 means a + (1 << 2).
    const size_t sum = state.open(Kind::Binary);
    state.nodes[sum].op = syntax::Operator::Add;
    state.takeName(Kind::Name);
    state.cursor.advance();
    TRY(readExpression(state));
    return state.close(sum);
  }
  if (!state.at(Tok::LBrace)) return readExpression(state);
  size_t previous = state.nodes.size();
  const auto readItem = [&]() -> Result<> {
    const size_t item = state.nodes.size();
    if (state.at(Tok::Name) && state.cursor.next().kind == Tok::Equal) {
      state.takeName(Kind::Field);
      state.cursor.advance();
      TRY(readExpression(state));
      state.close(item);
    } else {
      TRY(readInitializer(state));
    }
    joinBytes(state, previous, item);
    return Done{};
  };
  return state.readBracketed(Kind::Braces, Tok::RBrace, "',' or '}' in an initialiser", readItem);
}

// suffixes := ('<' integer '>')? ('[' expression? ']')* ('=' initializer)?
Result<> readSuffixes(ReaderState& state) {
  if (state.accept(Tok::Less)) {
    TRY(state.readInteger("the number of names"));
    state.nodes.back().kind = Kind::Count;
    TRY(state.expect(Tok::Greater, "'>' after the number of names"));
  }
  while (state.at(Tok::LBracket)) {
    const size_t dimension = state.open(Kind::Dimension);
    state.cursor.advance();
    if (!state.at(Tok::RBracket)) TRY(readExpression(state));
    TRY(state.expect(Tok::RBracket, "']' to close the dimension"));
    state.close(dimension);
  }
  if (!state.at(Tok::Equal)) return Done{};
  const size_t initializer = state.open(Kind::Initializer);
  state.cursor.advance();
  TRY(readInitializer(state));
  return state.close(initializer);
}

// declarator := name suffixes. The name survives a mistake, so that its uses are not reported too.
Result<> readDeclarator(ReaderState& state) {
  const size_t declarator = state.nodes.size();
  TRY(state.readName("a name to declare", Kind::Declarator));
  if (readSuffixes(state)) return state.close(declarator);
  const bool hasCount =
      state.nodes.size() > declarator + 1 && state.nodes[declarator + 1].kind == Kind::Count;
  state.nodes.resize(declarator + 1 + hasCount);
  state.nodes[declarator].flags |= syntax::kBroken;
  state.close(declarator);
  return Failure{};
}

// parameter := qualifiers declarator
Result<> readParameter(ReaderState& state) {
  const size_t declaration = state.open(Kind::Declaration);
  if (!state.at(Tok::DotWord)) return state.expected("a parameter such as '.param .u32 n'");
  TRY(readQualifiers(state));
  if (state.at(Tok::Comma) || state.at(Tok::RParen)) {
    // Early PTX leaves a prototype's parameters unnamed.
    state.close(state.open(Kind::Declarator, state.names.borrow("_")));
  } else {
    TRY(readDeclarator(state));
  }
  return state.close(declaration);
}

// parameters := '(' parameter,* ')'. After a mistake, goes on with the next parameter.
Result<> readParameters(ReaderState& state, Kind kind, size_t owner) {
  const size_t list = state.open(kind);
  state.cursor.advance();
  const auto atListEnd = [&] {
    return state.at(Tok::RParen) || state.at(Tok::LBrace) || state.at(Tok::Semicolon) ||
           state.at(Tok::End);
  };
  for (bool more = !state.at(Tok::RParen); more; more = state.accept(Tok::Comma) || !atListEnd()) {
    const size_t parameter = state.nodes.size();
    if (readParameter(state)) {
      if (state.at(Tok::Comma) || state.at(Tok::RParen)) continue;
      state.expected("',' or ')' after a parameter");
      state.nodes[owner].flags |= syntax::kBroken;
      if (state.at(Tok::DotWord)) continue;
    } else {
      state.nodes.resize(parameter);
      state.nodes[owner].flags |= syntax::kBroken;
    }
    while (!state.at(Tok::Comma) && !atListEnd()) state.cursor.advance();
  }
  state.accept(Tok::RParen);  // If it is missing, the loop has said so.
  return state.close(list);
}

bool atFunctionDirective(const ReaderState& state) {
  if (!state.at(Tok::DotWord)) return false;
  // ptxas lets a prototype end without ';', so the next statement may start here.
  for (const std::string_view word :
       {".entry", ".func", ".visible", ".extern", ".weak", ".common", ".global", ".const",
        ".shared", ".local", ".reg", ".param", ".loc", ".tex", ".file", ".section", ".alias"}) {
    if (state.atWord(word)) return false;
  }
  return true;
}

// directives := (dot-word integers? | pragma)*
Result<> readFunctionDirectives(ReaderState& state) {
  while (atFunctionDirective(state)) {
    const size_t word = state.nodes.size();
    Result<> read = Done{};
    if (state.atWord(".pragma")) {
      read = readPragma(state);
    } else {
      state.takeName(Kind::Word);
      if (state.at(Tok::Number) || state.atWord("WARP_SZ")) read = readIntegers(state);
      state.close(word);
    }
    if (read) continue;
    state.nodes.resize(word);
    return Failure{};
  }
  return Done{};
}

}  // namespace

// qualifiers := (dot-word | '.align' integer | '.const[' integer ']' | '.attribute(' attributes
// ')')*
Result<> readQualifiers(ReaderState& state) {
  while (state.at(Tok::DotWord)) {
    const size_t word = state.nodes.size();
    const std::string_view text = state.spelling();
    state.takeName(Kind::Word);
    if (text == ".align") {
      TRY(state.readInteger("the alignment"));
    } else if (text == ".const" && state.accept(Tok::LBracket)) {
      TRY(state.readInteger("the bank's number"));
      TRY(state.expect(Tok::RBracket, "']' after the bank's number"));
    } else if (text == ".attribute") {
      TRY(state.expect(Tok::LParen, "'(' after .attribute"));
      TRY(state.readCommaList([&] { return readAttribute(state); }));
      TRY(state.expect(Tok::RParen, "')' to close the attributes"));
    }
    state.close(word);
  }
  return Done{};
}

// declarators := declarator (',' declarator)* ';'
Result<> readDeclarators(ReaderState& state) {
  TRY(state.readCommaList([&] { return readDeclarator(state); }));
  return state.expectSemicolon("',' or ';' after a declaration");
}

// header := parameters? name parameters? directives
Result<> readFunctionHeader(ReaderState& state, size_t function) {
  if (state.at(Tok::LParen)) TRY(readParameters(state, Kind::Results, function));
  TRY(state.readName("the function's name"));
  if (state.at(Tok::LParen)) TRY(readParameters(state, Kind::Parameters, function));
  return readFunctionDirectives(state);
}

// prototype := parameters? '_' parameters? directives ';'
Result<> readCallPrototype(ReaderState& state, size_t prototype) {
  if (state.at(Tok::LParen)) TRY(readParameters(state, Kind::Results, prototype));
  if (!state.at(Tok::Name)) return state.expected("'_' in place of the function's name");
  state.cursor.advance();
  if (state.at(Tok::LParen)) TRY(readParameters(state, Kind::Parameters, prototype));
  TRY(readFunctionDirectives(state));
  return state.expectSemicolon("';' after the prototype");
}

// pragma := '.pragma' string (',' string)* ';'
Result<> readPragma(ReaderState& state) {
  const size_t pragma = state.open(Kind::Pragma);
  state.cursor.advance();
  TRY(state.readCommaList([&] { return state.readString("the pragma, in quotes"); }));
  TRY(state.expectSemicolon("',' or ';' after a pragma"));
  return state.close(pragma);
}

}  // namespace heddle::frontend
