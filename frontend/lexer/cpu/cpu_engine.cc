#include "frontend/lexer/cpu/cpu_engine.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "frontend/lexer/cpu/backward_pass.h"
#include "frontend/lexer/cpu/double_steps.h"
#include "frontend/lexer/cpu/row_table.h"
#include "frontend/lexer/payloads/host_payloads.h"

namespace heddle::frontend {
namespace {

void resize(Tokens& tokens, size_t size) {
  tokens.kind.resize(size);
  tokens.offset.resize(size);
  tokens.length.resize(size);
}

TokenCursor cursorAt(Tokens& tokens, size_t index) {
  return {&tokens.kind[index], &tokens.offset[index], &tokens.length[index]};
}

// Lexes on one thread, which always knows its state and so needs none of the GPU's summaries. The
// forward transducer reads cells: the text's bytes, or the backward transducer's outputs if the
// spec has lookahead. It runs in one of three ways, all with the same result:
//
//   by loads          any transducer                    row_table.h
//   by shifts         a narrow one                      vector_passes.h
//   by double steps   a narrow one, on AVX-512 VBMI2    double_steps.h
//
// The first two list the boundaries in a stretch of cells, which appendTokens turns into tokens.
// The third writes the tokens itself.
template <class Cell>
class CpuEngine final : public Engine {
 public:
  CpuEngine(const Tables& tables, size_t windowBytes, const VectorPasses& passes)
      : Engine(tables),
        windowBytes_(windowBytes),
        passes_(passes),
        forward_(tables.forward),
        forwardRows_(tables.forward),
        backward_(tables.backward),
        symbolOfCell_(tables.forward.symbolOf),
        payloads_(tables) {
    if (!tables.hasLookahead()) return;
    for (uint32_t symbol = 0; symbol < forward_.symbols; ++symbol) symbolOfCell_.push_back(symbol);
  }

  size_t windowBytes() const override { return windowBytes_; }

  uint32_t sweepBackward(const Window& window) override {
    return backward_.sweep(window.text, window.backwardState);
  }

  Carry lexWindow(const Window& window, Tokens& tokens) override {
    const Cell* cells = reinterpret_cast<const Cell*>(window.text.data());
    if (tables().hasLookahead()) {
      cells_.resize(window.text.size());
      backward_.annotate(window.text, window.backwardState, cells_.data());
      cells = cells_.data();
    }
    const size_t size = window.text.size();
    const bool narrow = sizeof(Cell) == 1 && forward_.width <= kNarrowWidth;
    if (narrow && bytesSeen_ < kBytesWorthShiftTables) {
      bytesSeen_ += size;
      if (bytesSeen_ >= kBytesWorthShiftTables) buildFastTables();
    }

    Carry carry = window.carry;
    for (size_t at = 0; at < size;) {
      // The fast paths need a cell before their first, and whole vectors. So the start and the end
      // of a window go by loads.
      const size_t vectors = at == 0 ? 0 : (size - at) / kVectorSlack * kVectorSlack;
      const uint32_t origin = window.origin + at;
      if (vectors > 0 && doubleSteps_) {
        at += forwardByDoubleSteps(cells + at, vectors, origin, carry, tokens);
        continue;
      }
      const bool shifts = vectors > 0 && !pairs_.empty();
      const size_t count =
          vectors > 0 ? std::min(vectors, kPassLength) : std::min(size - at, kVectorSlack);
      carry.state = shifts ? forwardByShifts(cells + at, count, carry.state)
                           : forwardByLoads(cells + at, count, carry.state);
      appendTokens(origin, carry.tokenStart, tokens);
      at += count;
    }
    if (window.isLast) {
      boundaries_.count = 1;
      boundaries_.list[0] = {uint16_t(outputOf(forward_.step(forward_.edge(), carry.state))), 0};
      appendTokens(window.origin + size, carry.tokenStart, tokens);
      carry.state = 0;
    }
    return carry;
  }

  void fillPayloads(const Window& window, size_t first, Tokens& tokens, NameTable& names) override {
    for (size_t i = first; i < tokens.size(); ++i) {
      payloads_.fill(tokens, i, window.spelling(tokens, i), names);
    }
  }

  Structure findStructure(const Tokens& tokens) override {
    return findStructureOnCpu(tables(), tokens);
  }

 private:
  void buildFastTables() {
    if (passes_.takesDoubleSteps) doubleSteps_ = DoubleSteps::build(forward_, symbolOfCell_);
    if (!doubleSteps_) buildShifts();
  }

