#pragma once

#include "sim/execute/instructions/host_vectors.h"
#include "sim/execute/instructions/matrix/fragment.h"

// Tiles on their way between shared memory and registers.
namespace heddle::sim {

// Takes a tile of 8 by 8 elements of 16 bits. `to` must be another row.
template <class Lanes>
[[gnu::always_inline]] inline void transposeTile(Row& to, const Row& from) {
  using Ops = HostOps<Lanes>;
  if constexpr (Ops::kBytes == 64) {
    constexpr auto kMirrored = [](int i) { return i % 8 * 8 + i / 8; };
    permuteRow<typename Ops::template Of<uint16_t>, kMirrored>(to, from);
  } else {
    using Line = VectorType<uint16_t, kTileLineBytes>::Type;
    Line lines[kTileLines];
    for (unsigned i = 0; i < kTileLines; ++i) lines[i] = loadVector<Line>(&from, i);
    // Each perfect shuffle rotates the six bits of an element's index by one.
    for (unsigned round = 0; round < 3; ++round) {
      Line old[kTileLines];
      for (unsigned i = 0; i < kTileLines; ++i) old[i] = lines[i];
      for (unsigned i = 0; i < kTileLines / 2; ++i) {
        lines[2 * i] = __builtin_shufflevector(old[i], old[i + 4], 0, 8, 1, 9, 2, 10, 3, 11);
        lines[2 * i + 1] = __builtin_shufflevector(old[i], old[i + 4], 4, 12, 5, 13, 6, 14, 7, 15);
      }
    }
    for (unsigned i = 0; i < kTileLines; ++i) storeVector(&to, i, lines[i]);
  }
}

// Reads the eight lines at these addresses of shared memory.
template <class Lanes>
[[gnu::always_inline]] inline void readTile(Row& tile, const std::byte* shared,
                                            const uint32_t* addresses, bool transposes) {
  using Ops = HostOps<Lanes>;
  Row lines;
#pragma GCC unroll 8
  for (unsigned part = 0; part < Ops::kParts; ++part) {
    typename Ops::Words words;
    Ops::joinQuads(words, shared, addresses + part * Ops::kWidth / kTileLineWords);
    storeVector(&lines, part, words);
  }
  if (transposes) {
    transposeTile<Lanes>(tile, lines);
  } else {
    Lanes::copy(tile, lines);
  }
}

}  // namespace heddle::sim
