// PTX ISA, "Constant Expressions" and "Integer Constant Expression Evaluation".

#include <fmt/core.h>

#include <bit>

#include "frontend/check/check_state.h"

namespace heddle::frontend {
namespace {

using isa::Notation;
using syntax::Kind;
using syntax::Node;
using syntax::Operator;

Constant integer(uint64_t bits, bool isUnsigned = false) {
  const bool negative = static_cast<int64_t>(bits) < 0;
  return {bits,
          !negative    ? Notation::Decimal
          : isUnsigned ? Notation::Hex
                       : Notation::Negative,
          isUnsigned};
}

Constant real(double value) { return {std::bit_cast<uint64_t>(value), Notation::Float64}; }
bool isReal(const Constant& constant) { return isFloatNotation(constant.notation); }

template <typename T>
std::optional<Constant> compare(Operator op, T a, T b) {
  // clang-format off
  switch (op) {
    case Operator::Less: return integer(a < b);
    case Operator::Greater: return integer(a > b);
    case Operator::LessEqual: return integer(a <= b);
    case Operator::GreaterEqual: return integer(a >= b);
    case Operator::Equal: return integer(a == b);
    case Operator::NotEqual: return integer(a != b);
    default: return std::nullopt;
  }
  // clang-format on
}

class Evaluator {
 public:
  explicit Evaluator(CheckState& state) : state_(state) {}

  Result<Constant> evaluate(const Node& node) {
    switch (node.kind) {
      case Kind::Integer: {
        Constant constant = integer(node.value, node.has(syntax::kUnsigned));
        if (node.has(syntax::kHex)) constant.notation = Notation::Hex;
        return constant;
      }
      case Kind::Float32:
        return Constant{node.value, Notation::Float32};
      case Kind::Float64:
        return Constant{node.value, Notation::Float64};
      case Kind::Unary:
        return unary(node);
      case Kind::Binary: {
        TRY_ASSIGN(const Constant left, operand(node.firstChild()));
        return binary(node, left, node.firstChild().nextSibling());
      }
      case Kind::Chain:
        return chain(node);
      case Kind::Conditional:
        return conditional(node);
      case Kind::Name:
        if (state_.text(node) == "WARP_SZ") return integer(syntax::kWarpSize);
        return invalid(node, fmt::format("'{}' is not a constant", state_.text(node)));
      default:
        return invalid(node, "expected a constant");
    }
  }

 private:
  Failure invalid(const Node& node, std::string message) {
    return state_.fail(isa::DiagnosticCode::InvalidConstant, node.range, std::move(message));
  }

  Failure needsIntegers(const Node& node) {
    return invalid(node, fmt::format("'{}' applies only to integers",
                                     node.op == Operator::Xor ? "^" : name(node.op)));
  }

  Result<Constant> operand(const Node& node) {
    if (node.kind != Kind::Float32) return evaluate(node);
    // ptxas allows a 0f constant here only in parentheses, which make it longer than `0fXXXXXXXX`.
    // It then takes the bits for those of a double.
    if (constexpr uint32_t kBareLength = 10; node.range.length > kBareLength) {
      return Constant{node.value, Notation::Float64};
    }
    return invalid(node, "a '0f' constant is exact, and cannot be part of an expression");
  }

  Result<Constant> unary(const Node& node) {
    TRY_ASSIGN(const Constant a, operand(node.firstChild()));
    if (node.op == Operator::Add) return a;
    if (isReal(a)) {
      if (node.op == Operator::Subtract) return real(-std::bit_cast<double>(a.bits));
      return needsIntegers(node);
    }
    if (node.op == Operator::Subtract) return integer(0 - a.bits, a.isUnsigned);
    if (node.op == Operator::Not) return integer(a.bits == 0);
    if (node.op == Operator::Complement) return integer(~a.bits, true);
    return integer(a.bits, node.op == Operator::ToUnsigned);
  }

