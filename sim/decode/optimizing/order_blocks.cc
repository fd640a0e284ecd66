#include <algorithm>
#include <functional>
#include <queue>

#include "sim/decode/analyses/components.h"
#include "sim/decode/optimizing/passes.h"

namespace heddle::sim::decode {
namespace {

void findPredecessors(Routine& routine) {
  for (Block& block : routine.blocks) block.predecessors.clear();
  for (uint32_t index = 0; index < routine.blocks.size(); ++index) {
    for (const uint32_t successor : routine.blocks[index].successors) {
      routine.blocks[successor].predecessors.push_back(index);
    }
  }
}

void renumber(Routine& routine, const std::vector<uint32_t>& order) {
  std::vector<uint32_t> places(routine.blocks.size(), kNone);
  for (uint32_t i = 0; i < order.size(); ++i) places[order[i]] = i;
  std::vector<Block> blocks;
  blocks.reserve(order.size());
  for (const uint32_t old : order) {
    Block& block = blocks.emplace_back(std::move(routine.blocks[old]));
    for (uint32_t& successor : block.successors) successor = places[successor];
    if (block.loop != kNone) block.loop = places[block.loop];
  }
  routine.blocks = std::move(blocks);
  findPredecessors(routine);
}

// Sorts a region's strongly connected components, and then each of those without the edges back to
// its header. That treats loops with several entries like any other.
class BlockSorter {
 public:
  explicit BlockSorter(Routine& routine) : routine_(routine) {}

  std::vector<uint32_t> run() {
    std::vector<uint32_t> reachable{0};
    std::vector<bool> seen(routine_.blocks.size());
    for (size_t i = 0; i < reachable.size(); ++i) {
      for (const uint32_t next : routine_.blocks[reachable[i]].successors) {
        if (!seen[next]) reachable.push_back(next);
        seen[next] = true;
      }
    }
    std::ranges::sort(reachable);
    sortRegion(reachable, kNone, 0);
    return std::move(order_);
  }

 private:
  // `region` is ascending, and ties follow that order, which is the PTX's.
  void sortRegion(const std::vector<uint32_t>& region, uint32_t header, uint32_t depth) {
    const Graph graph = edgesWithin(region, header);
    const std::vector<uint32_t> componentOf = stronglyConnectedComponents(graph);
    Graph members(std::ranges::max(componentOf) + 1);
    std::vector<uint32_t> waiting(members.size());
    std::vector<uint32_t> entry(members.size(), kNone);
    for (uint32_t from = 0; from < graph.size(); ++from) {
      members[componentOf[from]].push_back(from);
      for (const uint32_t to : graph[from]) {
        if (componentOf[to] == componentOf[from]) continue;
        ++waiting[componentOf[to]];
        entry[componentOf[to]] = std::min(entry[componentOf[to]], to);
      }
    }
    std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> ready;
    ready.push(members.back().front());
    while (!ready.empty()) {
      const uint32_t first = ready.top();
      const uint32_t component = componentOf[first];
      ready.pop();
      std::vector<uint32_t> blocks;
      for (const uint32_t member : members[component]) {
        blocks.push_back(region[member]);
        for (const uint32_t to : graph[member]) {
          const uint32_t next = componentOf[to];
          if (next != component && --waiting[next] == 0) ready.push(members[next].front());
        }
      }
      if (blocks.size() > 1 || std::ranges::count(graph[first], first) != 0) {
        sortLoop(std::move(blocks), region[entry[component]], depth + 1);
      } else {
        routine_.blocks[blocks[0]].loop = header;
        routine_.blocks[blocks[0]].loopDepth = depth;
        order_.push_back(blocks[0]);
      }
    }
  }

  Graph edgesWithin(const std::vector<uint32_t>& region, uint32_t header) const {
    Graph graph(region.size());
    for (size_t i = 0; i < region.size(); ++i) {
      for (const uint32_t next : routine_.blocks[region[i]].successors) {
        const auto found = std::ranges::lower_bound(region, next);
        if (next != header && found != region.end() && *found == next) {
          graph[i].push_back(found - region.begin());
        }
      }
    }
    return graph;
  }

  // With several edges back, lanes that took an early one would run ahead of the others for good.
  void sortLoop(std::vector<uint32_t> blocks, uint32_t header, uint32_t depth) {
    std::vector<uint32_t> latches;
    for (const uint32_t block : blocks) {
      if (std::ranges::count(routine_.blocks[block].successors, header) != 0) {
        latches.push_back(block);
      }
    }
    const bool innerLoopCloses = latches.size() == 1 && isInInnerLoop(blocks, header, latches[0]);
    if (latches.size() > 1 || innerLoopCloses) {
      const uint32_t latch = blocks.emplace_back(routine_.newBlock());
      const Place origin = routine_.blocks[latches.back()].terminator().origin;
      routine_.blocks[latch].nodes = {routine_.newNode(NodeKind::Jump, origin)};
      routine_.blocks[latch].successors = {header};
      for (const uint32_t old : latches) {
        std::ranges::replace(routine_.blocks[old].successors, header, latch);
      }
    }
    sortRegion(blocks, header, depth);
  }

  bool isInInnerLoop(const std::vector<uint32_t>& blocks, uint32_t header, uint32_t latch) const {
    return std::ranges::any_of(routine_.blocks[latch].successors, [&](uint32_t next) {
      return next != header && std::ranges::binary_search(blocks, next);
    });
  }

  Routine& routine_;
  std::vector<uint32_t> order_;
};

}  // namespace

void orderBlocks(Routine& routine) { renumber(routine, BlockSorter(routine).run()); }

void removeEmptyBlocks(Routine& routine) {
  std::vector<uint32_t> order;
  for (uint32_t index = 0; index < routine.blocks.size(); ++index) {
    if (!routine.blocks[index].nodes.empty()) order.push_back(index);
  }
  renumber(routine, order);
}

}  // namespace heddle::sim::decode
