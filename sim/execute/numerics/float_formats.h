#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "isa/type.h"

// The GPU's floating-point formats. The inline functions have no branches, so that loops over them
// vectorise, and they expect rounding to nearest.
namespace heddle::sim {

inline constexpr uint32_t kSignBit = 0x80000000;
inline constexpr uint32_t kLeastNormalFloat = 0x00800000;
inline constexpr uint32_t kInfiniteFloat = 0x7f800000;
inline constexpr uint32_t kFloatNan = 0x7fffffff;
inline constexpr uint32_t kHalfNan = 0x7fff;
inline constexpr uint64_t kDoubleNan = 0xfff8000000000000;
inline constexpr uint64_t kQuietDoubleBit = uint64_t{1} << 51;
// What a tensor copy fills in, in every 16 bits, and fma.oob looks for.
inline constexpr uint32_t kOutOfBoundsNan = 0x7ff7;

inline uint32_t wordOf(float value) { return std::bit_cast<uint32_t>(value); }
inline float floatOf(uint32_t word) { return std::bit_cast<float>(word); }

// Single-precision arithmetic has one NaN.
inline float canonical(float value) { return std::isnan(value) ? floatOf(kFloatNan) : value; }

// Double-precision arithmetic passes on an operand's payload: here, the first NaN's. Hosts differ
// in their choice, so it is made explicitly.
inline double firstNan() { return std::bit_cast<double>(kDoubleNan); }
template <class... Rest>
double firstNan(double first, Rest... rest) {
  const double later = firstNan(rest...);
  return std::isnan(first) ? first : later;
}
template <class... Operands>
double withNanOf(double result, Operands... operands) {
  const auto nan =
      std::bit_cast<double>(std::bit_cast<uint64_t>(firstNan(operands...)) | kQuietDoubleBit);
  return std::isnan(result) ? nan : result;
}

// A zero of the same sign if the magnitude's bits are below `least`.
inline float flushed(float value, uint32_t least = kLeastNormalFloat) {
  const uint32_t word = wordOf(value);
  const bool tiny = static_cast<int32_t>(word & ~kSignBit) < static_cast<int32_t>(least);
  return floatOf(tiny ? word & kSignBit : word);
}

// To [+0, 1], with NaN going to +0.
template <class T>
T saturated(T value) {
  const T positive = value > 0 ? value : 0;
  return positive < 1 ? positive : 1;
}

// For min and max, in which -0 is less than +0 and a number wins against a NaN.
template <bool kMax, class T>
T extremeNumber(T a, T b) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  const auto x = std::bit_cast<Bits>(a);
  const auto y = std::bit_cast<Bits>(b);
  const T ofEquals = std::bit_cast<T>(kMax ? x & y : x | y);
  const T ofUnequals = (kMax ? a > b : a < b) ? a : b;
  const T ofNumbers = a == b ? ofEquals : ofUnequals;
  return std::isnan(b) ? a : ofNumbers;
}

// The two 16-bit formats. widen reads the low half of a word, and narrow rounds to nearest.
struct Half {
  static constexpr uint32_t kLeastNormal = 113U << 23;  // as a float

  static float widen(uint32_t word) {
    const uint32_t magnitude = (word & 0x7fff) << 13;
    const uint32_t normal = magnitude + (112U << 23);
    const uint32_t subnormal = wordOf(floatOf(magnitude + kLeastNormal) - floatOf(kLeastNormal));
    const auto order = static_cast<int32_t>(magnitude);
    const uint32_t finite = order < 0x0400 << 13 ? subnormal : normal;
    const uint32_t special = order >= 0x7c00 << 13 ? kInfiniteFloat : 0;
    return floatOf(finite | special | (word & 0x8000) << 16);
  }
  static uint32_t narrow(float value) {
    const uint32_t magnitude = wordOf(value) & ~kSignBit;
    const uint32_t rounded = (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    const uint32_t normal = std::min(rounded, 0x7c00U);
    // The last place of 0.5 is that of a subnormal half, so this addition rounds.
    const uint32_t subnormal = wordOf(floatOf(magnitude) + 0.5F) - wordOf(0.5F);
    const auto order = static_cast<int32_t>(magnitude);
    const uint32_t number =
        (order < int32_t{kLeastNormal} ? subnormal : normal) | (wordOf(value) >> 16 & 0x8000);
    return order > int32_t{kInfiniteFloat} ? kHalfNan : number;
  }
};

struct Bfloat {
  static constexpr uint32_t kLeastNormal = kLeastNormalFloat;

