#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "frontend/lexer/cpu/vector_passes.h"
#include "frontend/lexer/tables/tables.h"

namespace heddle::frontend {

// The forward pass for processors with AVX-512 VBMI2. It is the shift-based DFA of vector_passes.h
// with a stride of two cells, which halves the serial work. A word then depends on three cells, so
// the cells are first reduced to a few classes. VBMI2's byte permutes make that cheap, since they
// look up 64 cells at once, and they also recover the marks afterwards.
struct DoubleSteps {
  // The most cells for one call of `lex`.
  static constexpr size_t kPassLength = 8192;

  // Takes a narrow transducer. Returns nothing if its classes or marks do not fit the tables below.
  static std::optional<DoubleSteps> build(const Transducer& machine,
                                          std::span<const uint16_t> symbolOfCell);

  struct Progress {
    uint32_t slot;        // The slot after the last cell read.
    uint32_t position;    // The offset of the next cell.
    uint32_t tokenStart;  // The offset of the unfinished token.
  };
  // Writes the tokens that end before cells[0] to cells[count - 1], and returns their number.
  // `count` is a multiple of kVectorSlack, and cells[-1] is the last cell read.
  size_t lex(const uint8_t* cells, size_t count, Progress& progress, TokenCursor out) const;

  using ByteTable = std::array<uint8_t, 256>;

  // Two cells are in the same class if, beside any other cell, they give the same word of shifts.
  uint32_t classes = 0;
  ByteTable classOf{};
  // A word for each [class of the cell before][class of the first cell][class of the second]. It
  // has a byte for each slot that may come before the two cells:
  //
  //   bit 7      something ends before the second cell
  //   bit 6      something ends before the first cell
  //   bits 5-3   the slot after the second cell, so that these bits are the next shift
  //   bits 2-0   the slot between the two cells
  Column<uint64_t> steps;
  static constexpr uint8_t kMiddleSlotBits = 0x07;
  static constexpr uint8_t kNextSlotBits = 0x07 << kSlotShift;
  static constexpr uint8_t kEndsBeforeFirst = 0x40;
  static constexpr uint8_t kEndsBeforeSecond = 0x80;
  // The mark of a token that ends in some cell and slot is endMarks[endMarkOffset[cell] + slot].
  ByteTable endMarkOffset{};
  ByteTable endMarks{};
};

}  // namespace heddle::frontend
