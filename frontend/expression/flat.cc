#include "frontend/expression/flat.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <optional>

#include "frontend/expression/tree.h"

namespace heddle::frontend {
namespace {

using syntax::Operator;
using LocalKind = FlatLocal::Kind;

// a + factor * b, unless one of its numbers overflows.
std::optional<FlatRow> combineExactly(FlatRow a, const FlatRow& b, int64_t factor) {
  const auto accumulate = [&](int64_t& sum, int64_t term) {
    __extension__ const __int128 exact = sum + static_cast<__int128>(term) * factor;
    sum = static_cast<int64_t>(exact);
    return sum == exact;
  };
  if (!accumulate(a.constant, b.constant)) return std::nullopt;
  for (const auto& [column, coefficient] : b.coefficients) {
    int64_t& sum = a.coefficients[column];
    if (!accumulate(sum, coefficient)) return std::nullopt;
    if (sum == 0) a.coefficients.erase(column);
  }
  return a;
}

class Flattener {
 public:
  Flattener(std::string_view text, FlatExpression& flat, const Variables& constants)
      : text_(text), flat_(flat), constants_(constants) {}

  static FlatRow number(int64_t value) { return {{}, value}; }

  FlatRow variable(std::string_view name) const {
    if (const auto input = std::ranges::find(flat_.inputs, name); input != flat_.inputs.end()) {
      return column(input - flat_.inputs.begin());
    }
    if (const auto found = constants_.find(name); found != constants_.end()) {
      return number(found->second);
    }
    std::vector<std::string> known = flat_.inputs;
    for (const auto& entry : constants_) known.push_back(entry.first);
    refuseUnknownVariable(text_, name, known);
  }

  FlatRow apply(const syntax::Node& node, const FlatRow& a, const FlatRow& b) {
    node_ = &node;
    if (node.op == Operator::Add) return combine(a, b, 1);
    if (node.op == Operator::Subtract) return combine(a, b, -1);
    if (node.op == Operator::Multiply) return multiply(a, b);
    if (node.op == Operator::Xor) {
      if (a.isConstant() && b.isConstant()) return number(a.constant ^ b.constant);
      return symmetric(LocalKind::Xor, a, b);
    }
    if (b == number(0)) refuse("divides by zero");
    if (node.op == Operator::FloorDivide) return divide(a, b);
    if (a.isConstant() && b.isConstant()) {
      const int64_t rest = modulo(a.constant, b.constant);
      return node.op == Operator::Modulo ? number(rest)
                                         : combine(divide(a, b), number(1), rest != 0);
    }
    if (node.op == Operator::Modulo) return combine(a, multiply(divide(a, b), b), -1);
    if (b.isConstant() && b.constant > 0) return divide(combine(a, number(b.constant - 1), 1), b);
    return scale(divide(scale(a, -1), b), -1);
  }

 private:
  [[noreturn]] void refuse(std::string_view reason) const {
    const std::string_view part = text_.substr(node_->range.offset, node_->range.length);
    refuseExpression(text_, fmt::format("'{}' {}", part, reason));
  }

  FlatRow combine(const FlatRow& a, const FlatRow& b, int64_t factor) const {
    std::optional<FlatRow> sum = combineExactly(a, b, factor);
    if (!sum) refuse("overflows 64 bits");
    return std::move(*sum);
  }

  // In a hash such as (a * k mod m) * k, the coefficients can overflow although the values are
  // small. Such a product becomes a local, and is not multiplied out.
  FlatRow scale(const FlatRow& row, int64_t factor) {
    if (row.coefficients.size() < 2 || combineExactly({}, row, factor))
      return combine({}, row, factor);
    return local({LocalKind::Product, row, number(factor)});
  }

  static FlatRow column(size_t index) { return {{{static_cast<uint32_t>(index), 1}}, 0}; }

  FlatRow local(const FlatLocal& wanted) {
    const size_t index = std::ranges::find(flat_.locals, wanted) - flat_.locals.begin();
    if (index == flat_.locals.size()) flat_.locals.push_back(wanted);
    return column(flat_.inputs.size() + index);
  }