  // Builds the ShiftTables. They are indexed by cells and not by symbols, which saves a lookup.
  void buildShifts() {
    const size_t cells = symbolOfCell_.size();
    pairs_.resize(cells * 256);
    endMarks_.resize(endMarkKey(255, 255) + 1);
    std::vector<std::vector<uint64_t>> bySymbols(forward_.symbols);
    for (uint32_t cell = 0; cell < cells; ++cell) {
      const uint32_t symbol = symbolOfCell_[cell];
      std::vector<uint64_t>& row = bySymbols[symbol];
      while (row.size() < forward_.symbols) row.push_back(shiftsFor(forward_, row.size(), symbol));
      for (uint32_t previous = 0; previous < cells; ++previous) {
        pairs_[pairKey(previous, cell)] = row[symbolOfCell_[previous]];
      }
      for (uint32_t slot = 0; slot < forward_.width; ++slot) {
        const uint32_t mark =
            outputOf(forward_.step(forward_.edge(), forward_.stateAt(symbol, slot)));
        endMarks_[endMarkKey(slot << kSlotShift, cell)] = mark;
        endMarks_[endMarkKey(slot << kSlotShift | kBoundaryBit, cell)] = mark;
      }
    }
  }

  // Lexes up to `most` cells, appends the tokens that end before them, and returns how many it
  // took.
  size_t forwardByDoubleSteps(const Cell* cells, size_t most, uint32_t origin, Carry& carry,
                              Tokens& tokens) {
    const size_t count = std::min(most, DoubleSteps::kPassLength);
    const size_t size = tokens.size();
    resize(tokens, size + count);
    DoubleSteps::Progress progress{forward_.slotAt(symbolOfCell_[cells[-1]], carry.state), origin,
                                   carry.tokenStart};
    resize(tokens, size + doubleSteps_->lex(reinterpret_cast<const uint8_t*>(cells), count,
                                            progress, cursorAt(tokens, size)));
    carry = {forward_.stateAt(symbolOfCell_[cells[count - 1]], progress.slot), progress.tokenStart};
    return count;
  }

  // This and forwardByLoads list the boundaries before `count` cells, and return the state after
  // them.
  uint32_t forwardByShifts(const Cell* cells, size_t count, uint32_t state) {
    const uint32_t slot = passes_.findBoundariesByShifts(
        {pairs_.data(), endMarks_.data()}, reinterpret_cast<const uint8_t*>(cells), count,
        forward_.slotAt(symbolOfCell_[cells[-1]], state), boundaries_);
    return forward_.stateAt(symbolOfCell_[cells[count - 1]], slot);
  }

  uint32_t forwardByLoads(const Cell* cells, size_t count, uint32_t state) {
    const uint16_t* symbolOf = symbolOfCell_.data();
    const RowTable::Step* steps = forwardRows_.steps();
    size_t row = forwardRows_.rowOf(state);
    size_t found = 0;
    for (size_t i = 0; i < count; ++i) {
      const RowTable::Step step = (steps + symbolOf[cells[i]])[row];
      // Always store, and keep the entry only at a boundary. A branch here would often be
      // mispredicted.
      boundaries_.list[found] = {uint16_t(step.output), uint16_t(i)};
      found += step.output != kMarkNothing;
      row = step.nextRow;
    }
    boundaries_.count = found;
    return forwardRows_.stateOf(row);
  }

  void appendTokens(uint32_t origin, uint32_t& tokenStart, Tokens& tokens) {
    const size_t found = boundaries_.count;
    if (found == 0) return;
    size_t size = tokens.size();
    resize(tokens, size + found + kVectorSlack);
    // Only the first token can start before this pass.
    if (const uint32_t mark = boundaries_.list[0].mark; mark >= kMarkFirstKind) {
      tokens.kind[size] = mark - kMarkFirstKind;
      tokens.offset[size] = tokenStart;
      tokens.length[size++] = origin + boundaries_.list[0].position - tokenStart;
    }
    size += passes_.writeTokens(boundaries_, origin, cursorAt(tokens, size));
    resize(tokens, size);
    tokenStart = origin + boundaries_.list[found - 1].position;
  }

  size_t windowBytes_;
  VectorPasses passes_;
  size_t bytesSeen_ = 0;
  const Transducer& forward_;
  RowTable forwardRows_;
  BackwardPass<Cell> backward_;
  std::vector<uint16_t> symbolOfCell_;
  HostPayloads payloads_;

  // Once they pay off, a narrow transducer has either these or the ShiftTables below.
  std::optional<DoubleSteps> doubleSteps_;
  Column<uint64_t> pairs_;
  std::vector<uint16_t> endMarks_;

  Column<Cell> cells_;
  Boundaries boundaries_;
};

}  // namespace

std::unique_ptr<Engine> makeCpuEngine(const Tables& tables, size_t windowBytes,
                                      const VectorPasses& passes) {
  if (tables.hasLookahead() && tables.forward.symbols > 256) {
    return std::make_unique<CpuEngine<uint16_t>>(tables, windowBytes, passes);
  }
  return std::make_unique<CpuEngine<uint8_t>>(tables, windowBytes, passes);
}

}  // namespace heddle::frontend
