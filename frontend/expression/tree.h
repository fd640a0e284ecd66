#pragma once

#include <cstdint>
#include <string>

#include "frontend/syntax/syntax.h"

namespace heddle::frontend {

struct ExpressionTree {
  std::string text;
  syntax::Module syntax;  // one tree, whose names are in `text`

  const syntax::Node& root() const { return syntax.nodes.front(); }
};

// Folds a tree from the leaves up. The visitor has number(int64_t), variable(name) and
// apply(node, left, right); a unary operator has 0 on its left.
template <typename Visitor>
auto visit(const syntax::Node& node, const syntax::Names& names, Visitor& visitor)
    -> decltype(visitor.number(0)) {
  if (node.kind == syntax::Kind::Integer) return visitor.number(static_cast<int64_t>(node.value));
  if (node.kind == syntax::Kind::Name) return visitor.variable(names[node.value]);
  const syntax::Node& first = node.firstChild();
  auto value = visit(first, names, visitor);
  if (node.kind == syntax::Kind::Unary) return visitor.apply(node, visitor.number(0), value);
  if (node.kind == syntax::Kind::Binary) {
    return visitor.apply(node, value, visit(first.nextSibling(), names, visitor));
  }
  for (const syntax::Node& step : childrenOf(node).withoutFirst()) {
    value = visitor.apply(step, value, visit(step.firstChild(), names, visitor));
  }
  return value;
}

// These wrap, and give 0 for a divisor of 0. The modulus has the divisor's sign.
constexpr int64_t wrappingAdd(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}
constexpr int64_t wrappingMultiply(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
}
constexpr int64_t floorDivide(int64_t a, int64_t b) {
  if (b == 0 || b == -1) return wrappingMultiply(a, b);
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}
constexpr int64_t modulo(int64_t a, int64_t b) {
  return wrappingAdd(a, wrappingMultiply(wrappingMultiply(floorDivide(a, b), b), -1));
}

// Throws an InputError that quotes the text.
[[noreturn]] void refuseExpression(std::string_view text, std::string_view reason);
[[noreturn]] void refuseUnknownVariable(std::string_view text, std::string_view name,
                                        const std::vector<std::string>& known);

}  // namespace heddle::frontend