  static float widen(uint32_t word) { return floatOf(word << 16); }
  static uint32_t narrow(float value) {
    const uint32_t word = wordOf(value);
    const uint32_t number = (word + 0x7fff + (word >> 16 & 1)) >> 16;
    return static_cast<int32_t>(word & ~kSignBit) > int32_t{kInfiniteFloat} ? kHalfNan : number;
  }
};

// The two 8-bit formats. widen reads the low byte of a word, and narrow rounds to the nearest
// finite number.
template <unsigned kFractionBits, uint32_t kLargest>
struct EightBits {
  static constexpr uint32_t kBias = (1U << (6 - kFractionBits)) - 1;

  // Both fit in a half, but for the bias and for e4m3's only NaN.
  static float widen(uint32_t word) {
    const float number = Half::widen((word & 0x80) << 8 | (word & 0x7f) << (10 - kFractionBits)) *
                         float{1U << (15 - kBias)};
    return (word & 0x7f) == 0x7f ? floatOf(kFloatNan) : number;
  }
  static uint32_t narrow(float value) {
    constexpr unsigned kDropped = 23 - kFractionBits;
    constexpr int32_t kLeastNormal = (128 - kBias) << 23;
    constexpr uint32_t kRounder = kLeastNormal + (kDropped << 23);
    const uint32_t magnitude = wordOf(value) & ~kSignBit;
    const uint32_t nearlyHalf = (1U << (kDropped - 1)) - 1 + (magnitude >> kDropped & 1);
    const uint32_t normal =
        std::min((magnitude - ((127 - kBias) << 23) + nearlyHalf) >> kDropped, kLargest);
    const uint32_t subnormal = wordOf(floatOf(magnitude) + floatOf(kRounder)) - kRounder;
    const auto order = static_cast<int32_t>(magnitude);
    const uint32_t number =
        (order < kLeastNormal ? subnormal : normal) | (wordOf(value) >> 24 & 0x80);
    return order > int32_t{kInfiniteFloat} ? 0x7f : number;
  }
};
using E4m3 = EightBits<3, 0x7e>;
using E5m2 = EightBits<2, 0x7b>;

// Numbered as in x86's MXCSR.
enum class Rounding : uint8_t { NearestEven, Down, Up, TowardZero };

// Any format, one value at a time.
struct FloatFormat {
  int exponentBits = 0;
  int fractionBits = 0;
  bool hasInfinity = true;  // without, the top exponent holds numbers and a single NaN

  int bias() const { return (1 << (exponentBits - 1)) - 1; }
  uint64_t signBit() const { return uint64_t{1} << (exponentBits + fractionBits); }
  uint64_t nan() const { return signBit() - 1; }
  uint64_t largest() const { return nan() - (hasInfinity ? uint64_t{1} << fractionBits : 1); }

  double decode(uint64_t bits) const;
  uint64_t encode(double value, Rounding rounding) const;
  // Rounds significand * 2^exponent.
  uint64_t encode(bool negative, uint64_t significand, int exponent, Rounding rounding) const;
};

// The format of a type's elements, which is empty for a type that has none here. That of tf32
// leaves out the 13 unused bits at the bottom of its word.
constexpr FloatFormat formatOf(isa::Type type) {
  using enum isa::Type;
  switch (type) {
    case F16:
    case F16x2:
      return {5, 10};
    case BF16:
    case BF16x2:
      return {8, 7};
    case TF32:
      return {8, 10};
    case F32:
      return {8, 23};
    case F64:
      return {11, 52};
    case E4M3:
    case E4M3x2:
      return {4, 3, false};
    case E5M2:
    case E5M2x2:
      return {5, 2};
    default:
      return {};
  }
}

}  // namespace heddle::sim
