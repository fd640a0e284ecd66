#pragma once

// The CPU engine's inner loops. Each is written once with Highway, compiled for AVX-512, AVX2, SSE4
// and plain scalar code, and chosen at run time.
//
// A cell is a byte of text, or the backward transducer's output for it. One loop runs the forward
// transducer over the cells and lists the boundaries, and another turns boundaries into tokens.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "frontend/lexer/tables/tables.h"
#include "frontend/lexer/tables/tokens.h"

namespace heddle::frontend {

// A pass takes at most this many cells, so that its lists stay in the first-level cache.
inline constexpr size_t kPassLength = 2048;
// No vector has more lanes than this. Whole vectors are stored even where only some lanes count, so
// lists and columns need this many spare elements.
inline constexpr size_t kVectorSlack = 64;

// A place where a token or skipped text ends. Vectors hold it as one little-endian word.
struct alignas(4) Boundary {
  uint16_t mark;      // What ends here.
  uint16_t position;  // The index in the pass of the cell after the boundary.
};

struct Boundaries {
  size_t count = 0;
  Boundary list[kPassLength + kVectorSlack] = {};
};

// A shift-based DFA. A table-driven DFA cannot start a load until the previous one has given it the
// state. But a narrow transducer's steps from all eight slots fit in one 64-bit word, which depends
// only on two adjacent cells and so can be loaded early. Byte s of the word holds 8 times the slot
// that follows slot s, which is the shift that selects that slot's byte in the next word:
//
//   slot = word >> (slot & 63)
//
// So a step takes one cycle, where a load takes about five. The word 0x0880, for example, keeps
// slot 0 and ends a token (0x80), and keeps slot 1 without ending one (0x08).
inline constexpr uint32_t kSlotShift = 3;
// This is set in a byte of that word if something ended before the cell. The shift ignores it.
inline constexpr uint32_t kBoundaryBit = 0x80;

// Returns that word for `symbol`, when it comes after `previous`.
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

// The index of the word for two adjacent cells. Rows are 2 KiB apart, so without the exclusive-or
// all pairs with the same `previous` would compete for the same few cache sets.
constexpr uint32_t pairKey(uint32_t previous, uint32_t cell) {
  return cell << 8 | (previous ^ uint8_t(cell << 3));
}
// `slotByte` is a byte of such a word. Its low three bits are zero, so it does not overlap `cell`.
constexpr uint32_t endMarkKey(uint32_t slotByte, uint32_t cell) { return slotByte << 5 | cell; }

struct ShiftTables {
  const uint64_t* pairs;     // By pairKey.
  const uint16_t* endMarks;  // By endMarkKey: the mark of a token that ends in that slot and cell.
};

struct TokenCursor {
  TokenKind* kind;
  uint32_t* offset;
  uint32_t* length;
};

// The passes for one instruction set.
struct VectorPasses {
  const char* name;
  // Lists the boundaries before cells[0] to cells[count - 1], where `count` is a multiple of
  // kVectorSlack. It takes the slot after cells[-1], and returns the slot after the last cell.
  uint32_t (*findBoundariesByShifts)(const ShiftTables& tables, const uint8_t* cells, size_t count,
                                     uint32_t slot, Boundaries& boundaries);
  // Writes the tokens that lie between two of the boundaries, and returns their number. Position 0
  // has the offset `origin`.
  size_t (*writeTokens)(Boundaries& boundaries, uint32_t origin, TokenCursor out);
  // Whether to prefer DoubleSteps to the above, where a spec fits them.
  bool takesDoubleSteps = false;
};

// Returns the passes that this processor can run, fastest first.
std::vector<VectorPasses> usableVectorPasses();

}  // namespace heddle::frontend
