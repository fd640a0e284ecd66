#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "frontend/lexer/cpu/vector_passes.h"
#include "frontend/lexer/tables/tables.h"

namespace heddle::frontend {

// The forward pass for processors with AVX-512 VBMI2. Their byte permutes look up 64 cells at once,
// which makes it cheap to take two cells in each serial step and to find the marks afterwards.
struct DoubleSteps {
  // The most cells for one call of `lex`.
  static constexpr size_t kPassLength = 8192;

  // Takes a narrow transducer. Empty if it has too many symbols or kinds for these tables.
  static std::optional<DoubleSteps> build(const Transducer& machine,
                                          std::span<const uint16_t> symbolOfCell);

  struct Progress {
    uint32_t slot;        // After the last cell read.
    uint32_t position;    // The next cell's offset.
    uint32_t tokenStart;  // The unfinished token's.
  };
  // Writes the tokens that end before cells[0] to cells[count - 1], and returns their number.
  // `count` is a multiple of kVectorSlack, and cells[-1] is the last cell read.
  size_t lex(const uint8_t* cells, size_t count, Progress& progress, TokenCursor out) const;

  using ByteTable = std::array<uint8_t, 256>;

  // Cells that move slots and end tokens alike have the same manner.
  uint32_t manners = 0;
  ByteTable mannerOf{};
  // By the manners of the cell before and of the two cells. A byte for each slot, as below.
  Column<uint64_t> steps;
  static constexpr uint8_t kMiddleSlotBits = 0x07;
  static constexpr uint8_t kNextSlotBits = 0x07 << kSlotShift;
  static constexpr uint8_t kEndsBeforeFirst = 0x40;
  static constexpr uint8_t kEndsBeforeSecond = 0x80;
  // The mark of a token that ends in some cell and slot is endings[endingsOf[cell] + slot].
  ByteTable endingsOf{};
  ByteTable endings{};
};

}  // namespace heddle::frontend
