#include "frontend/read/reader_state.h"

namespace heddle::frontend {
namespace {

using syntax::Kind;
using syntax::Operator;

constexpr unsigned kLongestRun = 32;

struct Infix {
  Operator op = Operator::None;
  int precedence = 0;
};

// PTX ISA, "Constant Expressions"
constexpr Infix ptxInfix(Tok token) {
  // clang-format off
  switch (token) {
    case Tok::Star: return {Operator::Multiply, 10};
    case Tok::Slash: return {Operator::Divide, 10};
    case Tok::Percent: return {Operator::Remainder, 10};
    case Tok::Plus: return {Operator::Add, 9};
    case Tok::Minus: return {Operator::Subtract, 9};
    case Tok::LessLess: return {Operator::ShiftLeft, 8};
    case Tok::GreaterGreater: return {Operator::ShiftRight, 8};
    case Tok::Less: return {Operator::Less, 7};
    case Tok::Greater: return {Operator::Greater, 7};
    case Tok::LessEqual: return {Operator::LessEqual, 7};
    case Tok::GreaterEqual: return {Operator::GreaterEqual, 7};
    case Tok::EqualEqual: return {Operator::Equal, 6};
    case Tok::BangEqual: return {Operator::NotEqual, 6};
    case Tok::Amp: return {Operator::And, 5};
    case Tok::Caret: return {Operator::Xor, 4};
    case Tok::Pipe: return {Operator::Or, 3};
    case Tok::AmpAmp: return {Operator::LogicalAnd, 2};
    case Tok::PipePipe: return {Operator::LogicalOr, 1};
    default: return {};
  }
  // clang-format on
}

class ExpressionReader {
 public:
  ExpressionReader(ReaderState& state, Grammar grammar)
      : state_(state), isPtx_(grammar == Grammar::Ptx) {}

  // expression := binary ('?' expression ':' expression)?
  Result<> readExpression() {
    const size_t first = state_.nodes.size();
    TRY(readBinary(1));
    if (!isPtx_ || !state_.accept(Tok::Question)) return Done{};
    state_.wrap(first, Kind::Conditional);
    TRY(readNested());
    TRY(state_.expect(Tok::Colon, "':' after the first choice"));
    TRY(readNested());
    return state_.close(first);
  }

 private:
  Result<> readNested() {
    TRY(state_.descend());
    TRY(readExpression());
    --state_.depth;
    return Done{};
  }

  Infix infix() const {
    if (isPtx_ || state_.at(Tok::Plus) || state_.at(Tok::Minus) || state_.at(Tok::Star)) {
      return ptxInfix(state_.kind());
    }
    for (const Operator op : {Operator::FloorDivide, Operator::CeilDivide, Operator::Modulo}) {
      if (state_.atWord(name(op))) return {op, ptxInfix(Tok::Star).precedence};
    }
    return state_.atWord("xor") ? ptxInfix(Tok::Caret) : Infix{};
  }

  // binary := unary (operator unary)*, grouped by precedence and then from the left
  Result<> readBinary(int leastPrecedence) {
    const size_t first = state_.nodes.size();
    const unsigned depth = state_.depth;
    TRY(readUnary());
    unsigned operators = 0;
    for (Infix next = infix(); next.precedence >= leastPrecedence; next = infix()) {
      // Each operator makes the tree a level deeper. To bound the depth, the rest of a long run
      // such as a + b + c + ... becomes one Chain of Steps.
      if (++operators <= kLongestRun + 1) {
        TRY(state_.descend());
        const bool isShort = operators <= kLongestRun;
        state_.wrap(first, isShort ? Kind::Binary : Kind::Chain, isShort ? next.op : Operator{});
      }
      const size_t owner = operators > kLongestRun ? state_.open(Kind::Step) : first;
      state_.nodes[owner].op = next.op;
      state_.cursor.advance();
      TRY(readBinary(next.precedence + 1));
      state_.close(owner);
      state_.close(first);
    }
    state_.depth = depth;
    return Done{};
  }

  Operator prefix() const {
    if (state_.at(Tok::Minus)) return Operator::Subtract;
    if (state_.at(Tok::Plus)) return Operator::Add;
    if (!isPtx_) return Operator::None;
    if (state_.at(Tok::Bang)) return Operator::Not;
    if (state_.at(Tok::Tilde)) return Operator::Complement;
    if (!state_.at(Tok::LParen)) return Operator::None;
    const std::string_view type = state_.cursor.spelling(state_.cursor.next().range);
    return type == ".s64"   ? Operator::ToSigned
           : type == ".u64" ? Operator::ToUnsigned
                            : Operator::None;
  }

  // unary := ('+' | '-' | '!' | '~' | '(.s64)' | '(.u64)') unary | primary
  Result<> readUnary() {
    const Operator op = prefix();
    if (op == Operator::None) return readPrimary();
    const size_t unary = state_.open(Kind::Unary);
    state_.nodes[unary].op = op;
    state_.cursor.advance();
    if (op == Operator::ToSigned || op == Operator::ToUnsigned) {
      state_.cursor.advance();
      TRY(state_.expect(Tok::RParen, "')' to close the cast"));
    }
    TRY(state_.descend());
    TRY(readUnary());
    --state_.depth;
    return state_.close(unary);
  }

  // primary := (number | name) ('(' expression ')')? | '(' expression ')'
  Result<> readPrimary() {
    const size_t first = state_.nodes.size();
    if (state_.at(Tok::Number)) {
      TRY(state_.readNumber());
    } else if (state_.at(Tok::Name) && infix().op == Operator::None) {
      readName();
    } else if (state_.at(Tok::LParen)) {
      const uint32_t start = state_.here().offset;
      TRY(readParenthesized());
      state_.nodes[first].range = {start, state_.cursor.previousEnd() - start};
      return Done{};
    } else {
      return state_.expected("a value");
    }
    if (!isPtx_ || !state_.at(Tok::LParen)) return Done{};
    state_.wrap(first, Kind::Apply);
    TRY(readParenthesized());
    return state_.close(first);
  }

  Result<> readParenthesized() {
    state_.cursor.advance();
    TRY(readNested());
    return state_.expect(Tok::RParen, "')'");
  }

  // A config's variable may have dots in its name.
  void readName() {
    const size_t name = state_.nodes.size();
    state_.takeName(Kind::Name);
    while (!isPtx_ && state_.at(Tok::DotWord) &&
           state_.here().offset == state_.cursor.previousEnd()) {
      state_.cursor.advance();
      state_.close(name);
      syntax::Node& node = state_.nodes[name];
      node.value = state_.names.borrow(state_.cursor.spelling(node.range));
    }
  }

  ReaderState& state_;
  bool isPtx_;
};

}  // namespace

Result<> readExpression(ReaderState& state, Grammar grammar) {
  const Tok next = state.cursor.next().kind;
  if (state.at(Tok::Number) &&
      (next == Tok::Comma || next == Tok::Semicolon || next == Tok::RBracket)) {
    return state.readNumber();
  }
  return ExpressionReader(state, grammar).readExpression();
}

}  // namespace heddle::frontend
