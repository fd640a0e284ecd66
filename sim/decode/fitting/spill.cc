#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "sim/decode/analyses/dependences.h"
#include "sim/decode/fitting/passes.h"
#include "sim/decode/ir/builder.h"

// Models the spills of ptxas, when a thread needs more registers than it may have. A chosen value
// is spilled everywhere: it is stored after each write, and loaded before each read unless it was
// used shortly before.
//   a = ...; ...; use a   becomes   a = ...; STL a; ...; LDL a; ...; use a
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
// number of overfull nodes that they span, until no excess or no slot is left.
std::vector<uint32_t> chooseSpills(const Routine& routine, uint32_t room, uint32_t mostSlots) {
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
    if (nextSlot == mostSlots) break;
    const auto helps = [&](Range range) { return remaining.existsIn(range); };
    if (std::ranges::none_of(lifetimes[id], helps)) continue;
    for (const Range range : lifetimes[id]) remaining.relieve(range);
    slots[id] = nextSlot++;
  }
  return slots;
}

// Adds the stores and loads of spilled values to one block after another.
class SpillPlacer {
 public:
  // A load starts up to `lead` nodes before its use, and a store up to as many after its write, so
  // that neither stalls the warp at once.
  SpillPlacer(Context& context, Routine& routine, std::vector<uint32_t> slots, size_t lead)
      : routine_(routine),
        builder_(context, routine),
        loadOp_(context.rules.named("spill_load")->machineOps.front()),
        storeOp_(context.rules.named("spill_store")->machineOps.front()),
        slots_(std::move(slots)),
        lead_(lead),
        loadedUntil_(slots_.size()) {}

  void addTo(Block& block) {
    const auto isFixed = [](const Node* node) { return node->isTerminator() || endsRegion(*node); };
    // No value stays in a register from one block to the next.
    first_ += kStaysLoaded;
    std::vector<Spill> spills;
    size_t regionBegin = 0;
    size_t regionEnd = 0;
    for (size_t at = 0; at < block.nodes.size(); ++at) {
      const Node& node = *block.nodes[at];
      if (regionEnd <= at) {
        regionEnd = std::find_if(block.nodes.begin() + at + 1, block.nodes.end(), isFixed) -
                    block.nodes.begin();
      }
      for (const Operand use : node.uses) {
        if (!isSpilled(use)) continue;
        const size_t gone = keepLoaded(use, at);
        const size_t early = std::max({at - std::min(at, lead_), regionBegin, gone});
        if (gone <= at) spills.push_back({early, Intrinsic::SpillLoad, use, &node});
      }
      for (const Operand def : node.defs) {
        if (!isSpilled(def) || node.kind == NodeKind::Delay) continue;
        keepLoaded(def, at);
        const size_t late = std::min(at + std::clamp<size_t>(lead_, 1, kStaysLoaded), regionEnd);
        spills.push_back({late, Intrinsic::SpillStore, def, &node});
      }
      if (isFixed(&node)) regionBegin = at + 1;
    }
    first_ += block.nodes.size();
    insert(spills, block);
  }

 private:
  // After a write or a read, a spilled value stays in a register for this many nodes.
  static constexpr size_t kStaysLoaded = 16;

  struct Spill {
    size_t before;  // the index of the block's node that follows it
    Intrinsic intrinsic;
    Operand row;
    const Node* cause;
  };

  bool isSpilled(Operand operand) const {
    return operand.isRow() && slots_[operand.index()] != kNone;
  }

  // Returns the first node of the block at which the value would otherwise have left its register.
  size_t keepLoaded(Operand row, size_t at) {
    const size_t until = std::exchange(loadedUntil_[row.index()], first_ + at + kStaysLoaded);
    return until - std::min(until, first_);
  }

  void insert(std::vector<Spill>& spills, Block& block) {
    std::ranges::stable_sort(spills, {}, &Spill::before);
    auto next = spills.begin();
    for (size_t at = 0; at <= block.nodes.size(); ++at) {
      for (; next != spills.end() && next->before == at; ++next) add(*next);
      if (at < block.nodes.size()) builder_.nodes.push_back(block.nodes[at]);
    }
    builder_.fill(block);
  }

  void add(const Spill& spill) {
    const bool loads = spill.intrinsic == Intrinsic::SpillLoad;
    const uint32_t slot = slots_[spill.row.index()];
    builder_.origin = spill.cause->origin;
    Node* node = builder_.add(NodeKind::Intrinsic, loads ? Operands{spill.row} : Operands{},
                              loads ? Operands{} : Operands{spill.row});
    node->oldValues = node->defs;
    node->machineOp = loads ? loadOp_ : storeOp_;
    node->offsets = {static_cast<int32_t>(slot), static_cast<int32_t>(spill.intrinsic)};
    routine_.spillBytes = std::max(routine_.spillBytes, 4 * (slot + 1));
  }

  Routine& routine_;
  Builder builder_;
  uint16_t loadOp_;
  uint16_t storeOp_;
  std::vector<uint32_t> slots_;
  size_t lead_;
  size_t first_ = 0;  // Nodes are numbered through all blocks, and this is the present one's first.
  std::vector<size_t> loadedUntil_;
};

}  // namespace

void spillRegisters(Context& context, Routine& routine, const RegisterPolicy& policy) {
  if (!context.rules.named("spill_load") || !context.rules.named("spill_store")) return;
  SpillPlacer placer(context, routine,
                     chooseSpills(routine, policy.limit() - kOverheadRegisters,
                                  policy.roomForSpills(routine.frameBytes) / 4),
                     policy.registersInFlight());
  for (Block& block : routine.blocks) placer.addTo(block);
}

}  // namespace heddle::sim::decode
