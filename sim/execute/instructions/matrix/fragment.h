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

// Other warps have run since these rows were used, so they have left the host's cache.
inline void prefetchSources(const WarpRegisters& registers, const Uop& uop) {
  for (unsigned i = 0; i < uop.sourceCount; ++i) {
    if (!uop.source(i).isRow()) continue;
    const Row& row = registers.row(uop.source(i));
    __builtin_prefetch(&row[0]);
    __builtin_prefetch(&row[kWarpSize / 2]);
  }
}

inline void writeResults(WarpRegisters& registers, const Uop& uop, const Row* results,
                         LaneMask lanes) {
  for (unsigned i = 0; i < uop.destinationCount; ++i) {
    writeLanes<PortableLanes>(registers.row(uop.destination(i)), results[i], lanes);
  }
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

// Of a tile of 8 by 8 elements of 16 bits.
inline Row transposed(const Row& tile) {
  using Halves = uint16_t __attribute__((vector_size(kTileLineBytes)));
  using Lines = std::array<Halves, kTileLines>;
  auto lines = std::bit_cast<Lines>(tile);
  // Each perfect shuffle rotates the six bits of an element's index by one.
  for (unsigned round = 0; round < 3; ++round) {
    const Lines from = lines;
    for (unsigned i = 0; i < kTileLines / 2; ++i) {
      lines[2 * i] = __builtin_shufflevector(from[i], from[i + 4], 0, 8, 1, 9, 2, 10, 3, 11);
      lines[2 * i + 1] = __builtin_shufflevector(from[i], from[i + 4], 4, 12, 5, 13, 6, 14, 7, 15);
    }
  }
  return std::bit_cast<Row>(lines);
}

}  // namespace heddle::sim
