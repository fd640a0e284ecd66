#include <algorithm>
#include <numeric>

#include "sim/decode/analyses/dependences.h"
#include "sim/decode/analyses/pressure.h"
#include "sim/decode/fitting/passes.h"

// Models how ptxas orders instructions to hide latency, above all by starting loads early.
//   ld a; use a; ld b; use b   becomes   ld a; ld b; use a; use b
// Each block is cut into regions at the nodes that nothing may cross. A first step puts every
// region in an order that needs few registers. The routine's peak is then rounded up to the most
// registers that allow the same occupancy, and a list scheduler spends the difference.
namespace heddle::sim::decode {
namespace {

// These limits on a region's length, and on the candidates for each pick, keep the time linear in a
// block's length.
constexpr size_t kMaxRegion = 1024;
constexpr uint32_t kLookAhead = 128;

using Dependences = std::vector<std::vector<Dependence>>;

// Returns the nodes' present order, except that each one marked in `waits` sinks to just before the
// first node that depends on it. This is a depth-first topological sort.
std::vector<uint32_t> sinkToUses(const Dependences& dependences, const std::vector<bool>& waits) {
  std::vector<uint32_t> order;
  std::vector<bool> placed(waits.size());
  std::vector<std::pair<uint32_t, size_t>> path;
  const auto place = [&](uint32_t root) {
    if (!placed[root]) path.emplace_back(root, 0);
    while (!path.empty()) {
      auto& [node, next] = path.back();
      if (next < dependences[node].size()) {
        const uint32_t earlier = dependences[node][next++].node;
        if (!placed[earlier]) path.emplace_back(earlier, 0);
        continue;
      }
      placed[node] = true;
      order.push_back(node);
      path.pop_back();
    }
  };
  for (uint32_t node = 0; node < waits.size(); ++node) {
    if (!waits[node]) place(node);
  }
  for (uint32_t node = 0; node < waits.size(); ++node) place(node);
  return order;
}

// A run of nodes in one block that may be reordered.
struct Region {
  std::span<Node*> nodes;
  Dependences dependences;
  std::vector<uint32_t> pressures;  // the register pressure while each node runs
  std::vector<int> growth;          // the registers that each node fills, less those that it frees

  void reorder(const std::vector<uint32_t>& order) {
    std::vector<uint32_t> places(order.size());
    for (uint32_t i = 0; i < order.size(); ++i) places[order[i]] = i;
    const std::vector<Node*> old(nodes.begin(), nodes.end());
    Dependences moved(order.size());
    for (uint32_t i = 0; i < order.size(); ++i) {
      nodes[i] = old[order[i]];
      moved[i] = std::move(dependences[order[i]]);
      for (Dependence& dependence : moved[i]) dependence.node = places[dependence.node];
    }
    dependences = std::move(moved);
  }
};

// A top-down list scheduler. It picks the node that can issue soonest, and of those the one with
// the longest critical path. A node may overtake others only if the registers that it fills stay
// within the budget all the way back to its old position.
class ListScheduler {
 public:
  ListScheduler(const GpuConfig& config, Region& region, const DependenceFinder& finder,
                uint32_t budget)
      : config_(config),
        region_(region),
        budget_(static_cast<int>(budget)),
        pressures_(region.pressures.begin(), region.pressures.end()),
        dependents_(region.nodes.size()),
        entries_(region.nodes.size()) {
    for (size_t index = entries_.size(); index-- > 0;) {
      Entry& entry = entries_[index];
      entry.height = std::max(entry.height, finder.latencyOf(*region.nodes[index]));
      entry.waitsFor = region.dependences[index].size();
      for (const auto [earlier, latency] : region.dependences[index]) {
        dependents_[earlier].push_back({static_cast<uint32_t>(index), latency});
        entries_[earlier].height = std::max(entries_[earlier].height, entry.height + latency);
      }
    }
  }

  std::vector<uint32_t> run() {
    std::vector<uint32_t> order;
    while (order.size() < entries_.size()) {
      while (entries_[front_].issued) ++front_;
      issue(order.emplace_back(pick()));
    }
    return order;
  }

 private:
  struct Entry {
    uint32_t height = 0;    // the cycles on the critical path from here to the region's end
    uint32_t waitsFor = 0;  // how many of its dependences have not issued
    uint32_t earliest = 0;  // the cycle at which its operands are ready
    bool issued = false;
  };

  std::span<const MachineOp::Use> unitsOf(uint32_t node) const {
    const uint16_t op = region_.nodes[node]->machineOp;
    if (op == UopInfo::kFree) return {};
    return config_.machineOps[op].busy;
  }

  uint32_t start(uint32_t node) const {
    uint32_t cycle = std::max(entries_[node].earliest, now_);
    for (const MachineOp::Use use : unitsOf(node)) cycle = std::max(cycle, unitFreeAt_[use.unit]);
    return cycle;
  }

  uint32_t pick() const {
    uint32_t best = front_;
    // This is the highest pressure among the nodes that a candidate would overtake.
    int peak = pressures_[front_];
    const size_t end = std::min<size_t>(entries_.size(), front_ + kLookAhead);
    for (uint32_t node = front_ + 1; node < end; ++node) {
      const Entry& entry = entries_[node];
      if (entry.issued) continue;
      if (entry.waitsFor == 0 && (growth(node) <= 0 || peak + growth(node) <= budget_) &&
          (start(node) < start(best) ||
           (start(node) == start(best) && entry.height > entries_[best].height))) {
        best = node;
      }
      peak = std::max(peak, pressures_[node]);
    }
    return best;
  }

