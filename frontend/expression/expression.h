#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::frontend {

using Variables = std::map<std::string, int64_t, std::less<>>;

struct ExpressionTree;

// Arithmetic over 64-bit integers and named variables, for configs and workloads:
// + - * floordiv ceildiv mod xor, and parentheses. Failures are InputErrors that quote the text.
class Expression {
 public:
  static Expression parse(std::string_view text);

  // Refuses an unknown variable, a division by zero and an overflow.
  int64_t evaluate(const Variables& variables = {}) const;
  // In order of first use.
  std::vector<std::string> variables() const;
  const std::string& text() const { return text_; }
  const ExpressionTree& tree() const { return *tree_; }

 private:
  std::string text_;
  std::shared_ptr<const ExpressionTree> tree_;
};

// An expression flattened for inner loops, such as mapping every address to an L2 slice. Dividing
// by a constant is a shift or a multiplication. Arithmetic wraps, and x floordiv 0 is 0.
class CompiledExpression {
 public:
  // Always 0.
  CompiledExpression();
  // `inputs` are the variables passed to each call, in order; any other must be in `constants`.
  CompiledExpression(const Expression& expression, const std::vector<std::string>& inputs,
                     const Variables& constants = {});

  int64_t operator()(std::span<const int64_t> inputs) const;
  int64_t operator()(int64_t input) const { return (*this)(std::span(&input, 1)); }
  // Replaces each value of the only input with the result. Each step is decoded once for many.
  void evaluateEach(std::span<int64_t> values) const;

 private:
  struct Program;
  std::shared_ptr<const Program> program_;
};

}  // namespace heddle::frontend
