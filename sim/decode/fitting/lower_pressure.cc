// Models how ptxas avoids spills by finishing one computation before it starts the next. Unrolled
// code is often written the other way round, a step of each at a time.
//   a1; b1; a2; b2   becomes   a1; a2; b1; b2
// The order is depth first from the results, as Sethi and Ullman's for trees. Values are shared
// here, so a node that frees a register also goes as soon as it can. The scheduler later
// interleaves the computations again as far as the registers allow.
#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "sim/decode/analyses/dependences.h"
#include "sim/decode/analyses/pressure.h"
#include "sim/decode/fitting/passes.h"

namespace heddle::sim::decode {
namespace {

// The alias analysis is quadratic, so longer regions are cut.
constexpr size_t kMaxRegion = 8192;
// With this many registers or fewer, no kernel loses occupancy.
constexpr uint32_t kFewRegisters = 32;

class DepthFirstOrder {
 public:
  // `tracker` stands at the end of the nodes.
  DepthFirstOrder(std::span<Node* const> nodes, DependenceFinder& finder,
                  const PressureTracker& tracker)
      : nodes_(nodes), dependences_(finder.find(nodes)), entries_(nodes.size()) {
    std::unordered_map<uint32_t, uint32_t> valueIn;
    const auto newValue = [&] { return values_.emplace_back(), values_.size() - 1; };
    for (uint32_t index = 0; index < nodes.size(); ++index) {
      Entry& entry = entries_[index];
      nodes[index]->forEachRead([&](Operand use) {
        if (!tracker.counts(use)) return;
        const auto [known, isNew] = valueIn.try_emplace(use.index());
        if (isNew) known->second = newValue();
        if (std::ranges::count(entry.reads, known->second) != 0) return;
        entry.reads.push_back(known->second);
        values_[known->second].readers.push_back(index);
        ++values_[known->second].unread;
      });
      for (const Operand def : nodes[index]->defs) {
        if (!tracker.counts(def)) continue;
        valueIn[def.index()] = newValue();
        ++entry.fills;
      }
      entry.waitsFor = dependences_[index].size();
      for (const Dependence& dependence : dependences_[index]) {
        entries_[dependence.node].dependents.push_back(index);
        entry.depth = std::max(entry.depth, entries_[dependence.node].depth + 1);
      }
      std::ranges::stable_sort(dependences_[index], std::greater(),
                               [&](const Dependence& each) { return entries_[each.node].depth; });
    }
    // A value that is live after the region is never freed in it.
    for (const auto& [id, value] : valueIn)
      values_[value].unread += tracker.isLive(Operand::row(id));
  }

  std::vector<Node*> run() {
    for (uint32_t root = 0; root < entries_.size(); ++root) {
      if (entries_[root].dependents.empty()) placeWithOperands(root);
    }
    return std::move(order_);
  }

 private:
  struct Value {
    SmallVector<uint32_t> readers;
    uint32_t unread = 0;
  };
  struct Entry {
    SmallVector<uint32_t> reads;
    SmallVector<uint32_t> dependents;
    uint32_t fills = 0;
    uint32_t depth = 0;
    uint32_t waitsFor = 0;
    uint32_t nextDependence = 0;
    bool isPlaced = false;
  };

  void placeWithOperands(uint32_t root) {
    for (std::vector<uint32_t> path{root}; !path.empty();) {
      const uint32_t index = path.back();
      Entry& entry = entries_[index];
      if (!entry.isPlaced && entry.nextDependence < dependences_[index].size()) {
        path.push_back(dependences_[index][entry.nextDependence++].node);
        continue;
      }
      path.pop_back();
      if (!entry.isPlaced) place(index);
    }
  }

  bool costsNoRegister(const Entry& entry) const {
    return !entry.reads.empty() &&
           entry.fills <= std::ranges::count_if(entry.reads, [&](uint32_t value) {
             return values_[value].unread == 1;
           });
  }

  // Places the node, and then every one that is ready and costs no register.
  void place(uint32_t first) {
    for (std::vector<uint32_t> pending{first}; !pending.empty();) {
      const uint32_t index = pending.back();
      pending.pop_back();
      Entry& entry = entries_[index];
      if (entry.isPlaced || entry.waitsFor != 0 || (index != first && !costsNoRegister(entry)))
        continue;
      entry.isPlaced = true;
      order_.push_back(nodes_[index]);
      for (const uint32_t read : entry.reads) {
        Value& value = values_[read];
        if (--value.unread == 1)
          pending.insert(pending.end(), value.readers.begin(), value.readers.end());
      }
      for (const uint32_t later : entry.dependents) {
        if (--entries_[later].waitsFor == 0) pending.push_back(later);
      }
    }
  }

  std::span<Node* const> nodes_;
  std::vector<std::vector<Dependence>> dependences_;
  std::vector<Entry> entries_;
  std::vector<Value> values_;
  std::vector<Node*> order_;
};

// Steps back over the nodes, and returns the most registers that they need.
uint32_t peakOf(std::span<Node* const> nodes, PressureTracker& tracker) {
  uint32_t peak = 0;
  for (Node* node : std::views::reverse(nodes))
    peak = std::max(peak, tracker.stepBack(*node).afterRemat);
  return peak + kOverheadRegisters;
}

// A cubin says how many registers ptxas needed. Without one, the new order must save two in five,
// or be the way to stay within the limit.
void reorder(std::span<Node*> nodes, const RegisterPolicy& policy, DependenceFinder& finder,
             PressureTracker& tracker) {
  tracker.mark();
  const uint32_t written = peakOf(nodes, tracker);
  const uint32_t allowed = policy.compiledRegisters().value_or(policy.limit());
  if (nodes.size() < 2 ||
      (written <= allowed && (policy.compiledRegisters() || written <= kFewRegisters)))
    return;
  tracker.rewind();
  const std::vector<Node*> order = DepthFirstOrder(nodes, finder, tracker).run();
  const uint32_t peak = peakOf(order, tracker);
  if (written > allowed ? peak < written : 5 * peak <= 3 * written)
    std::ranges::copy(order, nodes.begin());
}

}  // namespace

void lowerPressure(Context& context, Routine& routine, const RegisterPolicy& policy) {
  const Liveness liveness(routine);
  PressureTracker tracker(routine);
  DependenceFinder finder(context, routine);
  for (size_t index = routine.blocks.size(); index-- > 0;) {
    tracker.stepBack(liveness, index);
    const std::span<Node*> nodes = routine.blocks[index].nodes;
    for (size_t end = nodes.size(); end > 0;) {
      size_t begin = end;
      while (begin > 0 && end - begin < kMaxRegion && !endsRegion(*nodes[begin - 1])) --begin;
      begin = std::min(begin, end - 1);
      reorder(nodes.subspan(begin, end - begin), policy, finder, tracker);
      end = begin;
    }
  }
}

}  // namespace heddle::sim::decode
