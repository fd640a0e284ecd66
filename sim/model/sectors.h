#pragma once

// Every cache line of global and local memory is four sectors. A sector is the unit that the caches
// fetch, and a set of a line's sectors is a mask of four bits.
namespace heddle::sim {

inline constexpr unsigned kLineBytes = 128;
inline constexpr unsigned kSectorBytes = 32;
inline constexpr unsigned kAllSectors = 0xf;

// Counts the bits of a mask, for which baseline x86-64 has no instruction. The constant is a table
// with a hexadecimal digit for each mask: digit 7 from the right is 3, since 0b0111 has three bits.
constexpr unsigned sectorCount(unsigned sectors) { return 0x4332322132212110 >> 4 * sectors & 0xf; }

}  // namespace heddle::sim
