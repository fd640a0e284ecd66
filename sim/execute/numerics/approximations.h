#pragma once

#include <limits>
#include <numbers>

#include "sim/execute/numerics/float_formats.h"

// The special function unit's functions, within the manual's bounds. They use only operations
// that IEEE 754 defines exactly, so every host gives the same bits.
namespace heddle::sim {

template <class T, class... Rest>
T polynomial(T x, T constant, Rest... higher) {
  if constexpr (sizeof...(Rest) == 0) {
    return constant;
  } else {
    return constant + x * polynomial(x, higher...);
  }
}

inline float approximateExp2(float a) {
  // Adding this rounds to an integer, and leaves that in the low bits.
  constexpr float kRounder = 0x1.8p23F;
  const float floored = a > -160 ? a : -160;
  const float x = floored < 130 ? floored : 130;
  const float shifted = x + kRounder;
  const auto whole = static_cast<int32_t>(wordOf(shifted) - wordOf(kRounder));
  // Taylor's series: ln(2)^i / i!.
  const float power =
      polynomial(x - (shifted - kRounder), 1.0F, 0.693147181F, 0.240226507F, 0.0555041087F,
                 0.00961812911F, 0.00133335581F, 0.000154035304F, 0.0000152527338F);
  // Two factors reach subnormal results and infinity.
  const int32_t half = whole >> 1;
  const float result = power * floatOf((half + 127) << 23) * floatOf((whole - half + 127) << 23);
  return std::isnan(a) ? a : result;
}

inline float approximateLog2(float a) {
  constexpr uint32_t kRootOfHalf = 0x3f3504f3;
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const bool tiny = a < floatOf(kLeastNormalFloat);
  const uint32_t word = wordOf(a * (tiny ? 0x1p24F : 1.0F));
  const int32_t exponent = static_cast<int32_t>(word - kRootOfHalf) >> 23;
  const float fraction = floatOf(word - (static_cast<uint32_t>(exponent) << 23));
  // log2(m) = 2 atanh(s) / ln(2), whose series has the coefficients 2 / (i ln(2)) for odd i.
  const float s = (fraction - 1) / (fraction + 1);
  const float series =
      s * polynomial(s * s, 2.88539008F, 0.961796694F, 0.577078016F, 0.412198583F, 0.320598898F);
  const float finite = static_cast<float>(exponent - (tiny ? 24 : 0)) + series;
  const float positive = a < kInfinity ? finite : a;
  const float otherwise = a == 0 ? -kInfinity : floatOf(kFloatNan);
  return a > 0 ? positive : otherwise;
}

// sin(pi * turns)
inline float sineOfHalfTurns(double turns) {
  constexpr double kRounder = 0x1.8p52;
  // Far beyond any precision, the angle counts as 0. Infinity gives NaN.
  const double bounded = turns * (std::fabs(turns) < 0x1p50 ? 1.0 : 0.0);
  const double shifted = bounded + kRounder;
  const double x = (bounded - (shifted - kRounder)) * std::numbers::pi;
  // Taylor's series: 1 / i! for odd i, with alternating signs.
  const double sine =
      x * polynomial(x * x, 1.0, -1.66666666667e-1, 8.33333333333e-3, -1.98412698413e-4,
                     2.75573192240e-6, -2.50521083854e-8, 1.60590438368e-10);
  const uint64_t odd = std::bit_cast<uint64_t>(shifted) << 63;
  return static_cast<float>(std::bit_cast<double>(std::bit_cast<uint64_t>(sine) ^ odd));
}
inline float approximateSine(float a) { return sineOfHalfTurns(a * std::numbers::inv_pi); }
inline float approximateCosine(float a) { return sineOfHalfTurns(a * std::numbers::inv_pi + 0.5); }

inline float approximateTanh(float a) {
  const float x = std::fabs(a);
  // Near 0, the closed form cancels.
  const float series = x * polynomial(x * x, 1.0F, -0.333333333F, 0.133333333F, -0.0539682540F);
  const float closed = 1 - 2 / (approximateExp2(x * 2.88539008F) + 1);
  return std::copysign(x < 0.25F ? series : closed, a);
}

}  // namespace heddle::sim
