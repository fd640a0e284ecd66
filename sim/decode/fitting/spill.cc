#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/decode/fitting/passes.h"
#include "sim/decode/ir/builder.h"
#include "sim/exec/binding.h"

namespace heddle::sim::decode {
namespace {

// For each id its spill slot, or kNone. Values that live long and are touched seldom go first.
std::vector<uint32_t> chooseSpills(const Routine& routine, uint32_t room) {
  const Liveness liveness(routine);
  std::vector<int> excess;
  forEachPressure(routine, liveness, [&](size_t place, const Node&, Pressure pressure) {
    excess.resize(std::max(excess.size(), place + 1));
    excess[place] = static_cast<int>(pressure.least) - static_cast<int>(room);
  });
  std::vector<double> costs(routine.idCount());
  for (const Block& block : routine.blocks) {
    constexpr double kAssumedTrips = 8;
    const double weight = std::pow(kAssumedTrips, block.loopDepth);
    for (Node* node : block.nodes) {
      node->forEachRead([&](Operand use) { costs[use.index()] += weight; });
      for (const Operand def : node->defs) costs[def.index()] += weight;
    }
  }
  const std::vector<Lifetime> lifetimes = findLifetimes(routine, liveness);
  const auto forEachPlaceInside = [&](uint32_t id, auto visit) {
    for (const Range range : lifetimes[id]) {
      for (uint32_t place = (range.begin + 1) / 2; place < range.end / 2; ++place)
        visit(excess[place]);
    }
  };
  const auto relief = [&](uint32_t id) {
    uint32_t places = 0;
    forEachPlaceInside(id, [&](int over) { places += over > 0 ? 1 : 0; });
    return places;
  };
  const PressureTracker tracker(routine);
  std::vector<std::pair<double, uint32_t>> candidates;
  for (uint32_t id = 1; id < routine.idCount(); ++id) {
    if (!tracker.counts(Operand::row(id))) continue;
    if (const uint32_t places = relief(id)) candidates.emplace_back(costs[id] / places, id);
  }
  std::ranges::sort(candidates);
  std::vector<uint32_t> slots(routine.idCount(), kNone);
  uint32_t nextSlot = 0;
  for (const auto& [cost, id] : candidates) {
    if (relief(id) == 0) continue;
    forEachPlaceInside(id, [](int& over) { --over; });
    slots[id] = nextSlot++;
  }
  return slots;
}

}  // namespace

void spillRegisters(Context& context, Routine& routine, uint32_t limit) {
  // A value that was just stored or loaded is still in a register for this many nodes.
  constexpr size_t kStaysLoaded = 16;
  const InstructionRule* load = context.rules.named("spill_load");
  const InstructionRule* store = context.rules.named("spill_store");
  if (!load || !store) return;
  const std::vector<uint32_t> slots = chooseSpills(routine, limit - kOverheadRegisters);
  std::vector<size_t> loadedUntil(slots.size());
  size_t place = 0;
  Builder builder(context, routine);
  const auto add = [&](Intrinsic intrinsic, Operand row) {
    const bool loads = intrinsic == Intrinsic::SpillLoad;
    Node* node = builder.add(NodeKind::Intrinsic, loads ? Operands{row} : Operands{},
                             loads ? Operands{} : Operands{row});
    node->keeps = node->defs;
    node->machineOp = (loads ? load : store)->machineOps.front();
    node->offsets = {static_cast<int32_t>(slots[row.index()]), static_cast<int32_t>(intrinsic)};
  };
  for (Block& block : routine.blocks) {
    place += kStaysLoaded;
    for (Node* node : block.nodes) {
      builder.origin = node->origin;
      ++place;
      for (const Operand use : node->uses) {
        if (!use.isRow() || slots[use.index()] == kNone) continue;
        if (std::exchange(loadedUntil[use.index()], place + kStaysLoaded) <= place) {
          add(Intrinsic::SpillLoad, use);
        }
      }
      builder.nodes.push_back(node);
      for (const Operand def : node->defs) {
        if (slots[def.index()] == kNone || node->kind == NodeKind::Delay) continue;
        add(Intrinsic::SpillStore, def);
        loadedUntil[def.index()] = place + kStaysLoaded;
      }
    }
    block.nodes = std::exchange(builder.nodes, {});
  }
}

}  // namespace heddle::sim::decode
