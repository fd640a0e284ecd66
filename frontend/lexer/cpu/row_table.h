#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "frontend/lexer/tables/tables.h"

namespace heddle::frontend {

// Building the faster tables takes about as long as lexing this many bytes with a RowTable, so an
// engine builds them only once it has been given that much input.
inline constexpr size_t kBytesWorthShiftTables = size_t{1} << 16;

// The plain table-driven form of a transducer, indexed by [state][symbol]. A step holds its next
// state premultiplied by the length of a row. So no multiplication stands between one load and the
// next, and a byte costs the latency of one load.
class RowTable {
 public:
  struct Step {
    uint32_t nextRow;
    uint32_t output;
  };

  explicit RowTable(const Transducer& machine) : symbols_(machine.symbols) {
    steps_.reserve(machine.steps.size());
    for (uint32_t state = 0; state < machine.states; ++state) {
      for (uint32_t symbol = 0; symbol < symbols_; ++symbol) {
        const uint32_t step = machine.step(symbol, state);
        steps_.push_back({rowOf(nextOf(step)), outputOf(step)});
      }
    }
  }
  const Step* steps() const { return steps_.data(); }
  uint32_t rowOf(uint32_t state) const { return state * symbols_; }
  uint32_t stateOf(uint32_t row) const { return row / symbols_; }

 private:
  uint32_t symbols_;
  std::vector<Step> steps_;
};

}  // namespace heddle::frontend
