#pragma once

#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/numerics/float_formats.h"

// What unpacking and multiplying share. Their loops over a block's 8 lines or columns are marked
// not to be unrolled, so that each becomes single vector instructions.
namespace heddle::sim {

inline constexpr int kExponentOfZero = -1000;
// Within this, a product of two floats and its scaling stay in a float's normal range.
inline constexpr int kOrdinaryExponent = 50;
inline constexpr int kLeastFloatExponent = -126;
inline constexpr int kLeastHalfExponent = -14;

// A subnormal number has its format's least exponent.
inline int32_t exponentOf(float value, int32_t least) {
  const auto magnitude = static_cast<int32_t>(wordOf(value) & ~kSignBit);
  const int32_t exponent = std::max((magnitude >> 23) - 127, least);
  return static_cast<int32_t>(blendBits(maskOf(magnitude == 0), kExponentOfZero, exponent));
}

// All ones for a number other than zero whose exponent is past -limit or limit.
inline uint32_t isBeyond(float value, uint32_t limit) {
  const uint32_t magnitude = wordOf(value) & ~kSignBit;
  const uint32_t least = (127 - limit) << 23;
  return maskOf(magnitude - least >= (2 * limit + 1) << 23) & maskOf(magnitude != 0);
}

// Eight columns fill AVX2's vectors, so AVX-512 has no version of its own.
template <auto kFunction, class... Arguments>
[[gnu::flatten]] void callPortable(Arguments&... arguments) {
  kFunction(arguments...);
}
#ifdef __x86_64__
template <auto kFunction, class... Arguments>
[[HEDDLE_AVX2, gnu::flatten]] void callWithAvx2(Arguments&... arguments) {
  kFunction(arguments...);
}
#endif
template <auto kFunction, class... Arguments>
void callAtLevel([[maybe_unused]] bool hasAvx2, Arguments&... arguments) {
#ifdef __x86_64__
  if (hasAvx2) return callWithAvx2<kFunction>(arguments...);
#endif
  callPortable<kFunction>(arguments...);
}

}  // namespace heddle::sim
