#include "frontend/read/reader_state.h"

namespace heddle::frontend {
namespace {

using syntax::Kind;
using syntax::Operator;

class InstructionReader {
 public:
  explicit InstructionReader(ReaderState& state) : state_(state) {}

  // instruction := ('@' '!'? name)? mnemonic (operand (',' operand)*)? ';'
  Result<> readInstruction() {
    const size_t instruction = state_.open(Kind::Instruction);
    if (state_.accept(Tok::At)) {
      const bool negated = state_.accept(Tok::Bang);
      TRY(state_.readName("a predicate after '@'", Kind::Guard));
      if (negated) state_.nodes.back().flags |= syntax::kNegated;
    }
    isCall_ = state_.atWord("call");
    TRY(readMnemonic());
    if (!state_.at(Tok::Semicolon) && !state_.at(Tok::RBrace)) {
      TRY(state_.readCommaList([&] { return readOperand(); }));
    }
    TRY(state_.expectSemicolon("',' or ';' after an operand"));
    return state_.close(instruction);
  }

 private:
  // mnemonic := name dot-word*
  Result<> readMnemonic() {
    if (!state_.at(Tok::Name)) return state_.expected("an instruction");
    const size_t mnemonic = state_.open(Kind::Mnemonic);
    do {
      state_.cursor.advance();
    } while (state_.at(Tok::DotWord) && state_.here().offset == state_.cursor.previousEnd());
    state_.close(mnemonic);
    const std::string_view unbroken = state_.cursor.spelling(state_.nodes[mnemonic].range);
    if (!state_.at(Tok::DotWord)) {
      state_.nodes[mnemonic].value = state_.names.borrow(unbroken);
      return Done{};
    }
    std::string text(unbroken);
    for (; state_.at(Tok::DotWord); state_.cursor.advance()) {
      if (state_.here().offset != state_.cursor.previousEnd()) text += ' ';
      text += state_.spelling();
    }
    state_.nodes[mnemonic].value = state_.names.add(text);
    return state_.close(mnemonic);
  }

  // operand := term ('|' term)?
  Result<> readOperand() {
    const size_t first = state_.nodes.size();
    TRY(readTerm());
    if (!state_.accept(Tok::Pipe)) return Done{};
    state_.wrap(first, Kind::Pair);
    TRY(readTerm());
    return state_.close(first);
  }

  bool isVariable(const Token& token) const {
    return token.kind == Tok::Name && state_.cursor.spelling(token.range) != "WARP_SZ";
  }

  // term := named | ('!' | '-') named | address | '{' operands '}' | '(' operands ')' | expression
  Result<> readTerm() {
    const auto item = [&] { return readOperand(); };
    switch (state_.kind()) {
      case Tok::Name:
        if (isVariable(state_.cursor.token())) return readNamed();
        break;
      case Tok::LBracket:
        return readAddress();
      case Tok::LBrace:
        return state_.readBracketed(Kind::Braces, Tok::RBrace, "',' or '}' in a vector", item);
      case Tok::LParen:
        if (!isCall_ || state_.depth > 0) break;
        return state_.readBracketed(Kind::List, Tok::RParen, "',' or ')' in a call's list", item);
      case Tok::Bang:
      case Tok::Minus:
        if (isVariable(state_.cursor.next())) return readNegated();
        break;
      case Tok::Number:
      case Tok::Plus:
      case Tok::Tilde:
        break;
      default:
        return state_.expected("an operand");
    }
    return readExpression(state_);
  }

  Result<> readNegated() {
    const size_t unary = state_.open(Kind::Unary);
    state_.nodes[unary].op = state_.at(Tok::Bang) ? Operator::Not : Operator::Subtract;
    state_.cursor.advance();
    TRY(readNamed());
    return state_.close(unary);
  }

  // named := name (dot-word | '[' term ']' | ('+' | '-') expression)?
  Result<> readNamed() {
    const size_t first = state_.nodes.size();
    state_.takeName(Kind::Name);
    if (state_.at(Tok::DotWord)) {
      readMember(first);
    } else if (state_.at(Tok::LBracket)) {
      state_.wrap(first, Kind::Index);
      state_.cursor.advance();
      TRY(state_.descend());
      TRY(readTerm());
      --state_.depth;
      TRY(state_.expect(Tok::RBracket, "']' to close the index"));
      return state_.close(first);
    }
    if (!state_.at(Tok::Plus) && !state_.at(Tok::Minus)) return Done{};
    // A minus sign stays with the constant that follows it.
    state_.wrap(first, Kind::Offset, state_.accept(Tok::Plus) ? Operator::Add : Operator::Subtract);
    TRY(readExpression(state_));
    return state_.close(first);
  }

  // Reads a suffix such as the .x of v.x. A dot-word on the next line is taken for a directive
  // after a missing ';', unless the operand ends right after it.
  void readMember(size_t owner) {
    const Tok next = state_.cursor.next().kind;
    if (next != Tok::Comma && next != Tok::Semicolon && next != Tok::RBrace &&
        state_.cursor.startsLine()) {
      return;
    }
    state_.wrap(owner, Kind::Member, Operator::None, state_.names.borrow(state_.spelling()));
    state_.cursor.advance();
    state_.close(owner);
  }

  // address := '[' term (',' term)* ']' dot-word?
  Result<> readAddress() {
    const size_t address = state_.open(Kind::Address);
    state_.cursor.advance();
    TRY(state_.descend());
    TRY(state_.readCommaList([&] { return readTerm(); }));
    --state_.depth;
    TRY(state_.expect(Tok::RBracket, "']' to close the address"));
    state_.close(address);
    if (state_.at(Tok::DotWord)) readMember(address);
    return Done{};
  }

  ReaderState& state_;
  bool isCall_ = false;
};

}  // namespace

Result<> readInstruction(ReaderState& state) { return InstructionReader(state).readInstruction(); }

}  // namespace heddle::frontend
