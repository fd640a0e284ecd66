#include <gtest/gtest.h>

#include <bit>
#include <cfenv>
#include <cmath>
#include <numbers>

#include "tests/sim/execute/instructions/reals.h"

namespace heddle::sim::testing {
namespace {

using In = const Values&;
using Numbers = std::vector<double>;
using Function = std::function<double(const Numbers&)>;

bool has(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

// The first NaN's payload, made quiet.
uint64_t doubleNanOf(In in) {
  for (const uint64_t bits : in) {
    if (std::isnan(kDouble.value(bits))) return bits | uint64_t{1} << 51;
  }
  return 0xfff8000000000000;
}

// Applies .ftz, .sat and .relu, if the mnemonic has them, around a function that rounds.
uint64_t resultOf(const std::string& mnemonic, const Format& format, In in,
                  const Function& function) {
  const auto flush = [&](double value) {
    return has(mnemonic, ".ftz") ? format.flushed(value) : value;
  };
  Numbers operands;
  for (const uint64_t bits : in) operands.push_back(flush(format.value(bits)));
  double result = flush(function(operands));
  if (has(mnemonic, ".sat")) result = result > 0 ? std::min(result, 1.0) : 0;
  if (has(mnemonic, ".relu") && result <= 0) result = 0;
  return std::isnan(result) && format.bits() == 64 ? doubleNanOf(in) : format.bitsOf(result);
}

void expectFunction(const std::string& name, const Format& format, size_t arity,
                    const Function& function) {
  const auto one = [&](In v) { return resultOf(name, format, v, function); };
  if (format.bits() != 16)
    return expectValue({name + format.name, {format.bits()}, std::vector(arity, floats(format))},
                       one);
  expectValue({name + format.name + "x2", {32}, std::vector(arity, pairsOf(floats(format)))},
              [&](In v) {
                Values upper = v;
                for (uint64_t& word : upper) word >>= 16;
                return one(upper) << 16 | one(v);
              });
}

void expectRounded(const std::string& name, const std::string& modifiers, const Format& format,
                   mpfr_rnd_t mode) {
  const size_t arity =
      name == "fma" || name == "mad" ? 3 : (name == "rcp" || name == "sqrt" ? 1 : 2);
  const auto binary =
      name == "add" ? mpfr_add : (name == "sub" ? mpfr_sub : (name == "mul" ? mpfr_mul : mpfr_div));
  expectFunction(name + modifiers, format, arity, [&](const Numbers& x) {
    Real a(x[0]);
    Real b(x[arity / 2]);
    Real c(x[arity - 1]);
    return format.round(mode, [&](mpfr_ptr result) {
      if (arity == 3) return mpfr_fma(result, a.get(), b.get(), c.get(), mode);
      if (arity == 2) return binary(result, a.get(), b.get(), mode);
      return name == "rcp" ? mpfr_d_div(result, 1, a.get(), mode)
                           : mpfr_sqrt(result, a.get(), mode);
    });
  });
}

TEST(FloatArithmetic, RoundsAsMpfrDoes) {
  for (const auto& [rounding, mode] : kRoundingModes) {
    for (const char* name : {"add", "sub", "mul", "fma", "mad", "div", "rcp", "sqrt"}) {
      expectRounded(name, rounding, kDouble, mode);
      expectRounded(name, rounding, kSingle, mode);
      expectRounded(name, rounding + ".ftz", kSingle, mode);
    }
    for (const char* name : {"add", "sub", "mul", "fma"})
      expectRounded(name, rounding + ".sat", kSingle, mode);
  }
  EXPECT_EQ(std::fegetround(), FE_TONEAREST);
}

TEST(HalfArithmetic, RoundsAsMpfrDoes) {
  for (const char* name : {"add", "sub", "mul", "fma"}) {
    for (const char* modifiers : {".rn", ".rn.ftz", ".rn.sat"})
      expectRounded(name, modifiers, kHalf, MPFR_RNDN);
    expectRounded(name, ".rn", kBfloat, MPFR_RNDN);
  }
  expectRounded("fma", ".rn.ftz.relu", kHalf, MPFR_RNDN);
  expectRounded("fma", ".rn.relu", kBfloat, MPFR_RNDN);
  // ptxas accepts a direction here, and emits the same code as for .rn.
  expectRounded("fma", ".rm", kBfloat, MPFR_RNDN);
}

TEST(HalfArithmetic, FusedSumsRoundOnce) {
  // Each product lies halfway between two halves, and the least number decides.
  const auto expect = [](const Format& format, double a, double b, double below, double above) {
    const std::vector inputs{oneOf(16, {format.bitsOf(a)}), oneOf(16, {format.bitsOf(b)}),
                             oneOf(16, {0x0001, 0x8001})};
    expectValue({"fma.rn" + format.name, {16}, inputs},
                [&](In v) { return format.bitsOf(v[2] == 1 ? above : below); });
  };
  expect(kHalf, 3, 683, 2048, 2050);
  expect(kBfloat, 7, 37, 258, 260);
}

TEST(HalfArithmetic, OutOfBoundsOperandsGiveZero) {
  const Input factor = oneOf(32, {0x40004000, 0x7ff74000, 0x40007ff7});
  expectValue({"fma.rn.oob.f16x2", {32}, {factor, factor, oneOf(32, {0})}}, [](In v) {
    const uint64_t both = v[0] | v[1];
    return (both >> 16 == 0x4000 ? 0x44000000 : 0) | ((both & 0xffff) == 0x4000 ? 0x4400 : 0);
  });
}

double extremeOf(const std::string& name, double a, double b) {
  if (has(name, ".NaN") && std::isunordered(a, b)) return NAN;
  const bool xorsign = has(name, ".xorsign");
  Real x(xorsign ? std::fabs(a) : a);
  Real y(xorsign ? std::fabs(b) : b);
  (has(name, "min") ? mpfr_min : mpfr_max)(x.get(), x.get(), y.get(), MPFR_RNDN);
  const double chosen = mpfr_get_d(x.get(), MPFR_RNDN);
  return xorsign && std::signbit(a) != std::signbit(b) ? -chosen : chosen;
}

TEST(FloatArithmetic, ChoosesExtremes) {
  for (const Format& format : {kHalf, kBfloat, kSingle, kDouble}) {
    for (const std::string modifiers : {"", ".ftz", ".NaN", ".xorsign.abs", ".NaN.xorsign.abs"}) {
      if ((format.bits() == 64 && !modifiers.empty()) ||
          (format.name == ".bf16" && modifiers == ".ftz"))
        continue;
      for (const std::string& name : {"min" + modifiers, "max" + modifiers}) {
        expectFunction(name, format, 2,
                       [&](const Numbers& x) { return extremeOf(name, x[0], x[1]); });
      }
    }
  }
}

TEST(FloatArithmetic, ChangesSigns) {
  for (const Format& format : {kHalf, kBfloat, kSingle}) {
    for (const std::string ftz : {"", ".ftz"}) {
      if (format.name == ".bf16" && !ftz.empty()) continue;
      expectFunction("neg" + ftz, format, 1, [](const Numbers& x) { return -x[0]; });
      expectFunction("abs" + ftz, format, 1, [](const Numbers& x) { return std::fabs(x[0]); });
    }
  }
  const auto unlessNan = [](uint64_t bits, uint64_t result) {
    return std::isnan(kDouble.value(bits)) ? bits : result;
  };
  expectValue({"neg.f64", {64}, {floats(kDouble)}},
              [&](In v) { return unlessNan(v[0], v[0] ^ kDouble.signBit()); });
  expectValue({"abs.f64", {64}, {floats(kDouble)}},
              [&](In v) { return unlessNan(v[0], lowBits(v[0], 63)); });
  for (const Format& f : {kSingle, kDouble}) {
    expectValue({"copysign" + f.name, {f.bits()}, {floats(f), floats(f)}},
                [&](In v) { return (v[0] & f.signBit()) | (v[1] & ~f.signBit()); });
  }
}

TEST(FloatComparisons, FollowTheHostsOperators) {
  using Test = bool (*)(double, double);
  const std::pair<std::string, Test> ordered[] = {
      {"eq", [](double a, double b) { return a == b; }},
      {"ne", [](double a, double b) { return a < b || a > b; }},
      {"lt", [](double a, double b) { return a < b; }},
      {"le", [](double a, double b) { return a <= b; }},
      {"gt", [](double a, double b) { return a > b; }},
      {"ge", [](double a, double b) { return a >= b; }}};
  const auto expect = [](const std::string& name, const std::function<bool(double, double)>& test) {
    for (const Format& f : {kHalf, kBfloat, kSingle, kDouble}) {
      expectValue({"setp." + name + f.name, {1}, {floats(f), floats(f)}},
                  [&](In v) { return test(f.value(v[0]), f.value(v[1])); });
    }
  };
  for (const auto& comparison : ordered) {
    expect(comparison.first, comparison.second);
    expect(comparison.first + "u",
           [&](double a, double b) { return std::isunordered(a, b) || comparison.second(a, b); });
  }
  expect("num", [](double a, double b) { return !std::isunordered(a, b); });
  expect("nan", [](double a, double b) { return std::isunordered(a, b); });
}

TEST(FloatComparisons, FlushAndWorkOnPairs) {
  for (const Format& f : {kHalf, kSingle}) {
    expectValue({"setp.lt.ftz" + f.name, {1}, {floats(f), floats(f)}},
                [&](In v) { return f.flushed(f.value(v[0])) < f.flushed(f.value(v[1])); });
  }
  for (const Format& f : {kHalf, kBfloat}) {
    const Input x = pairsOf(floats(f));
    const auto less = [&](In v, unsigned shift) -> uint64_t {
      return f.value(v[0] >> shift) < f.value(v[1] >> shift);
    };
    const std::string type = f.name + "x2";
    expectValues({"setp.lt.and" + type, {1, 1}, {x, x, predicates(true)}},
                 [&](In v) { return Values{less(v, 0) & v[2], less(v, 16) & v[2]}; });
    expectValue({"set.lt.u32" + type, {32}, {x, x}},
                [&](In v) { return (less(v, 16) << 16 | less(v, 0)) * 0xffff; });
    expectValue({"set.lt" + f.name + "x2" + type, {32}, {x, x}},
                [&](In v) { return (less(v, 16) << 16 | less(v, 0)) * f.bitsOf(1); });
  }
  const std::vector inputs{integers(32), integers(32), floats(kSingle)};
  expectValue({"slct.b32.f32", {32}, inputs},
              [](In v) { return kSingle.value(v[2]) >= 0 ? v[0] : v[1]; });
  expectValue({"slct.ftz.b32.f32", {32}, inputs},
              [](In v) { return kSingle.flushed(kSingle.value(v[2])) >= 0 ? v[0] : v[1]; });
}

TEST(FloatComparisons, TestProperties) {
  for (const Format& f : {kSingle, kDouble}) {
    const auto expect = [&](const std::string& name, const std::function<bool(double)>& test) {
      expectValue({"testp." + name + f.name, {1}, {floats(f)}},
                  [&](In v) { return test(f.value(v[0])); });
    };
    expect("finite", [](double x) { return std::isfinite(x); });
    expect("infinite", [](double x) { return std::isinf(x); });
    expect("number", [](double x) { return !std::isnan(x); });
    expect("notanumber", [](double x) { return std::isnan(x); });
    expect("normal", [&](double x) { return std::isfinite(x) && f.flushed(x) == x; });
    expect("subnormal", [&](double x) { return std::isfinite(x) && f.flushed(x) != x; });
  }
}

using Exact = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
int exactReciprocal(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode) {
  return mpfr_d_div(result, 1, x, mode);
}
// MPFR's gives +infinity for -0.
int exactReciprocalRoot(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode) {
  return mpfr_zero_p(x) ? exactReciprocal(result, x, mode) : mpfr_rec_sqrt(result, x, mode);
}

double exactly(Exact function, double x) {
  Real value(x);
  function(value.get(), value.get(), MPFR_RNDN);
  return mpfr_get_d(value.get(), MPFR_RNDN);
}

// A result may always be the nearest that the format holds, and must be if that is 0 or no number.
void expectWithin(const std::string& name, const Format& format, const Input& input, Exact function,
                  const std::function<double(double x, double exact)>& bound) {
  const auto flush = [&](double value) {
    return has(name, ".ftz") ? format.flushed(value) : value;
  };
  expectResults({name + format.name, {format.bits()}, {input}}, [&](In in, In out) {
    const double x = flush(format.value(in[0]));
    const double exact = exactly(function, x);
    const double nearest = flush(format.round(MPFR_RNDN, exact));
    if (std::isnan(nearest) && format.bits() == 64) return out[0] == doubleNanOf(in);
    if (out[0] == format.bitsOf(nearest)) return true;
    return x != 0 && std::isfinite(x) && std::isfinite(nearest) &&
           std::fabs(format.value(out[0]) - exact) <= bound(x, exact);
  });
}

Input evenlyUpTo(double limit) {
  Input input{32, {0, 0x80000000, 1, 0x7f800000, 0xff800000, 0x7fc00000}};
  for (int i = -750; i <= 750; ++i)
    input.edges.push_back(std::bit_cast<uint32_t>(static_cast<float>(limit * i / 750)));
  input.draw = [=](Random& random) {
    return std::bit_cast<uint32_t>(std::uniform_real_distribution<float>(-limit, limit)(random));
  };
  return input;
}

double ulpOf(double value) { return std::ldexp(1, std::max(std::ilogb(value), -126) - 23); }

TEST(Approximations, StayWithinTheManualsBounds) {
  const auto relative = [](double power) {
    return [=](double, double exact) { return std::exp2(power) * std::fabs(exact); };
  };
  const auto absolute = [](double power) {
    return [=](double, double) { return std::exp2(power); };
  };
  for (const std::string approx : {".approx", ".approx.ftz"}) {
    for (const Input& x : {floats(kSingle), evenlyUpTo(4), evenlyUpTo(155)}) {
      expectWithin("rcp" + approx, kSingle, x, exactReciprocal,
                   [](double, double exact) { return ulpOf(exact); });
      expectWithin("sqrt" + approx, kSingle, x, mpfr_sqrt, relative(-23));
      expectWithin("rsqrt" + approx, kSingle, x, exactReciprocalRoot, relative(-22.9));
      expectWithin("ex2" + approx, kSingle, x, mpfr_exp2,
                   [](double, double exact) { return 2 * ulpOf(exact); });
      expectWithin("lg2" + approx, kSingle, x, mpfr_log2,
                   [](double, double exact) { return 0x1p-22 * std::max(std::fabs(exact), 1.0); });
      expectWithin("tanh.approx", kSingle, x, mpfr_tanh, relative(-11));
    }
    for (const auto& [turns, power] : {std::pair(2, -20.5), {100, -14.7}}) {
      expectWithin("sin" + approx, kSingle, evenlyUpTo(turns * std::numbers::pi), mpfr_sin,
                   absolute(power));
      expectWithin("cos" + approx, kSingle, evenlyUpTo(turns * std::numbers::pi), mpfr_cos,
                   absolute(power));
    }
  }
  expectWithin("sin.approx", kSingle, floats(kSingle), mpfr_sin, absolute(1));
  expectWithin("rsqrt.approx", kDouble, floats(kDouble), exactReciprocalRoot, relative(-51));
  expectWithin("ex2.approx", kHalf, floats(kHalf), mpfr_exp2, relative(-9.9));
  expectWithin("ex2.approx.ftz", kBfloat, floats(kBfloat), mpfr_exp2, relative(-7));
  expectWithin("tanh.approx", kHalf, floats(kHalf), mpfr_tanh, absolute(-10.987));
  expectWithin("tanh.approx", kBfloat, floats(kBfloat), mpfr_tanh, absolute(-8));
}

TEST(Approximations, DivideByHugeNumbersToZero) {
  const auto quotient = [](const Numbers& x) { return kSingle.round(MPFR_RNDN, x[0] / x[1]); };
  expectFunction("div.full", kSingle, 2, quotient);
  expectFunction("div.approx.ftz", kSingle, 2, [&](const Numbers& x) {
    return std::fabs(x[1]) > 0x1p126 ? x[0] * std::copysign(0, x[1]) : quotient(x);
  });
}

TEST(Approximations, OfDoublesUseTheUpperWord) {
  const Format upper{"", 11, 20};
  const auto expect = [&](const std::string& name, Exact function) {
    expectValue({name + ".approx.ftz.f64", {64}, {floats(kDouble)}}, [&](In v) {
      const double exact = exactly(function, upper.flushed(upper.value(v[0] >> 32)));
      return upper.bitsOf(upper.flushed(upper.round(MPFR_RNDN, exact))) << 32;
    });
  };
  expect("rcp", exactReciprocal);
  expect("rsqrt", exactReciprocalRoot);
}

}  // namespace
}  // namespace heddle::sim::testing
