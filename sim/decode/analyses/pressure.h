#pragma once

#include <algorithm>
#include <vector>

#include "sim/decode/analyses/liveness.h"

namespace heddle::sim::decode {

struct Pressure {
  uint32_t all = 0;
  uint32_t least = 0;  // without the values that could be computed again in a step or two

  void raiseTo(Pressure other) { *this = {std::max(all, other.all), std::max(least, other.least)}; }
};

// Counts the live values that take one of a thread's registers on the modelled machine, which
// predicates and uniform values do not.
class PressureTracker {
 public:
  explicit PressureTracker(const Routine& routine);

  bool counts(Operand value) const { return counted_[value.index()]; }
  const IdSet& live() const { return live_; }
  Pressure pressure() const {
    const auto all = static_cast<uint32_t>(live_.ids().size());
    return {all, all - dispensable_};
  }

  void reset(const std::vector<uint32_t>& liveIds);
  // Moves from after the node to before it, and returns the registers in use while it runs.
  Pressure stepBack(Node& node);

 private:
  void add(uint32_t id);

  std::vector<bool> counted_;
  std::vector<bool> isCheap_;
  uint32_t dispensable_ = 0;
  IdSet live_;
};

// Calls `visit` with each node's number in the routine, the node, and the registers in use there.
template <typename Visit>
void forEachPressure(const Routine& routine, const Liveness& liveness, Visit visit) {
  PressureTracker tracker(routine);
  size_t first = 0;
  for (size_t index = 0; index < routine.blocks.size(); ++index) {
    const auto& nodes = routine.blocks[index].nodes;
    tracker.reset(liveness.out[index]);
    for (size_t i = nodes.size(); i-- > 0;)
      visit(first + i, *nodes[i], tracker.stepBack(*nodes[i]));
    first += nodes.size();
  }
}

struct RegisterUse {
  Pressure peak;
  uint32_t acrossCalls = 0;  // the most that are live during a call
};

RegisterUse measureRegisters(const Routine& routine);

}  // namespace heddle::sim::decode
