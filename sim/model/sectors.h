#pragma once

// Masks of a line's four sectors.
namespace heddle::sim {

inline constexpr unsigned kAllSectors = 0xf;

// A table in a constant, since baseline x86-64 has no instruction that counts bits.
constexpr unsigned sectorCount(unsigned sectors) { return 0x4332322132212110 >> 4 * sectors & 0xf; }

}  // namespace heddle::sim
