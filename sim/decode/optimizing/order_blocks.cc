#include <algorithm>
#include <functional>
#include <queue>
#include <ranges>
#include <utility>

#include "sim/decode/analyses/disjoint_sets.h"
#include "sim/decode/optimizing/passes.h"

// Lays the blocks out. A divergent warp runs its path at the lowest address first, so the layout
// does the work of the machine's convergence barriers. The blocks are sorted topologically, each
// loop's blocks are adjacent, and a loop's only back edge leaves from its last block (the latch).
// So no lane passes a join, or starts another iteration, while others can still catch up.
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

// Finds loops in one depth-first search, by Havlak's algorithm with Ramalingam's correction. A
// loop's header is the first of its blocks that the search meets, so an irreducible loop, which has
// several entries, is like any other. Loops are finished from the inside out. A finished loop is
// collapsed into its header, and a "part" below is such a loop or a single block.
class BlockSorter {
 public:
  explicit BlockSorter(Routine& routine)
      : routine_(routine),
        vertices_(routine.blocks.size()),
        parts_(2 * routine.blocks.size()) {}  // any block may get a new latch

  std::vector<uint32_t> run() {
    search();
    BlockList outermost;
    for (uint32_t block = 1; block < vertices_.size(); ++block) {
      if (vertices_[block].number != kNone) outermost.push_back(block);
    }
    gather(0, outermost);
    return flatten();
  }

 private:
  struct Edge {
    uint32_t from;
    uint32_t to;
  };

  struct Vertex {
    uint32_t number = kNone;  // in the order of the search
    bool isOnPath = false;
    BlockList latches;  // the sources of the back edges to it
    // The other edges whose ends have this block as their lowest common ancestor in the search
    // tree. They are added to the graph only when the block is finished, which is Ramalingam's
    // correction.
    SmallVector<Edge> edgesBelow;

    // The rest describes the part that the block stands for.
    uint32_t lowest = 0;   // the lowest index among its blocks
    BlockList sources;     // the blocks with edges into it
    BlockList next;        // the parts of the same loop that it leads to
    uint32_t waiting = 0;  // the edges from parts that are not yet sorted
    BlockList inner;       // the parts that follow the header, in order
  };

  void search() {
    struct Step {
      uint32_t block;
      BlockList untried;
    };
    std::vector<Step> path;
    uint32_t visited = 0;
    const auto enter = [&](uint32_t block) {
      vertices_[block] = {.number = visited++, .isOnPath = true, .lowest = block};
      path.push_back({block, routine_.blocks[block].successors});
      std::ranges::sort(path.back().untried, std::greater(), [&](uint32_t next) {
        return std::pair(routine_.blocks[next].searchNumber, next);
      });
    };
    for (enter(0); !path.empty();) {
      const uint32_t from = path.back().block;
      if (path.back().untried.empty()) {
        path.pop_back();
        finish(from);
        continue;
      }
      const uint32_t to = path.back().untried.back();
      path.back().untried.pop_back();
      if (vertices_[to].isOnPath) {
        vertices_[to].latches.push_back(from);
        continue;
      }
      // The lowest common ancestor is the last block on the path that was numbered before `to`.
      const auto below =
          std::ranges::upper_bound(path, vertices_[to].number, {},
                                   [&](const Step& step) { return vertices_[step.block].number; });
      vertices_[below[-1].block].edgesBelow.push_back({from, to});
      if (vertices_[to].number == kNone) enter(to);
    }
  }

  void finish(uint32_t block) {
    Vertex& vertex = vertices_[block];
    vertex.isOnPath = false;
    for (const auto& [from, to] : std::exchange(vertex.edgesBelow, {})) {
      vertices_[parts_.find(to)].sources.push_back(from);
    }
    if (vertex.latches.empty()) return;
    gather(block, vertex.latches);
    closeLoop(block);
  }

  // Collapses into the header every part on a path from it to a block in `pending`, and sorts them.
  void gather(uint32_t header, BlockList pending) {
    while (!pending.empty()) {
      const uint32_t part = parts_.find(pending.back());
      pending.pop_back();
      if (part == header || vertices_[part].waiting != 0) continue;
      for (const uint32_t source : std::exchange(vertices_[part].sources, {})) {
        ++vertices_[part].waiting;
        vertices_[parts_.find(source)].next.push_back(part);
        pending.push_back(source);
      }
    }
    // A topological sort, in which ties follow the order of the PTX.
    using Ready = std::pair<uint32_t, uint32_t>;
    std::priority_queue<Ready, std::vector<Ready>, std::greater<>> ready;
    for (ready.emplace(0, header); !ready.empty();) {
      const uint32_t part = ready.top().second;
      ready.pop();
      for (const uint32_t next : std::exchange(vertices_[part].next, {})) {
        if (--vertices_[next].waiting == 0) ready.emplace(vertices_[next].lowest, next);
      }
      if (part == header) continue;
      parts_.merge(part, header);
      vertices_[header].inner.push_back(part);
      vertices_[header].lowest = std::min(vertices_[header].lowest, vertices_[part].lowest);
    }
  }

  // Gives the loop a new latch, unless it has a single back edge that leaves from its last block.
  // Otherwise lanes that took an early back edge would run ahead of the others for good.
  void closeLoop(uint32_t header) {
    const BlockList& latches = vertices_[header].latches;
    const auto staysInside = [&](uint32_t to) { return to != header && parts_.find(to) == header; };
    if (latches.size() == 1 &&
        std::ranges::none_of(routine_.blocks[latches[0]].successors, staysInside)) {
      return;
    }
    const uint32_t latch = routine_.newBlock();
    const PtxLocation origin = routine_.blocks[std::ranges::max(latches)].terminator().origin;
    routine_.blocks[latch].nodes = {routine_.newNode(NodeKind::Jump, origin)};
    routine_.blocks[latch].successors = {header};
    for (const uint32_t old : latches) {
      std::ranges::replace(routine_.blocks[old].successors, header, latch);
    }
    parts_.merge(latch, header);
    vertices_[header].inner.push_back(latch);
  }

  // Lists the blocks in a preorder walk of the loop tree, and gives each its loop and depth.
  std::vector<uint32_t> flatten() {
    struct Placement {
      uint32_t block;
      uint32_t loop;
      uint32_t depth;
    };
    vertices_.resize(routine_.blocks.size());
    std::vector<uint32_t> order;
    for (std::vector<Placement> pending{{0, kNone, 0}}; !pending.empty();) {
      auto [block, loop, depth] = pending.back();
      pending.pop_back();
      if (!vertices_[block].latches.empty()) {
        loop = block;
        ++depth;
      }
      routine_.blocks[block].loop = loop;
      routine_.blocks[block].loopDepth = depth;
      routine_.blocks[block].searchNumber = vertices_[block].number;
      order.push_back(block);
      for (const uint32_t part : std::views::reverse(vertices_[block].inner)) {
        pending.push_back({part, loop, depth});
      }
    }
    return order;
  }

  Routine& routine_;
  std::vector<Vertex> vertices_;
  DisjointSets parts_;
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