  Result<Constant> chain(const Node& node) {
    TRY_ASSIGN(Constant value, operand(node.firstChild()));
    for (const Node& step : childrenOf(node).withoutFirst()) {
      TRY_ASSIGN(value, binary(step, value, step.firstChild()));
    }
    return value;
  }

  Result<Constant> binary(const Node& node, const Constant& a, const Node& right) {
    TRY_ASSIGN(const Constant b, operand(right));
    if (isReal(a) != isReal(b)) {
      return invalid(node, "an expression cannot mix integers with floating-point numbers");
    }
    if (!isReal(a)) return onIntegers(node, a, b);
    const auto x = std::bit_cast<double>(a.bits);
    const auto y = std::bit_cast<double>(b.bits);
    if (const std::optional<Constant> truth = compare(node.op, x, y)) return *truth;
    if (node.op == Operator::Add) return real(x + y);
    if (node.op == Operator::Subtract) return real(x - y);
    if (node.op == Operator::Multiply) return real(x * y);
    if (node.op != Operator::Divide) return needsIntegers(node);
    if (y == 0) return invalid(node, "this divides by zero");
    return real(x / y);
  }

  Result<Constant> onIntegers(const Node& node, const Constant& a, const Constant& b) {
    const bool isUnsigned = a.isUnsigned || b.isUnsigned;
    const uint64_t x = a.bits;
    const uint64_t y = b.bits;
    const auto signedX = static_cast<int64_t>(x);
    const auto signedY = static_cast<int64_t>(y);
    if (const auto truth =
            isUnsigned ? compare(node.op, x, y) : compare(node.op, signedX, signedY)) {
      return *truth;
    }
    if (y == 0 && (node.op == Operator::Divide || node.op == Operator::Remainder)) {
      return invalid(node, "this divides by zero");
    }
    // clang-format off
    switch (node.op) {
      case Operator::Add: return integer(x + y, isUnsigned);
      case Operator::Subtract: return integer(x - y, isUnsigned);
      case Operator::Multiply: return integer(x * y, isUnsigned);
      case Operator::Divide: return isUnsigned ? integer(x / y, true) : integer(signedY == -1 ? 0 - x : signedX / signedY);
      case Operator::Remainder: return integer(x % y, true);
      case Operator::ShiftLeft: return integer(x << (y % 64), a.isUnsigned);
      case Operator::ShiftRight: return a.isUnsigned ? integer(x >> (y % 64), true) : integer(signedX >> (y % 64));
      case Operator::And: return integer(x & y, isUnsigned);
      case Operator::Xor: return integer(x ^ y, isUnsigned);
      case Operator::Or: return integer(x | y, isUnsigned);
      case Operator::LogicalAnd: return integer(x != 0 && y != 0);
      case Operator::LogicalOr: return integer(x != 0 || y != 0);
      default: return invalid(node, "PTX has no such operator");
    }
    // clang-format on
  }

  // The manual converts both choices to one type, but ptxas keeps that of the chosen one.
  Result<Constant> conditional(const Node& node) {
    const Node& test = node.firstChild();
    TRY_ASSIGN(const uint64_t truth, evaluateInteger(state_, test, "a condition"));
    TRY_ASSIGN(const Constant a, operand(test.nextSibling()));
    TRY_ASSIGN(const Constant b, operand(test.nextSibling().nextSibling()));
    if (isReal(a) || isReal(b)) return invalid(node, "'?:' chooses only between integers");
    return truth != 0 ? a : b;
  }

  CheckState& state_;
};

}  // namespace

Result<Constant> evaluate(CheckState& state, const Node& expression) {
  return Evaluator(state).evaluate(expression);
}

Result<uint64_t> evaluateInteger(CheckState& state, const Node& expression, std::string_view what) {
  TRY_ASSIGN(const Constant constant, evaluate(state, expression));
  if (!isReal(constant)) return constant.bits;
  return state.fail(isa::DiagnosticCode::InvalidConstant, expression.range,
                    fmt::format("{} has to be an integer", what));
}

}  // namespace heddle::frontend
