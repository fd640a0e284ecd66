#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "sim/decode/fitting/passes.h"
#include "sim/decode/ir/builder.h"

// Models the spills of ptxas, when a thread needs more registers than it may have. A chosen value
// is spilled everywhere: it is stored after each write, and loaded before each read unless it was
// used shortly before.
//   a = ...; ...; use a   becomes   a = ...; STL a; ...; LDL a; use a
// The stores and loads only take time, and the value stays in the simulator's row.
namespace heddle::sim::decode {
namespace {

// Holds by how many registers the pressure at each node exceeds the limit. It is a segment tree
// that finds the maximum of a range, and subtracts 1 from a range, in logarithmic time.
class Excess {
 public:
  explicit Excess(const std::vector<int>& values)
      : leaves_(std::bit_ceil(values.size())), most_(2 * leaves_), relieved_(2 * leaves_) {
    std::ranges::copy(values, most_.begin() + leaves_);
    for (uint32_t vertex = leaves_; vertex-- > 1;) update(vertex);
  }

  bool existsIn(Range places) const { return mostIn(places, 1, {0, leaves_}) > 0; }
  void relieve(Range places) { relieve(places, 1, {0, leaves_}); }

 private:
  static bool apart(Range a, Range b) { return a.end <= b.begin || b.end <= a.begin; }
  static bool covers(Range a, Range b) { return a.begin <= b.begin && b.end <= a.end; }

  void update(uint32_t vertex) {
    most_[vertex] = std::max(most_[2 * vertex], most_[2 * vertex + 1]) - relieved_[vertex];
  }

  // Any result up to 0 stands for no excess.
  int mostIn(Range places, uint32_t vertex, Range own) const {
    if (apart(places, own) || most_[vertex] <= 0) return 0;
    if (covers(places, own)) return most_[vertex];
    const uint32_t middle = std::midpoint(own.begin, own.end);
    return std::max(mostIn(places, 2 * vertex, {own.begin, middle}),
                    mostIn(places, 2 * vertex + 1, {middle, own.end})) -
           relieved_[vertex];
  }

  void relieve(Range places, uint32_t vertex, Range own) {
    if (apart(places, own)) return;
    if (covers(places, own)) {
      --most_[vertex];
      ++relieved_[vertex];
      return;
    }
    const uint32_t middle = std::midpoint(own.begin, own.end);
    relieve(places, 2 * vertex, {own.begin, middle});
    relieve(places, 2 * vertex + 1, {middle, own.end});
    update(vertex);
  }

  uint32_t leaves_;
  std::vector<int> most_;      // each subtree's maximum, before its ancestors' subtractions
  std::vector<int> relieved_;  // what has been subtracted from each whole subtree
};

// Returns each id's spill slot, or kNone. As in Chaitin's allocator, a value's cost is its reads
// and writes, weighted by loop depth. Values are spilled in the order of that cost divided by the
// number of overfull nodes that they span, until no excess is left.
std::vector<uint32_t> chooseSpills(const Routine& routine, uint32_t room) {
  const Liveness liveness(routine);
  std::vector<int> excess(routine.nodeCount());
  forEachPressure(routine, liveness, [&](size_t place, const Node&, Pressure pressure) {
    excess[place] = static_cast<int>(pressure.afterRemat) - static_cast<int>(room);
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
  // Positions in lifetimes, of which each node has two, become the numbers of nodes.
  std::vector<Lifetime> lifetimes = findLifetimes(routine, liveness);
  for (Lifetime& lifetime : lifetimes) {
    for (Range& range : lifetime) range = {(range.begin + 1) / 2, range.end / 2};
    const auto isEmpty = [](Range range) { return range.begin >= range.end; };
    lifetime.eraseFrom(std::remove_if(lifetime.begin(), lifetime.end(), isEmpty));
  }
  // These prefix sums count the overfull nodes in any range.
  std::vector<uint32_t> overfullBefore{0};
  for (const int over : excess)
    overfullBefore.push_back(overfullBefore.back() + (over > 0 ? 1 : 0));
  const auto relief = [&](uint32_t id) {
    uint32_t places = 0;
    for (const Range range : lifetimes[id]) {
      places += overfullBefore[range.end] - overfullBefore[range.begin];
    }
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
  Excess remaining(excess);
  for (const auto& [cost, id] : candidates) {
    const auto helps = [&](Range range) { return remaining.existsIn(range); };
    if (std::ranges::none_of(lifetimes[id], helps)) continue;
    for (const Range range : lifetimes[id]) remaining.relieve(range);
    slots[id] = nextSlot++;
  }
  return slots;
}

}  // namespace

void spillRegisters(Context& context, Routine& routine, uint32_t limit) {
  // After a write or a read, a spilled value stays in a register for this many nodes.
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
    node->oldValues = node->defs;
    node->machineOp = (loads ? load : store)->machineOps.front();
    node->offsets = {static_cast<int32_t>(slots[row.index()]), static_cast<int32_t>(intrinsic)};
  };
  for (Block& block : routine.blocks) {
    place += kStaysLoaded;  // No value stays in a register from one block to the next.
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
    builder.fill(block);
  }
}

}  // namespace heddle::sim::decode
