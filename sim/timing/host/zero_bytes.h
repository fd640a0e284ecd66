#pragma once

#include <cstdint>

namespace heddle::sim {

// Multiplying a byte by this copies it to all eight bytes of a word.
inline constexpr uint64_t kOneInEachByte = 0x0101010101010101;

// Searches eight bytes at once, and sets the top bit of each that is zero. Subtracting one turns
// the top bit of a zero byte on, and `~word` drops the bytes whose top bit was on already. So the
// bytes 05 00 83 become 03 ff 82, and give 00 80 00. A borrow also
// marks a 01 just above a zero, so only the lowest mark is certain.
constexpr uint64_t markZeroBytes(uint64_t word) {
  return (word - kOneInEachByte) & ~word & kOneInEachByte << 7;
}

}  // namespace heddle::sim
