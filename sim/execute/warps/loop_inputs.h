#pragma once

#include <optional>
#include <vector>

#include "sim/model/program.h"

namespace heddle::sim {

struct Loop {
  uint32_t head = ~uint32_t{0};
  uint32_t end = 0;  // its micro-ops are adjacent
  // The registers at its head that decide what it does to memory and whether it ends.
  //
  // A polling loop often counts its trips or reads the clock, but only to choose how long to sleep.
  // Such registers are left out. There is no answer if the clock decides more than that, or if the
  // loop is long or makes calls.
  std::optional<std::vector<Operand>> inputs;
};

Loop loopAt(const Program& program, uint32_t head);

}  // namespace heddle::sim
