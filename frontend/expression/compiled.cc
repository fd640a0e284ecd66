// Runs a flat expression as a straight list of steps.

#include <algorithm>
#include <array>
#include <bit>

#include "frontend/expression/expression.h"
#include "frontend/expression/flat.h"
#include "frontend/expression/tree.h"

namespace heddle::frontend {
namespace {

// Each step gives one value from the values a and b, and the constant k.
struct Step {
  enum class Kind : uint8_t {
    Constant,     // k
    Input,        // inputs[a]
    AddMultiple,  // a + k * b
    AddConstant,  // a + k
    Shift,        // a >> shift
    Reciprocal,   // a floordiv d, where k is 2^(64 + shift) / d, rounded up
    Xor,
    Product,
    Quotient,
  };
  Kind kind;
  uint8_t shift = 0;
  uint32_t a = 0;
  uint32_t b = 0;
  int64_t k = 0;
};

// Many inputs are evaluated in batches of these sizes, which the host's vectors work through.
constexpr size_t kSmallBatch = 8;
constexpr size_t kLargeBatch = 64;

using Kind = Step::Kind;
__extension__ using Wide = unsigned __int128;

// Divides by multiplying with the divisor's scaled reciprocal, which is exact for values from 0 to
// 2^63 - 1. For a negative x, x floordiv d is ~(~x floordiv d): -7 floordiv 3 is ~(6 floordiv 3),
// or -3. `sign` is all ones for a negative value, so the two xors do that without a branch.
int64_t divideByReciprocal(int64_t value, const Step& step) {
  const int64_t sign = value >> 63;
  const Wide product = Wide{static_cast<uint64_t>(value ^ sign)} * static_cast<uint64_t>(step.k);
  return static_cast<int64_t>(static_cast<uint64_t>(product >> 64) >> step.shift) ^ sign;
}

// Does the same for a value and a divisor that are below 2^31, for which the upper half of the
// reciprocal is precise enough. Vector instructions have that product, but not the wider one.
int64_t divideSmallByReciprocal(int64_t value, const Step& step) {
  const uint32_t reciprocal = (static_cast<uint64_t>(step.k) >> 32) + 1;
  return static_cast<int64_t>(uint64_t{static_cast<uint32_t>(value)} * reciprocal >>
                              (32 + step.shift));
}

template <size_t kWidth>
bool areSmall(const int64_t* values) {
  int64_t any = 0;
  for (size_t i = 0; i < kWidth; ++i) any |= values[i];
  return any >> 31 == 0;
}

template <size_t kWidth, class Compute>
void computeEach(int64_t* __restrict result, const int64_t* a, const int64_t* b, Compute compute) {
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (size_t i = 0; i < kWidth; ++i) result[i] = compute(a[i], b[i]);
}

// Calls apply(compute), where compute(a, b) is the step's value from those of its operands.
template <class Apply>
void withOperation(const Step& step, Apply apply) {
  const int64_t k = step.k;
  const unsigned shift = step.shift;
  // clang-format off
  switch (step.kind) {
    case Kind::Constant: return apply([k](int64_t, int64_t) { return k; });
    case Kind::AddMultiple: return apply([k](int64_t a, int64_t b) { return wrappingAdd(a, wrappingMultiply(k, b)); });
    case Kind::Input:
    case Kind::AddConstant: return apply([k](int64_t a, int64_t) { return wrappingAdd(a, k); });
    case Kind::Shift: return apply([shift](int64_t a, int64_t) { return a >> shift; });
    case Kind::Reciprocal: return apply([step](int64_t a, int64_t) { return divideByReciprocal(a, step); });
    case Kind::Xor: return apply([](int64_t a, int64_t b) { return a ^ b; });
    case Kind::Product: return apply([](int64_t a, int64_t b) { return wrappingMultiply(a, b); });
    case Kind::Quotient: return apply([](int64_t a, int64_t b) { return floorDivide(a, b); });
  }
  // clang-format on
}

// Evaluates kWidth sets of inputs. Each input and each step has that many adjacent values.
template <size_t kWidth>
const int64_t* run(std::span<const Step> steps, const int64_t* inputs, int64_t* values) {
  for (size_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    const int64_t* a = (step.kind == Kind::Input ? inputs : values) + step.a * kWidth;
    const int64_t* b = values + step.b * kWidth;
    int64_t* result = values + index * kWidth;
    const auto apply = [&](auto compute) { computeEach<kWidth>(result, a, b, compute); };
    if (kWidth > 1 && step.kind == Kind::Reciprocal && step.shift < 31 && areSmall<kWidth>(a)) {
      apply([step](int64_t value, int64_t) { return divideSmallByReciprocal(value, step); });
    } else {
      withOperation(step, apply);
    }
  }
  return values + (steps.size() - 1) * kWidth;
}

// Calls use(values) with room for the values of so many steps, on the stack if they fit.
template <size_t kWidth, class Use>
auto withValues(size_t steps, Use use) {
  const size_t count = steps * kWidth;
  constexpr size_t kValuesOnStack = 4096;
  if (count > kValuesOnStack) [[unlikely]]
    return use(std::vector<int64_t>(count).data());
  alignas(64) int64_t values[kValuesOnStack];
  std::fill_n(values, kWidth, 0);  // The first step reads these as its unused operands.
  return use(values);
}

// Replaces the first kWidth of the inputs with their results, or all if there are fewer. Returns
// the rest.
template <size_t kWidth>
std::span<int64_t> evaluateSome(std::span<const Step> steps, std::span<int64_t> inputs) {
  const size_t count = std::min(kWidth, inputs.size());
  withValues<kWidth>(steps.size(), [&](int64_t* values) {
    if (count == kWidth) {
      std::copy_n(run<kWidth>(steps, inputs.data(), values), kWidth, inputs.begin());
      return;
    }
    std::array<int64_t, kWidth> padded{};
    std::copy_n(inputs.begin(), count, padded.begin());
    std::copy_n(run<kWidth>(steps, padded.data(), values), count, inputs.begin());
  });
  return inputs.subspan(count);
}

void evaluateBatches(std::span<const Step> steps, std::span<int64_t> inputs) {
  while (inputs.size() > 2 * kSmallBatch) inputs = evaluateSome<kLargeBatch>(steps, inputs);
  while (!inputs.empty()) inputs = evaluateSome<kSmallBatch>(steps, inputs);
}

#ifdef __x86_64__
[[gnu::target("avx2"), gnu::flatten]] void evaluateWithAvx2(std::span<const Step> steps,
                                                            std::span<int64_t> inputs) {
  evaluateBatches(steps, inputs);
}
[[gnu::target("avx512dq,avx512vl"), gnu::flatten]] void evaluateWithAvx512(
    std::span<const Step> steps, std::span<int64_t> inputs) {
  evaluateBatches(steps, inputs);
}
#endif

class Compiler {
 public:
  explicit Compiler(const FlatExpression& flat) : flat_(flat) {}

