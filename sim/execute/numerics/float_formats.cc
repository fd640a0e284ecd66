#include "sim/execute/numerics/float_formats.h"

#include <limits>

namespace heddle::sim {
namespace {

constexpr int kDoubleFractionBits = 52;
constexpr int kDoubleBias = 1023;

bool roundsAwayFromZero(Rounding rounding, bool negative) {
  return rounding == (negative ? Rounding::Down : Rounding::Up);
}

// significand / 2^dropped, rounded.
uint64_t dropBits(uint64_t significand, int dropped, bool negative, Rounding rounding) {
  if (dropped <= 0) return significand << -dropped;
  if (dropped > 64) return roundsAwayFromZero(rounding, negative) ? 1 : 0;
  const uint64_t kept = dropped == 64 ? 0 : significand >> dropped;
  const uint64_t rest = significand << (64 - dropped);
  constexpr uint64_t kHalf = uint64_t{1} << 63;
  const bool up = rounding == Rounding::NearestEven
                      ? rest > kHalf || (rest == kHalf && (kept & 1) != 0)
                      : rest != 0 && roundsAwayFromZero(rounding, negative);
  return kept + (up ? 1 : 0);
}

}  // namespace

double FloatFormat::decode(uint64_t bits) const {
  if (fractionBits == kDoubleFractionBits) return std::bit_cast<double>(bits);
  const uint64_t magnitude = bits & (signBit() - 1);
  const double sign = (bits & signBit()) != 0 ? -1 : 1;
  if (magnitude > largest()) {
    const bool infinite = hasInfinity && magnitude == largest() + 1;
    return infinite ? sign * std::numeric_limits<double>::infinity() : firstNan();
  }
  const uint64_t exponent = std::max<uint64_t>(magnitude >> fractionBits, 1);
  const auto significand = static_cast<int64_t>(magnitude - ((exponent - 1) << fractionBits));
  const uint64_t unit = (exponent + kDoubleBias - bias() - fractionBits) << kDoubleFractionBits;
  return sign * static_cast<double>(significand) * std::bit_cast<double>(unit);
}

uint64_t FloatFormat::encode(double value, Rounding rounding) const {
  if (std::isnan(value)) return nan();
  const bool negative = std::signbit(value);
  if (std::isinf(value)) return (negative ? signBit() : 0) | (largest() + 1);
  const auto magnitude = std::bit_cast<uint64_t>(std::fabs(value));
  const uint64_t exponent = std::max<uint64_t>(magnitude >> kDoubleFractionBits, 1);
  return encode(negative, magnitude - ((exponent - 1) << kDoubleFractionBits),
                static_cast<int>(exponent) - kDoubleBias - kDoubleFractionBits, rounding);
}

uint64_t FloatFormat::encode(bool negative, uint64_t significand, int exponent,
                             Rounding rounding) const {
  const uint64_t sign = negative ? signBit() : 0;
  if (significand == 0) return sign;
  const int top = std::max(exponent + 63 - std::countl_zero(significand), 1 - bias());
  const uint64_t kept = dropBits(significand, top - fractionBits - exponent, negative, rounding);
  // The leading bit, and a carry out of it, add to the exponent.
  const uint64_t magnitude = (static_cast<uint64_t>(top + bias() - 1) << fractionBits) + kept;
  if (magnitude <= largest()) return sign | magnitude;
  const bool overflows =
      rounding == Rounding::NearestEven || roundsAwayFromZero(rounding, negative);
  return sign | (largest() + (overflows ? 1 : 0));
}

}  // namespace heddle::sim
