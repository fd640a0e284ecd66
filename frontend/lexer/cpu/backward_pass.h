#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "frontend/lexer/cpu/row_table.h"
#include "frontend/lexer/cpu/vector_passes.h"

namespace heddle::frontend {

// Runs a backward transducer over a text, from right to left. If it has at most eight states, it
// runs as a shift-based DFA (see vector_passes.h) that takes two bytes in a step. Otherwise, and
// until that pays off, it walks a RowTable.
template <class Cell>
class BackwardPass {
 public:
  explicit BackwardPass(const Transducer& machine) : machine_(machine), rows_(machine) {}

  // Takes the state at the text's right edge, and returns the state at its left edge.
  uint32_t sweep(std::string_view text, uint32_t state) { return run<false>(text, state, nullptr); }
  // Takes the state at the text's right edge, and writes an output for each byte.
  void annotate(std::string_view text, uint32_t state, Cell* cells) {
    run<true>(text, state, cells);
  }

 private:
  // The step over two adjacent symbols, from each state.
  struct alignas(8) PairStep {
    uint64_t shifts = 0;                 // Byte s is 8 times the state that follows state s.
    Cell outputs[kNarrowWidth][2] = {};  // [state][left or right byte]
  };

  template <bool kWrites>
  uint32_t run(std::string_view text, uint32_t state, Cell* cells) {
    bytesSeen_ += text.size();
    if (pairSteps_.empty() && machine_.states <= kNarrowWidth &&
        bytesSeen_ >= kBytesWorthShiftTables)
      buildPairSteps();
    const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
    const size_t paired = pairSteps_.empty() ? 0 : text.size() / 2 * 2;
    // Loads take the bytes that shifts do not: an odd one at the right edge, or all of them.
    state = byLoads<kWrites>(bytes, paired, text.size(), state, cells);
    return paired == 0 ? state : byShifts<kWrites>(bytes, paired, state, cells);
  }

  template <bool kWrites>
  uint32_t byLoads(const uint8_t* bytes, size_t begin, size_t end, uint32_t state,
                   Cell* cells) const {
    const uint16_t* symbolOf = machine_.symbolOf.data();
    const RowTable::Step* steps = rows_.steps();
    size_t row = rows_.rowOf(state);
    for (size_t i = end; i-- > begin;) {
      const RowTable::Step step = (steps + symbolOf[bytes[i]])[row];
      if (kWrites) cells[i] = step.output;
      row = step.nextRow;
    }
    return rows_.stateOf(row);
  }

  template <bool kWrites>
  uint32_t byShifts(const uint8_t* bytes, size_t end, uint32_t state, Cell* cells) const {
    const PairStep* const* stepOf = stepOfBytes_.data();
    uint64_t shift = state << kSlotShift;
#pragma GCC unroll 8
    for (size_t i = end; i > 0; i -= 2) {
      const PairStep& step = *stepOf[pairAt(bytes + i - 2)];
      if (kWrites)
        std::memcpy(cells + i - 2, step.outputs[uint8_t(shift) >> kSlotShift], 2 * sizeof(Cell));
      shift = step.shifts >> (shift & 63);
    }
    return uint8_t(shift) >> kSlotShift;
  }

  static uint16_t pairAt(const uint8_t* bytes) { return bytes[0] | bytes[1] << 8; }

  void buildPairSteps() {
    const uint32_t symbols = machine_.symbols;
    pairSteps_.resize(symbols * symbols);
    for (uint32_t pair = 0; pair < pairSteps_.size(); ++pair) {
      PairStep& both = pairSteps_[pair];
      for (uint32_t state = 0; state < machine_.states; ++state) {
        const uint32_t right = machine_.step(pair / symbols, state);
        const uint32_t left = machine_.step(pair % symbols, nextOf(right));
        both.shifts |= uint64_t{nextOf(left) << kSlotShift} << (state << kSlotShift);
        both.outputs[state][0] = outputOf(left);
        both.outputs[state][1] = outputOf(right);
      }
    }
    stepOfBytes_.reserve(256 * 256);
    for (const uint16_t right : machine_.symbolOf) {
      for (const uint16_t left : machine_.symbolOf)
        stepOfBytes_.push_back(&pairSteps_[right * symbols + left]);
    }
  }

  const Transducer& machine_;
  RowTable rows_;
  size_t bytesSeen_ = 0;
  std::vector<PairStep> pairSteps_;           // Empty until they pay off.
  std::vector<const PairStep*> stepOfBytes_;  // By pairAt.
};

}  // namespace heddle::frontend
