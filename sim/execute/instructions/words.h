#pragma once

#include <algorithm>

#include "sim/execute/instructions/each_lane.h"

// Integer arithmetic that several families share, in forms that compilers vectorise.
namespace heddle::sim {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

inline uint32_t signFill(uint32_t word) {
  return static_cast<uint32_t>(static_cast<int32_t>(word) >> 31);
}

// The low `bits` of a word, from 1 to 32, extended by T's signedness.
template <class T>
T extendLow(uint32_t word, uint32_t bits) {
  return static_cast<T>(word << (32 - bits)) >> (32 - bits);
}

// Shifts as PTX has them: a count past the width shifts everything out.
inline uint32_t shiftLeft(uint32_t word, uint32_t count) {
  return (word << (count & 31)) & maskOf(count < 32);
}
inline uint32_t shiftRight(uint32_t word, uint32_t count) {
  return (word >> (count & 31)) & maskOf(count < 32);
}
inline uint32_t shiftRightSigned(uint32_t word, uint32_t count) {
  return static_cast<uint32_t>(static_cast<int32_t>(word) >> std::min(count, 31U));
}

template <class T>
T multiplyHigh(T a, T b) {
  using Signed = std::conditional_t<sizeof(T) == 8, Int128, int64_t>;
  using Unsigned = std::conditional_t<sizeof(T) == 8, Uint128, uint64_t>;
  using Wide = std::conditional_t<std::is_signed_v<T>, Signed, Unsigned>;
  return static_cast<T>(static_cast<Wide>(a) * static_cast<Wide>(b) >> (8 * sizeof(T)));
}

inline Words addWords(Words a, Words b) {
  const uint32_t low = a.low + b.low;
  return {low, a.high + b.high - maskOf(low < a.low)};
}
inline Words subtractWords(Words a, Words b) {
  return {a.low - b.low, a.high - b.high + maskOf(a.low < b.low)};
}

// High is int32_t or uint32_t.
template <class High>
bool lessWords(Words a, Words b) {
  const uint32_t less = maskOf(static_cast<High>(a.high) < static_cast<High>(b.high));
  return (less | (maskOf(a.high == b.high) & maskOf(a.low < b.low))) != 0;
}

// To the range of an integer of at most 32 bits.
inline int64_t clampToWidth(int64_t value, unsigned bits, bool isSigned) {
  const int64_t least = isSigned ? -(int64_t{1} << (bits - 1)) : 0;
  return std::clamp(value, least, least + (int64_t{1} << bits) - 1);
}

}  // namespace heddle::sim