  // Returns by how much the pressure grows if the node issues now. It does not free an operand that
  // an overtaken node still has to read.
  int growth(uint32_t node) const {
    int growth = region_.growth[node];
    for (const auto [earlier, latency] : region_.dependences[node]) {
      const auto overtaken = [&](const Dependence& other) {
        return other.node < node && !entries_[other.node].issued;
      };
      if (latency > 0 && std::ranges::any_of(dependents_[earlier], overtaken)) {
        return std::max<int>(growth, region_.nodes[node]->defs.size());
      }
    }
    return growth;
  }

  void issue(uint32_t node) {
    const int added = growth(node);
    for (uint32_t overtaken = front_; overtaken < node; ++overtaken) pressures_[overtaken] += added;
    entries_[node].issued = true;
    now_ = start(node);
    for (const MachineOp::Use use : unitsOf(node)) unitFreeAt_[use.unit] = now_ + use.cycles;
    for (const auto [later, latency] : dependents_[node]) {
      --entries_[later].waitsFor;
      entries_[later].earliest = std::max(entries_[later].earliest, now_ + latency);
    }
    if (region_.nodes[node]->machineOp != UopInfo::kFree) ++now_;
  }

  const GpuConfig& config_;
  Region& region_;
  std::array<uint32_t, kMaxUnits> unitFreeAt_{};
  int budget_;
  std::vector<int> pressures_;
  Dependences dependents_;
  std::vector<Entry> entries_;
  uint32_t front_ = 0;  // the first node that has not issued
  uint32_t now_ = 0;
};

class Scheduler {
 public:
  Scheduler(Context& context, Routine& routine)
      : config_(context.config), routine_(routine), finder_(context, routine), tracker_(routine) {}

  void run(const RegisterPolicy& policy) {
    const Liveness liveness(routine_);
    for (size_t index = routine_.blocks.size(); index-- > 0;) {
      tracker_.stepBack(liveness, index);
      findRegions(routine_.blocks[index].nodes);
    }
    const uint32_t registers = policy.registersFor(fewestRegisters_);
    const uint32_t budget = registers - std::min(registers, kOverheadRegisters);
    for (Region& region : regions_) {
      uint32_t own = policy.compiledRegisters() ? budget : std::min(budget, usefulTo(region));
      // Code that spills in any order would rather spill a little more than wait for each load.
      const uint32_t peak = std::ranges::max(region.pressures);
      if (peak > policy.limit()) own = peak + policy.registersInFlight();
      region.reorder(ListScheduler(config_, region, finder_, own).run());
      // A free node goes just before the instruction that it is fused into.
      std::vector<bool> waits;
      for (const Node* node : region.nodes) waits.push_back(node->isFree && !node->defs.empty());
      region.reorder(sinkToUses(region.dependences, waits));
    }
  }

 private:
  // Only the latency of global loads is worth many more registers than the code needs.
  uint32_t usefulTo(const Region& region) const {
    constexpr uint32_t kSpareRegisters = 8;
    if (std::ranges::any_of(region.nodes, &Node::loadsFromAfar)) return UINT32_MAX;
    return std::max(fewestRegisters_, std::ranges::max(region.pressures) + kSpareRegisters);
  }

  void findRegions(std::vector<Node*>& nodes) {
    for (size_t end = nodes.size(); end > 0;) {
      size_t begin = end;
      while (begin > 0 && end - begin < kMaxRegion && !endsRegion(*nodes[begin - 1])) --begin;
      if (end - begin > 1) {
        addRegion(std::span(nodes).subspan(begin, end - begin));
      } else {
        begin = end - 1;
        fewestRegisters_ = std::max(fewestRegisters_, tracker_.stepBack(*nodes[begin]).afterRemat);
      }
      end = begin;
    }
  }

  // Fills in the region's pressures and growth for this order, and returns the peak.
  uint32_t measure(Region& region, const std::vector<uint32_t>& order) {
    tracker_.rewind();
    region.pressures.resize(order.size());
    region.growth.resize(order.size());

    for (size_t i = order.size(); i-- > 0;) {
      const auto after = static_cast<int>(tracker_.pressure().all);
      region.pressures[i] = tracker_.stepBack(*region.nodes[order[i]]).afterRemat;
      region.growth[i] = after - static_cast<int>(tracker_.pressure().all);
    }
    return std::ranges::max(region.pressures);
  }

  // Sinking each node that raises the pressure to its first use usually needs fewer registers than
  // the order of the PTX, but not always. This keeps the better of the two.
  void addRegion(std::span<Node*> nodes) {
    Region& region = regions_.emplace_back(Region{nodes, finder_.find(nodes)});
    tracker_.mark();
    std::vector<uint32_t> written(nodes.size());
    std::iota(written.begin(), written.end(), 0);
    const uint32_t writtenPeak = measure(region, written);
    std::vector<bool> waits(nodes.size());
    for (size_t i = 0; i < nodes.size(); ++i) {
      const Operands& defs = nodes[i]->defs;
      waits[i] = region.growth[i] > 0 && !defs.empty();
    }
    const std::vector<uint32_t> lazy = sinkToUses(region.dependences, waits);
    const uint32_t lazyPeak = measure(region, lazy);
    if (lazyPeak < writtenPeak) {
      region.reorder(lazy);
    } else {
      measure(region, written);
    }
    fewestRegisters_ = std::max(fewestRegisters_, std::min(lazyPeak, writtenPeak));
  }

  const GpuConfig& config_;
  Routine& routine_;
  DependenceFinder finder_;
  PressureTracker tracker_;
  std::vector<Region> regions_;
  uint32_t fewestRegisters_ = 0;
};

}  // namespace

void schedule(Context& context, Routine& routine, const RegisterPolicy& policy) {
  Scheduler(context, routine).run(policy);
}

}  // namespace heddle::sim::decode
