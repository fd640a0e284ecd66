#pragma once

#include <bit>

#include "sim/execute/warps/lanes.h"
#include "sim/model/uop.h"

// How a warp's registers hold a matrix. Lane 4 * line + i holds word i of a line, so one row is a
// tile of 8 lines of 16 bytes, in order. A line is a row of A or C, or a column of B.
namespace heddle::sim {

inline constexpr unsigned kTileLines = 8;
inline constexpr unsigned kTileLineWords = 4;
inline constexpr unsigned kTileLineBytes = 16;
inline constexpr unsigned kTileLineBits = 128;

inline LaneMask firstLanes(unsigned count) { return kAllLanes >> (kWarpSize - count); }

// Other warps have run since a product's addend was last used, so it has left the host's cache.
// Unless this is inlined at once, GCC takes it for a call without effect.
[[gnu::always_inline]] inline void prefetchRow(const Row& row) {
  __builtin_prefetch(&row[0]);
  __builtin_prefetch(&row[kWarpSize / 2]);
}

template <class Lanes>
void writeResults(WarpRegisters& registers, const Uop& uop, const Row* results, LaneMask lanes) {
  for (unsigned i = 0; i < uop.destinationCount; ++i) {
    writeLanes<Lanes>(registers.row(uop.destination(i)), results[i], lanes);
  }
}

inline void clearResults(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  for (unsigned i = 0; i < uop.destinationCount; ++i)
    writeLanes<PortableLanes>(registers.row(uop.destination(i)), Row{}, lanes);
}

// The order of a fragment's tiles. A block is 8 lines, and has `length` tiles along them.
struct Tiling {
  unsigned blocks;
  unsigned length;
  // A and C take their blocks two at a time, and alternate between them. B takes one at a time.
  bool paired;

  unsigned count() const { return blocks * length; }
  unsigned indexOf(unsigned block, unsigned along) const {
    if (!paired || blocks == 1) return block * length + along;
    return block / 2 * 2 * length + along * 2 + block % 2;
  }
};

}  // namespace heddle::sim