  FlatRow symmetric(LocalKind kind, const FlatRow& a, const FlatRow& b) {
    const FlatLocal swapped{kind, b, a};
    return local(std::ranges::count(flat_.locals, swapped) > 0 ? swapped : FlatLocal{kind, a, b});
  }

  FlatRow multiply(const FlatRow& a, const FlatRow& b) {
    if (a.isConstant()) return scale(b, a.constant);
    if (b.isConstant()) return scale(a, b.constant);
    return symmetric(LocalKind::Product, a, b);
  }

  FlatRow divide(FlatRow a, const FlatRow& b) {
    if (b == number(-1)) return scale(a, -1);
    if (a.isConstant() && b.isConstant()) return number(floorDivide(a.constant, b.constant));
    if (!b.isConstant() || b.constant == INT64_MIN) return local({LocalKind::FloorDivision, a, b});
    if (b.constant < 0) return divide(scale(a, -1), scale(b, -1));

    // (g x + c) floordiv (g d) is (x + c floordiv g) floordiv d.
    int64_t common = b.constant;
    for (const auto& entry : a.coefficients) common = std::gcd(common, entry.second % common);
    for (auto& entry : a.coefficients) entry.second /= common;
    a.constant = floorDivide(a.constant, common);
    if (common == b.constant) return a;
    return local({LocalKind::FloorDivision, a, number(b.constant / common)});
  }

  std::string_view text_;
  FlatExpression& flat_;
  const Variables& constants_;
  const syntax::Node* node_ = nullptr;  // The operator being applied, which messages quote.
};

std::string columnName(const FlatExpression& flat, size_t column) {
  return column < flat.inputs.size() ? flat.inputs[column]
                                     : fmt::format("%{}", column - flat.inputs.size());
}

std::string rowText(const FlatExpression& flat, const FlatRow& row, bool asOperand) {
  std::string text;
  const auto addTerm = [&](int64_t coefficient, const std::string& name) {
    const uint64_t size = coefficient < 0 ? 0 - static_cast<uint64_t>(coefficient) : coefficient;
    text += text.empty() ? (coefficient < 0 ? "-" : "") : (coefficient < 0 ? " - " : " + ");
    if (size != 1 || name.empty()) text += fmt::format("{}{}", size, name.empty() ? "" : " * ");
    text += name;
  };
  for (const auto& [column, coefficient] : row.coefficients) {
    addTerm(coefficient, columnName(flat, column));
  }
  if (row.constant != 0 || text.empty()) addTerm(row.constant, "");
  return asOperand && text.find(' ') != std::string::npos ? fmt::format("({})", text) : text;
}

}  // namespace

FlatExpression flatten(const Expression& expression, const std::vector<std::string>& inputs,
                       const Variables& constants) {
  FlatExpression flat{.inputs = inputs};
  Flattener flattener(expression.text(), flat, constants);
  flat.result = visit(expression.tree().root(), expression.tree().syntax.names, flattener);
  return flat;
}

std::string_view name(FlatLocal::Kind kind) {
  constexpr std::string_view kOperators[] = {"floordiv", "xor", "*"};
  return kOperators[static_cast<size_t>(kind)];
}

std::string toString(const FlatExpression& flat) {
  std::string text;
  for (size_t i = 0; i < flat.locals.size(); ++i) {
    const FlatLocal& local = flat.locals[i];
    text += fmt::format("%{} = {} {} {}\n", i, rowText(flat, local.left, true), name(local.kind),
                        rowText(flat, local.right, true));
  }
  std::string names;
  std::string coefficients;
  for (size_t column = 0; column < flat.inputs.size() + flat.locals.size(); ++column) {
    const auto found = flat.result.coefficients.find(column);
    names += columnName(flat, column) + ", ";
    coefficients +=
        fmt::format("{}, ", found == flat.result.coefficients.end() ? 0 : found->second);
  }
  return text + fmt::format("result = {}\ncoefficients of [{}1] = [{}{}]\n",
                            rowText(flat, flat.result, false), names, coefficients,
                            flat.result.constant);
}

}  // namespace heddle::frontend
