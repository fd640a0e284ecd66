#include "sim/decode/analyses/pressure.h"

#include <algorithm>

namespace heddle::sim::decode {
namespace {

constexpr uint8_t kMaxRematerializedOps = 2;
// A call of a built-in function counts as so many live values, which gives the convention's
// minimum.
constexpr uint32_t kBuiltInRegisters = 16;

// Finds the values that ptxas could compute again instead of keeping them in a register. They are
// written once, and follow from special registers and constants in at most two integer operations,
// not counting those on the uniform datapath.
std::vector<bool> findRematerializable(const Routine& routine) {
  std::vector<uint32_t> writes(routine.idCount());
  routine.forEachNode([&](const Node& node) {
    for (const Operand def : node.defs) writes[def.index()] += node.kind == NodeKind::Delay ? 0 : 1;
  });
  std::vector<bool> rematerializable(routine.idCount());
  std::vector<uint8_t> steps(routine.idCount());
  routine.forEachNode([&](Node& node) {
    bool qualifies =
        node.kind == NodeKind::Special ? !node.readsClock() : isRowArithmetic(node.form());
    unsigned own = node.kind == NodeKind::Special || node.isUniform ? 0 : 1;
    node.forEachRead([&](Operand use) {
      qualifies &= rematerializable[use.index()];
      own += steps[use.index()];
    });
    if (!qualifies || own > kMaxRematerializedOps || writes[node.defs[0].index()] != 1) return;
    rematerializable[node.defs[0].index()] = true;
    steps[node.defs[0].index()] = own;
  });
  return rematerializable;
}

bool callsRoutine(const Node& node) {
  return node.dividesWideIntegers() || (node.kind == NodeKind::Operation && node.op->slowPath);
}

}  // namespace

PressureTracker::PressureTracker(const Routine& routine)
    : counted_(routine.idCount()),
      isRematerializable_(findRematerializable(routine)),
      live_(routine.idCount()) {
  routine.forEachNode([&](const Node& node) {
    if (node.isUniform || node.kind == NodeKind::Delay) return;
    for (const Operand def : node.defs) {
      if (def.isRow() && !routine.isFixed(def)) counted_[def.index()] = true;
    }
  });
}

void PressureTracker::flip(uint32_t id) {
  live_[id].flip();
  const int change = live_[id] ? 1 : -1;
  pressure_.all += change;
  if (!isRematerializable_[id]) pressure_.afterRemat += change;
}

void PressureTracker::set(Operand value, bool isLive) {
  if (counts(value) && live_[value.index()] != isLive) flip(flipped_.emplace_back(value.index()));
}

void PressureTracker::rewind() {
  for (; !flipped_.empty(); flipped_.pop_back()) flip(flipped_.back());
}

void PressureTracker::stepBack(const Liveness& liveness, uint32_t block) {
  for (const uint32_t id : liveness.changesAfter(block)) set(Operand::row(id), !live_[id]);
}

Pressure PressureTracker::stepBack(Node& node) {
  for (const Operand def : node.defs) set(def, true);
  const Pressure after = pressure();
  for (const Operand def : node.defs) set(def, false);
  node.forEachRead([&](Operand use) { set(use, true); });
  const Pressure before = pressure();
  return {std::max(after.all, before.all) + node.temporaries,
          std::max(after.afterRemat, before.afterRemat) + node.temporaries};
}

RegisterUse measureRegisters(const Routine& routine) {
  RegisterUse use;
  forEachPressure(routine, Liveness(routine), [&](size_t, const Node& node, Pressure pressure) {
    use.peak.raiseTo(pressure);
    if (node.kind == NodeKind::Call) use.acrossCalls = std::max(use.acrossCalls, pressure.all);
    if (node.callsBuiltIn()) use.peak.raiseTo({kBuiltInRegisters, kBuiltInRegisters});
    if (callsRoutine(node)) {
      const uint32_t live =
          pressure.all - std::min<uint32_t>(pressure.all, node.temporaries + node.uses.size());
      use.acrossRoutines = std::max(use.acrossRoutines.value_or(0), live);
    }
  });
  return use;
}

}  // namespace heddle::sim::decode
