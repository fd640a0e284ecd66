#pragma once

#include <algorithm>
#include <optional>
#include <ranges>
#include <vector>

#include "sim/decode/analyses/liveness.h"

namespace heddle::sim::decode {

// Register pressure, which is the number of values that are live at once.
struct Pressure {
  uint32_t all = 0;
  uint32_t afterRemat = 0;  // without those that could be rematerialised (computed again)

  void raiseTo(Pressure other) {
    *this = {std::max(all, other.all), std::max(afterRemat, other.afterRemat)};
  }
};

// Tracks register pressure during a backward walk through a routine. Predicates and uniform values
// do not count, since the machine keeps them in other register files.
class PressureTracker {
 public:
  explicit PressureTracker(const Routine& routine);

  bool counts(Operand value) const { return counted_[value.index()]; }
  bool isLive(Operand value) const { return live_[value.index()]; }
  Pressure pressure() const { return pressure_; }

  // Moves from the start of the next block to the end of this one.
  void stepBack(const Liveness& liveness, uint32_t block);
  // Moves from after the node to before it, and returns the registers in use while it runs.
  Pressure stepBack(Node& node);

  // `rewind` takes back the steps since the last `mark`.
  void mark() { flipped_.clear(); }
  void rewind();

 private:
  void flip(uint32_t id);
  void set(Operand value, bool isLive);

  std::vector<bool> counted_;
  std::vector<bool> isRematerializable_;
  std::vector<bool> live_;
  std::vector<uint32_t> flipped_;
  Pressure pressure_;
};

// Walks the routine backward, and calls `visit` with each node's number, the node, and the pressure
// while it runs.
template <typename Visit>
void forEachPressure(const Routine& routine, const Liveness& liveness, Visit visit) {
  PressureTracker tracker(routine);
  size_t place = routine.nodeCount();
  for (size_t block = routine.blocks.size(); block-- > 0;) {
    tracker.stepBack(liveness, block);
    tracker.mark();
    for (Node* node : std::views::reverse(routine.blocks[block].nodes)) {
      visit(--place, *node, tracker.stepBack(*node));
    }
  }
}

struct RegisterUse {
  Pressure peak;
  uint32_t acrossCalls = 0;  // the most that are live during a call
  // The same for the routines of ptxas's own, for slow paths and 64-bit divisions, if it calls any.
  std::optional<uint32_t> acrossRoutines;
};

RegisterUse measureRegisters(const Routine& routine);

}  // namespace heddle::sim::decode
