#include "sim/decode/analyses/pressure.h"

#include <algorithm>

namespace heddle::sim::decode {
namespace {

constexpr uint8_t kMaxRecomputedSteps = 2;

// Values that follow from special registers and constants alone.
std::vector<bool> findCheapValues(const Routine& routine) {
  std::vector<uint32_t> writes(routine.idCount());
  routine.forEachNode([&](const Node& node) {
    for (const Operand def : node.defs) writes[def.index()] += node.kind == NodeKind::Delay ? 0 : 1;
  });
  std::vector<bool> cheap(routine.idCount());
  std::vector<uint8_t> steps(routine.idCount());
  routine.forEachNode([&](Node& node) {
    bool qualifies =
        node.kind == NodeKind::Special ? !node.readsClock() : isRowArithmetic(node.form());
    unsigned own = node.kind == NodeKind::Special || node.isUniform ? 0 : 1;
    node.forEachRead([&](Operand use) {
      qualifies &= cheap[use.index()];
      own += steps[use.index()];
    });
    if (!qualifies || own > kMaxRecomputedSteps || writes[node.defs[0].index()] != 1) return;
    cheap[node.defs[0].index()] = true;
    steps[node.defs[0].index()] = own;
  });
  return cheap;
}

}  // namespace

PressureTracker::PressureTracker(const Routine& routine)
    : counted_(routine.idCount()), isCheap_(findCheapValues(routine)), live_(routine.idCount()) {
  routine.forEachNode([&](const Node& node) {
    if (node.isUniform || node.kind == NodeKind::Delay) return;
    for (const Operand def : node.defs) {
      if (def.isRow() && !routine.isFixed(def)) counted_[def.index()] = true;
    }
  });
}

void PressureTracker::add(uint32_t id) {
  if (counted_[id] && live_.insert(id) && isCheap_[id]) ++dispensable_;
}

void PressureTracker::reset(const std::vector<uint32_t>& liveIds) {
  live_.assign({});
  dispensable_ = 0;
  for (const uint32_t id : liveIds) add(id);
}

Pressure PressureTracker::stepBack(Node& node) {
  for (const Operand def : node.defs) add(def.index());
  const Pressure after = pressure();
  for (const Operand def : node.defs) {
    if (live_.erase(def.index()) && isCheap_[def.index()]) --dispensable_;
  }
  node.forEachRead([&](Operand use) { add(use.index()); });
  const Pressure before = pressure();
  return {std::max(after.all, before.all) + node.temporaries,
          std::max(after.least, before.least) + node.temporaries};
}

RegisterUse measureRegisters(const Routine& routine) {
  RegisterUse use;
  forEachPressure(routine, Liveness(routine), [&](size_t, const Node& node, Pressure pressure) {
    use.peak.raiseTo(pressure);
    if (node.kind == NodeKind::Call) use.acrossCalls = std::max(use.acrossCalls, pressure.all);
  });
  return use;
}

}  // namespace heddle::sim::decode