  std::vector<Step> compile() {
    // The last step's value is the result.
    if (const uint32_t result = row(flat_.result); result + 1 != steps_.size()) {
      add({.kind = Kind::AddConstant, .a = result});
    }
    return std::move(steps_);
  }

 private:
  uint32_t add(const Step& step) {
    steps_.push_back(step);
    return steps_.size() - 1;
  }

  uint32_t row(const FlatRow& sum) {
    if (const auto known = std::ranges::find(rows_, sum, &Known::row); known != rows_.end()) {
      return known->value;
    }
    const auto plain = std::ranges::find_if(sum.coefficients, [](auto t) { return t.second == 1; });
    const bool hasPlain = plain != sum.coefficients.end();
    uint32_t value =
        hasPlain ? column(plain->first) : add({.kind = Kind::Constant, .k = sum.constant});
    for (const auto& [index, coefficient] : sum.coefficients) {
      if (hasPlain && index == plain->first) continue;
      value = add({.kind = Kind::AddMultiple, .a = value, .b = column(index), .k = coefficient});
    }
    if (hasPlain && sum.constant != 0) {
      value = add({.kind = Kind::AddConstant, .a = value, .k = sum.constant});
    }
    rows_.push_back({sum, value});
    return value;
  }

  uint32_t column(uint32_t index) {
    if (const auto known = columns_.find(index); known != columns_.end()) return known->second;
    const uint32_t value = index < flat_.inputs.size()
                               ? add({.kind = Kind::Input, .a = index})
                               : local(flat_.locals[index - flat_.inputs.size()]);
    return columns_[index] = value;
  }

  uint32_t local(const FlatLocal& local) {
    const uint32_t left = row(local.left);
    const bool divides = local.kind == FlatLocal::Kind::FloorDivision;
    if (!divides || !local.right.isConstant() || local.right.constant < 0) {
      const bool isXor = local.kind == FlatLocal::Kind::Xor;
      return add({.kind = divides ? Kind::Quotient
                          : isXor ? Kind::Xor
                                  : Kind::Product,
                  .a = left,
                  .b = row(local.right)});
    }
    const auto divisor = static_cast<uint64_t>(local.right.constant);
    const auto shift = static_cast<uint8_t>(std::bit_width(divisor) - 1);
    if (std::has_single_bit(divisor)) return add({.kind = Kind::Shift, .shift = shift, .a = left});
    const auto reciprocal = static_cast<int64_t>((Wide{1} << (64 + shift)) / divisor + 1);
    return add({.kind = Kind::Reciprocal, .shift = shift, .a = left, .k = reciprocal});
  }

  struct Known {
    FlatRow row;
    uint32_t value;
  };

  const FlatExpression& flat_;
  std::vector<Step> steps_;
  std::vector<Known> rows_;
  std::map<uint32_t, uint32_t> columns_;
};

}  // namespace

struct CompiledExpression::Program {
  std::vector<Step> steps{{.kind = Kind::Constant}};
};

CompiledExpression::CompiledExpression() : program_(std::make_shared<Program>()) {}

CompiledExpression::CompiledExpression(const Expression& expression,
                                       const std::vector<std::string>& inputs,
                                       const Variables& constants)
    : program_(std::make_shared<Program>(
          Program{Compiler(flatten(expression, inputs, constants)).compile()})) {}

[[gnu::flatten]] int64_t CompiledExpression::operator()(std::span<const int64_t> inputs) const {
  const std::vector<Step>& steps = program_->steps;
  return withValues<1>(steps.size(),
                       [&](int64_t* values) { return *run<1>(steps, inputs.data(), values); });
}

void CompiledExpression::evaluateEach(std::span<int64_t> all) const {
  const std::vector<Step>& steps = program_->steps;
  if (all.size() == 1) {
    all[0] = (*this)(all[0]);
    return;
  }
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
    return evaluateWithAvx512(steps, all);
  if (__builtin_cpu_supports("avx2")) return evaluateWithAvx2(steps, all);
#endif
  evaluateBatches(steps, all);
}

}  // namespace heddle::frontend
