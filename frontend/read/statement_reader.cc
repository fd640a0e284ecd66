#include "frontend/read/statement_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/syntax/input_limits.h"

namespace heddle::frontend {

using isa::DiagnosticCode;
using isa::SourceRange;

namespace {

// Whether this is a directive without its dot. No instruction has one of these names.
bool lacksItsDot(std::string_view word) {
  return word == "reg" || word == "param" || word == "local" || word == "shared" ||
         word == "global" || word == "const" || word == "visible" || word == "extern" ||
         word == "weak" || word == "entry" || word == "func";
}

}  // namespace

bool StatementReader::readNext() {
  Cursor& cursor = state_.cursor;
  const bool atEnd = state_.at(Tok::End);
  if (!cursor.comments().empty()) {
    takeComments(atEnd ? UINT32_MAX : state_.here().offset, state_.nodes.size(), true);
  }
  if (atEnd && !isInside()) return false;

  const size_t first = state_.nodes.size();
  const uint32_t start = state_.here().offset;
  state_.depth = 0;
  endsWithLine_ = inSection_;
  if (!(atEnd        ? closeMissingBraces(state_.here())
        : inSection_ ? readSectionStatement()
                     : readStatement())) {
    keepNames(first);
    skipStatement(start);
  }
  // Comments from inside a statement go before it.
  if (!cursor.comments().empty()) takeComments(cursor.previousEnd(), first, false);
  lastEnd_ = cursor.previousEnd();
  return true;
}

// Whether a comment is about what precedes it, as in `a /* x */, b` and `a,  // x`, but not in `a,
// /* x */ b`.
bool StatementReader::followsItsSubject(SourceRange comment) const {
  const std::string_view text = state_.cursor.text();
  const char before = text[text.find_last_not_of(" \t", comment.offset - 1)];
  const size_t after = text.find_first_not_of(" \t", comment.end());
  const bool endsLine = after == std::string_view::npos ||
                        std::string_view("\r\n/").find(text[after]) != std::string_view::npos;
  return before != '\n' && before != '\r' && (before != ',' || endsLine);
}

void StatementReader::takeComments(uint32_t before, size_t at, bool mayTrail) {
  std::vector<SourceRange>& comments = state_.cursor.comments();
  const auto end = std::ranges::lower_bound(comments, before, {}, &SourceRange::offset);
  std::vector<syntax::Node> taken;
  for (const SourceRange range : std::span(comments.begin(), end)) {
    syntax::Node& node = taken.emplace_back();
    node = {.kind = Kind::Comment, .range = range};
    node.value = state_.names.borrow(state_.cursor.spelling(range));
    if (!mayTrail) {
      if (followsItsSubject(range)) node.flags = syntax::kFollows;
      continue;
    }
    const std::string_view gap = state_.cursor.spelling({lastEnd_, range.offset - lastEnd_});
    if (lastEnd_ > 0 && gap.find_first_of("\r\n") == std::string_view::npos)
      node.flags = syntax::kTrailing;
    lastEnd_ = range.end();
  }
  state_.nodes.insert(state_.nodes.begin() + at, taken.begin(), taken.end());
  comments.erase(comments.begin(), end);
}

std::optional<SourceRange> StatementReader::skipToEnd() {
  const uint32_t start = state_.cursor.previousEnd();
  state_.cursor.skipToClosingBrace();
  if (!state_.accept(Tok::RBrace)) return std::nullopt;
  openBraces_.clear();
  inSection_ = false;
  lastEnd_ = state_.cursor.previousEnd();
  return SourceRange{start, lastEnd_ - start};
}

// Of a statement that failed, only the names that it declares are kept.
void StatementReader::keepNames(size_t statement) {
  std::vector<syntax::Node>& nodes = state_.nodes;
  if (statement == nodes.size()) return;
  const Kind kind = nodes[statement].kind;
  if (kind == Kind::Declaration && nodes.back().kind != Kind::Word &&
      std::ranges::count(std::span(nodes).subspan(statement), Kind::Declarator,
                         &syntax::Node::kind) > 0) {
    state_.close(statement);
  } else if (kind == Kind::BranchTargets || kind == Kind::CallTargets ||
             kind == Kind::CallPrototype) {
    nodes[statement] = nodes[statement + 1];
    nodes[statement].kind = Kind::Label;
    nodes.resize(statement + 1);
  } else {
    return nodes.resize(statement);
  }
  nodes[statement].flags |= syntax::kBroken;
}

// Recovers from a syntax error by moving to where the next statement most likely starts.
void StatementReader::skipStatement(uint32_t start) {
  Cursor& cursor = state_.cursor;
  // Braces that the statement itself opened are vectors or initialisers.
  const std::string_view done = cursor.spelling({start, state_.here().offset - start});
  ptrdiff_t braces = std::ranges::count(done, '{') - std::ranges::count(done, '}');
  // Outside functions, the lines in parentheses are the statement's parameters.
  ptrdiff_t parentheses = std::ranges::count(done, '(') - std::ranges::count(done, ')');
  // In `@p {`, only the guard is wrong, so the block is still read.
  if (state_.at(Tok::LBrace) && done.starts_with('@') && done.find('.') == std::string_view::npos)
    return;
  for (; !state_.at(Tok::End); cursor.advance()) {
    const bool moved = state_.here().offset != start;
    const bool startsStatement = state_.at(Tok::DotWord) || state_.at(Tok::At) ||
                                 (state_.at(Tok::Name) && (cursor.next().kind == Tok::DotWord ||
                                                           cursor.next().kind == Tok::Colon));
    const bool inBlock = braces > 0 && !isInside();
    const bool isEnclosed = inBlock || (parentheses > 0 && !isInside());
    if (moved && (endsWithLine_ || (startsStatement && !isEnclosed)) && cursor.startsLine()) return;
    const Tok next = cursor.next().kind;
    const bool endsOperand = next == Tok::RBracket || next == Tok::Comma || next == Tok::Semicolon;
    if (state_.at(Tok::RBrace) && braces <= 0 && isInside() && !(moved && endsOperand)) return;
    if (state_.at(Tok::Semicolon) && (!inBlock || done.find('=') != std::string_view::npos)) {
      return cursor.advance();
    }
    braces += state_.at(Tok::LBrace) - state_.at(Tok::RBrace);
    parentheses = inBlock ? 0 : parentheses + state_.at(Tok::LParen) - state_.at(Tok::RParen);
  }
}

Result<> StatementReader::readStatement() {
  const Tok next = state_.cursor.next().kind;
  switch (state_.kind()) {
    case Tok::DotWord:
      return readDirective();
    case Tok::Hash:
      return readLine(readHashLine);
    case Tok::At:
      if (next == Tok::At) return readLine(readDwarf);
      [[fallthrough]];
    case Tok::Name:
      if (next != Tok::Colon && lacksItsDot(state_.spelling())) return readDeclarationOrFunction();
      if (!isInside()) break;
      return next == Tok::Colon ? readLabelled() : readInstruction(state_);
    case Tok::LBrace:
      if (!isInside()) break;
      return openScope();
    case Tok::RBrace:
      if (!isInside()) break;
      return closeBrace();
    default:
      break;
  }
  if (isInside()) return state_.expected("a statement");
  // After one '}' too many, the rest of the body stands outside the function. Report that once.
  if (std::exchange(hasStrayed_, true)) return Failure{};
  return state_.expected("a directive such as .entry or .global");
}

Result<> StatementReader::openScope() {
  const SourceRange brace = state_.here();
  if (openBraces_.size() <= limits::kScopeDepth) {
    openBraces_.push_back(brace);
    state_.open(Kind::OpenScope);
    state_.cursor.advance();
    return Done{};
  }
  state_.fail(brace, "this is nested too deeply", DiagnosticCode::NotSupported);
  state_.cursor.advance();
  state_.cursor.skipToClosingBrace();
  state_.accept(Tok::RBrace);
  return Done{};
}

Done StatementReader::closeBrace() {
  openBraces_.pop_back();
  state_.open(inSection_ ? Kind::SectionEnd : isInside() ? Kind::CloseScope : Kind::FunctionEnd);
  inSection_ = false;
  state_.accept(Tok::RBrace);
  return {};
}

Done StatementReader::closeMissingBraces(SourceRange before) {
  state_.fail(before, "expected '}' before this point");
  state_.lastDiagnostic().notes.push_back({openBraces_.back(), "to match this '{'"});
  while (isInside()) closeBrace();
  return {};
}

Result<> StatementReader::readLine(Result<> (*read)(ReaderState&)) {
  endsWithLine_ = true;
  return read(state_);
}

Result<> StatementReader::readDirective() {
  const std::string_view word = state_.spelling();
  if (word == ".loc") return readLine(readLoc);
  if (word == ".pragma") return readPragma(state_);
  if (word == ".file") return readLine(readFileDirective);
  if (word == ".target") return readLine(readTarget);
  if (word != ".version" && word != ".address_size" && word != ".section" && word != ".alias") {
    return readDeclarationOrFunction();
  }
  if (isInside()) {
    if (word == ".section") return closeMissingBraces(state_.here());
    endsWithLine_ = word != ".alias";
    return state_.fail(state_.here(), fmt::format("'{}' cannot stand inside a function", word),
                       DiagnosticCode::InvalidDirective);
  }
  if (word == ".section") return readSection();
  if (word == ".alias") return readAlias(state_);
  return readLine(word == ".version" ? readVersion : readAddressSize);
}

// declaration := qualifiers declarators
Result<> StatementReader::readDeclarationOrFunction() {
  const auto isFunctionWord = [](std::string_view word) {
    return word == ".entry" || word == ".func";
  };
  if (isInside() &&
      (state_.atWord(".entry") || state_.cursor.spelling(state_.cursor.next().range) == ".entry")) {
    return closeMissingBraces(state_.here());
  }
  const size_t statement = state_.open(Kind::Declaration);
  if (state_.at(Tok::Name)) {
    const std::string meant = fmt::format(".{}", state_.spelling());
    state_.fail(state_.here(), "a directive begins with a dot");
    state_.lastDiagnostic().suggestion = meant;
    state_.open(Kind::Word, state_.names.add(meant));
    state_.cursor.advance();
  }
  TRY(readQualifiers(state_));
  state_.close(statement);
  bool isFunction = false;
  for (const syntax::Node& word : childrenOf(state_.nodes[statement])) {
    isFunction = isFunction || isFunctionWord(state_.names[word.value]);
  }
  if (!isFunction && !isInside()) {
    // A misspelt .entry or .func still has the shape of a function.
    const Tok next = state_.cursor.next().kind;
    isFunction = state_.at(Tok::LParen) || (state_.at(Tok::Name) && next == Tok::LParen);
  }
  if (isFunction) return readFunction(statement);
  TRY(readDeclarators(state_));
  return state_.close(statement);
}

// function := qualifiers header ('{' | ';'?)
Result<> StatementReader::readFunction(size_t function) {
  state_.nodes[function].kind = Kind::Function;
  hasStrayed_ = false;
  const bool isExtern = state_.names[state_.nodes[function + 1].value] == ".extern";
  const bool read = static_cast<bool>(readFunctionHeader(state_, function));
  const auto atBodyOrEnd = [&] {
    return state_.at(Tok::LBrace) || state_.at(Tok::Semicolon) || state_.at(Tok::End);
  };
  if (!read || !(atBodyOrEnd() || state_.at(Tok::DotWord))) {
    if (read) state_.expected("'{' or ';' after the function's header");
    while (!atBodyOrEnd()) state_.cursor.advance();
    state_.close(function);
    if (!childrenOf(state_.nodes[function]).find(Kind::Name)) {
      state_.open(Kind::Name, state_.names.borrow("_"));
    }
    state_.nodes[function].flags |= syntax::kBroken;
  }
  const SourceRange brace = state_.here();
  const bool lacksBrace = !isInside() && state_.atWord(".reg") && !isExtern;
  if (lacksBrace) state_.expected("'{' to open the function's body");
  const bool hasBody = state_.at(Tok::LBrace) || lacksBrace;
  if (hasBody && isInside()) {
    // Only a prototype can stand in a body, so that body should have ended before this.
    std::vector<syntax::Node>& nodes = state_.nodes;
    const size_t headerEnd = nodes.size();
    closeMissingBraces(nodes[function + 1].range);
    function = std::rotate(nodes.begin() + function, nodes.begin() + headerEnd, nodes.end()) -
               nodes.begin();
  }
  if (hasBody) {
    state_.nodes[function].flags |= syntax::kHasBody;
    openBraces_.push_back(brace);
  }
  state_.accept(hasBody ? Tok::LBrace : Tok::Semicolon);
  return state_.close(function);
}

// labelled := name ':' (('.branchtargets' | '.calltargets') declarators | '.callprototype'
// prototype)?
Result<> StatementReader::readLabelled() {
  const size_t label = state_.nodes.size();
  TRY(state_.readName("a label", Kind::Label));
  state_.cursor.advance();
  if (!state_.at(Tok::DotWord)) return Done{};
  const Kind kind = state_.atWord(".branchtargets")   ? Kind::BranchTargets
                    : state_.atWord(".calltargets")   ? Kind::CallTargets
                    : state_.atWord(".callprototype") ? Kind::CallPrototype
                                                      : Kind::Label;
  if (kind == Kind::Label) return Done{};
  state_.nodes[label].kind = Kind::Name;
  state_.wrap(label, kind);
  state_.cursor.advance();
  TRY(kind == Kind::CallPrototype ? readCallPrototype(state_, label) : readDeclarators(state_));
  return state_.close(label);
}

// section := '.section' dot-word '{'
Result<> StatementReader::readSection() {
  state_.cursor.advance();
  if (!state_.at(Tok::DotWord)) return state_.expected("a section's name, such as .debug_info");
  state_.takeName(Kind::Section);
  const SourceRange brace = state_.here();
  TRY(state_.expect(Tok::LBrace, "'{' to open the section"));
  openBraces_.push_back(brace);
  inSection_ = true;
  return Done{};
}

// section-statement := name ':' | dot-word value (',' value)* | '}'
Result<> StatementReader::readSectionStatement() {
  if (state_.at(Tok::RBrace)) return closeBrace();
  if (state_.at(Tok::Name)) {
    state_.takeName(Kind::Label);
    return state_.expect(Tok::Colon, "':' after a label");
  }
  if (!state_.at(Tok::DotWord)) return state_.expected("data such as '.b8 0', or a label");
  const size_t data = state_.nodes.size();
  state_.takeName(Kind::SectionData);
  TRY(state_.readCommaList([&] { return readSectionValue(state_); }));
  return state_.close(data);
}

}  // namespace heddle::frontend
