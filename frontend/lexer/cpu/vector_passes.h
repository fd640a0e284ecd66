#pragma once

// The CPU engine's inner loops. Each is written once, compiled for AVX-512, AVX2, SSE4 and plain
// scalar code, and chosen at run time.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "frontend/lexer/tables/tables.h"
#include "frontend/lexer/tables/tokens.h"

namespace heddle::frontend {

// A pass takes at most this many positions, so that its lists stay in the first-level cache.
inline constexpr size_t kPassLength = 2048;
// At least the lanes of any vector. Lists and columns need this many spare elements.
inline constexpr size_t kVectorSlack = 64;

// A boundary between tokens. Vectors hold it as one little-endian word.
struct alignas(4) Boundary {
  uint16_t mark;      // What ends here.
  uint16_t position;  // In the pass.
};

struct Boundaries {
  size_t count = 0;
  Boundary list[kPassLength + kVectorSlack] = {};
};

// A narrow transducer's steps for one pair of input cells fill a word, a byte for each slot. The
// byte is 8 times the next slot, so a step is a shift, and takes one cycle instead of a load's
// five.
inline constexpr uint32_t kSlotShift = 3;
inline constexpr uint32_t kBoundaryBit = 0x80;  // Set in that byte if something ended.

inline uint64_t shiftsFor(const Transducer& machine, uint32_t previous, uint32_t symbol) {
  uint64_t shifts = 0;
  for (uint32_t slot = 0; slot < machine.width; ++slot) {
    const bool ends =
        outputOf(machine.step(symbol, machine.stateAt(previous, slot))) != kMarkNothing;
    const uint64_t next = machine.nextSlot(previous, slot, symbol) << kSlotShift;
    shifts |= (next | (ends ? kBoundaryBit : 0)) << (slot << kSlotShift);
  }
  return shifts;
}

// The exclusive-or spreads common pairs over all cache sets.
constexpr uint32_t pairKey(uint32_t previous, uint32_t cell) {
  return cell << 8 | (previous ^ uint8_t(cell << 3));
}
constexpr uint32_t endingKey(uint32_t slotByte, uint32_t cell) { return slotByte << 5 | cell; }

struct ShiftTables {
  const uint64_t* pairs;    // By pairKey.
  const uint16_t* endings;  // By endingKey: the mark of a token that ends in that cell and slot.
};

struct TokenCursor {
  TokenKind* kind;
  uint32_t* offset;
  uint32_t* length;
};

// The passes for one instruction set.
struct VectorPasses {
  const char* name;
  // Lists the boundaries before cells[0] to cells[count - 1]; `count` is a multiple of
  // kVectorSlack. Takes the slot after cells[-1], and returns that after the last cell.
  uint32_t (*findBoundariesByShifts)(const ShiftTables& tables, const uint8_t* cells, size_t count,
                                     uint32_t slot, Boundaries& boundaries);
  // Writes the tokens that lie between two of the boundaries, and returns their number. Position 0
  // has the offset `origin`.
  size_t (*writeTokens)(Boundaries& boundaries, uint32_t origin, TokenCursor out);
  // Whether to prefer DoubleSteps to the above, where a spec fits them.
  bool takesDoubleSteps = false;
};

// Those that this processor can run, fastest first.
std::vector<VectorPasses> usableVectorPasses();

}  // namespace heddle::frontend
