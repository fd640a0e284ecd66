#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "frontend/lexer/tables/tables.h"

namespace heddle::frontend {

// Building any faster table takes about as long as lexing this much with a RowTable.
inline constexpr size_t kBytesWorthShiftTables = size_t{1} << 16;

// A transducer's steps by [state][symbol], each holding where its next state's row starts, so that
// one step depends on the last through a single load.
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
