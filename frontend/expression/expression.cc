#include "frontend/expression/expression.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "frontend/expression/tree.h"
#include "frontend/read/reader_state.h"
#include "isa/error.h"
#include "isa/text.h"

namespace heddle::frontend {
namespace {

using syntax::Kind;
using syntax::Node;
using syntax::Operator;

// Says what to write in place of an operator of C or Python that expressions lack.
void refuseForeignOperators(std::string_view text) {
  constexpr std::pair<std::string_view, std::string_view> kAdvice[] = {
      {"/", "write 'floordiv' or 'ceildiv' to say how a division rounds"},
      {"%", "write 'mod' for a remainder"},
      {"^", "write 'xor' for exclusive or; there is no power operator"},
      {"**", "there is no power operator"},
      {"<<", "multiply by a power of two to shift left"},
      {">>", "use 'floordiv' by a power of two to shift right"},
      {"&", "use 'mod' by a power of two to keep low bits"}};
  for (const auto& [symbol, advice] : kAdvice) {
    if (text.find(symbol) != std::string_view::npos) refuseExpression(text, advice);
  }
}

void refuseDoubtfulNumbers(const ExpressionTree& tree) {
  for (const Node& node : tree.syntax.nodes) {
    const std::string_view text =
        std::string_view(tree.text).substr(node.range.offset, node.range.length);
    const char* reason = nullptr;
    if (node.kind == Kind::Float32 || node.kind == Kind::Float64) {
      reason = "is not written as a whole number";
    } else if (node.kind == Kind::Integer &&
               (node.value > INT64_MAX || node.has(syntax::kWrapped))) {
      reason = "does not fit in a signed 64-bit integer";
    } else if (node.kind == Kind::Integer && node.value > 7 && !node.has(syntax::kHex) &&
               text[text.find_first_of("0123456789")] == '0') {
      reason = "could be octal or decimal: drop the leading zero";
    }
    if (reason) refuseExpression(tree.text, fmt::format("'{}' {}", text, reason));
  }
}

struct Evaluator {
  std::string_view text;
  const Variables& variables;

  static int64_t number(int64_t value) { return value; }

  int64_t variable(std::string_view name) const {
    if (const auto found = variables.find(name); found != variables.end()) return found->second;
    std::vector<std::string> known;
    for (const auto& entry : variables) known.push_back(entry.first);
    refuseUnknownVariable(text, name, known);
  }

  int64_t apply(const Node& node, int64_t a, int64_t b) const {
    const auto refuse = [&](std::string_view reason) {
      refuseExpression(
          text, fmt::format("'{}' {}", text.substr(node.range.offset, node.range.length), reason));
    };
    int64_t result = 0;
    bool overflows = false;
    switch (node.op) {
      case Operator::Add:
        overflows = __builtin_add_overflow(a, b, &result);
        break;
      case Operator::Subtract:
        overflows = __builtin_sub_overflow(a, b, &result);
        break;
      case Operator::Multiply:
        overflows = __builtin_mul_overflow(a, b, &result);
        break;
      case Operator::Xor:
        return a ^ b;
      default:
        if (b == 0) refuse("divides by zero");
        if (node.op == Operator::Modulo) return modulo(a, b);
        overflows = a == INT64_MIN && b == -1;
        result = floorDivide(a, b) + (node.op == Operator::CeilDivide && modulo(a, b) != 0);
    }
    if (overflows) refuse("overflows 64 bits");
    return result;
  }
};

}  // namespace

void refuseExpression(std::string_view text, std::string_view reason) {
  // A long message is shortened to the start of the text and the end of the reason, which say the
  // most.
  constexpr size_t kLongest = 200;
  const size_t cut = reason.size() - std::min(reason.size(), 2 * kLongest);
  throw InputError(fmt::format("in '{}{}': {}{}", text.substr(0, kLongest),
                               text.size() > kLongest ? "..." : "", cut > 0 ? "..." : "",
                               reason.substr(cut)));
}

void refuseUnknownVariable(std::string_view text, std::string_view name,
                           const std::vector<std::string>& known) {
  isa::NearMiss near(name);
  for (const std::string& candidate : known) near.consider(candidate);
  std::string advice;
  if (!known.empty()) advice = "; there is " + isa::listOfChoices(known);
  if (!near.best().empty()) advice = fmt::format("; did you mean '{}'?", near.best());
  refuseExpression(text, fmt::format("'{}' is not defined{}", name, advice));
}

Expression Expression::parse(std::string_view text) {
  // The length is limited because flattening takes quadratic time.
  if (constexpr size_t kLongest = 1 << 16; text.size() > kLongest) {
    throw InputError(fmt::format("an expression has at most {} characters", kLongest));
  }
  refuseForeignOperators(text);
  auto tree = std::make_shared<ExpressionTree>();
  tree->text = text;
  std::vector<isa::Diagnostic> diagnostics;
  // Making a lexer takes far longer than reading an expression, so all share one. It is never
  // destroyed, since the CUDA libraries may still need it while a program exits.
  static std::mutex mutex;
  static TokenSupply& supply = *new TokenSupply;
  const std::lock_guard lock(mutex);
  Cursor cursor(tree->text, {0, static_cast<uint32_t>(text.size())}, supply, false);
  cursor.moveTo(0);
  ReaderState state(cursor, tree->syntax, diagnostics);
  if (readConfigExpression(state) && !state.at(Tok::End)) state.expected("an operator");
  if (!diagnostics.empty()) {
    refuseExpression(text, fmt::format("{} (column {})", diagnostics[0].message,
                                       diagnostics[0].range.offset + 1));
  }
  refuseDoubtfulNumbers(*tree);

  Expression expression;
  expression.text_ = text;
  expression.tree_ = std::move(tree);
  return expression;
}

int64_t Expression::evaluate(const Variables& variables) const {
  const Evaluator evaluator{text_, variables};
  return visit(tree_->root(), tree_->syntax.names, evaluator);
}

std::vector<std::string> Expression::variables() const {
  std::vector<std::string> names;
  for (const Node& node : tree_->syntax.nodes) {
    if (node.kind != Kind::Name) continue;
    const std::string_view name = tree_->syntax.names[node.value];
    if (std::ranges::find(names, name) == names.end()) names.emplace_back(name);
  }
  return names;
}

}  // namespace heddle::frontend
