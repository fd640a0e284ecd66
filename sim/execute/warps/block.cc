#include "sim/execute/warps/block.h"

#include <fmt/core.h>

#include <bit>
#include <cstring>

#include "sim/execute/warps/mbarrier_word.h"
#include "sim/execute/warps/pending_copies.h"
#include "sim/execute/warps/processor.h"

namespace heddle::sim {
namespace {

std::string describeBarrier(const Warp& warp) {
  const Block& block = *warp.block;
  const Block::Barrier& barrier = block.barriers[warp.awaitedBarrier];
  if (warp.awaitedBarrier >= kBarriersPerBlock) {
    return fmt::format("waits for the 4 warps of its warpgroup, of which {} have arrived",
                       barrier.arrivals);
  }
  const unsigned expected = barrier.expectedWarps != 0 ? barrier.expectedWarps : block.liveWarps;
  return fmt::format("waits at barrier {} for {} threads, of which {} have arrived",
                     warp.awaitedBarrier, expected * kWarpSize, barrier.arrivals * kWarpSize);
}

std::string describeStuckLanes(const Warp& warp) {
  std::string text = "has lanes that wait for each other:";
  for (const Path& path : warp.paths) {
    const char* awaited = path.wait == Path::Wait::Collective ? "the lanes in their member mask"
                          : path.wait == Path::Wait::Barrier  ? "the rest of the warp at a barrier"
                                                              : "the rest of the warp";
    text += fmt::format("\n    lanes {:#010x} at {} wait for {}", path.lanes,
                        warp.block->grid->describeUop(path.pc), awaited);
  }
  return text;
}

std::string describe(const Warp& warp) {
  const Grid& grid = *warp.block->grid;
  // A warp that waits at a barrier has moved past it.
  const auto atBarrier = [&] { return "at " + grid.describeUop(warp.pc - 1) + " "; };
  switch (warp.state) {
    case Warp::State::AtBarrier:
      return atBarrier() + describeBarrier(warp);
    case Warp::State::AtClusterBarrier: {
      const Cluster& cluster = *warp.block->cluster;
      return atBarrier() + fmt::format(
                               "waits at the cluster's barrier for {} warps, of which {} "
                               "have arrived",
                               cluster.liveWarps, cluster.barrierArrivals);
    }
    case Warp::State::Stuck:
      return describeStuckLanes(warp);
    case Warp::State::Exited:
      return "has exited";
    case Warp::State::Running:
      break;
  }
  if (!warp.pollsMbarrier) return "is at " + grid.describeUop(warp.pc);
  const Mbarrier awaited = Mbarrier::at(warp.block->sharedMemory() + warp.awaitedBarrier);
  return fmt::format(
      "at {} waits for the mbarrier at shared address {:#x}, which lacks {} arrivals and {} bytes",
      grid.describeUop(warp.pc), warp.awaitedBarrier, uint64_t{awaited.pending},
      int64_t{awaited.bytes});
}

}  // namespace

Block::Block(std::pmr::memory_resource* storage)
    : shared(storage), warps(storage), rows_(storage) {}
Block::Block(Block&&) noexcept = default;
Block::~Block() = default;

void Block::start(Cluster& owner, unsigned rankInCluster, Processor& processor,
                  ExecutionCount* counts) {
  cluster = &owner;
  grid = owner.grid;
  rank = rankInCluster;
  index = grid->blockIndex(owner.index, rank);
  liveWarps = grid->warpsPerBlock;
  mbarrierWaiters = warpsBeforeWait = 0;
  barriers = {};
  sharedBytes = grid->sharedBytes;
  // Zeroed, so that a program that reads it too early does the same on every config.
  shared.resize((sharedBytes + sizeof(Row) - 1) / sizeof(Row));
  std::fill_n(sharedMemory(), shared.size() * sizeof(Row), std::byte{0});
  copies.reset();

  const Program& program = grid->program();
  const size_t predicateRows = (program.predicateCount + kWarpSize - 1) / kWarpSize;
  // An odd distance between warps spreads a register of theirs over the sets of the host's cache.
  const size_t rowsPerWarp = (predicateRows + program.rowCount) | 1;
  rows_.resize(liveWarps * rowsPerWarp);
  warps.resize(liveWarps);
  uint64_t threadsLeft = grid->launch().block.volume();
  for (unsigned i = 0; i < liveWarps; ++i, threadsLeft -= kWarpSize) {
    Warp& warp = warps[i];
    Row* const own = rows_.data() + i * rowsPerWarp;
    warp.banks = {own + predicateRows, grid->constants.data()};
    warp.predicates = reinterpret_cast<LaneMask*>(own);
    warp.processor = &processor;
    warp.blockCounts = counts;
    warp.start(*this, i, threadsLeft >= kWarpSize ? kAllLanes : (1U << threadsLeft) - 1);
  }
}

bool Block::mayLackOnlyExited(const Barrier& barrier) const {
  return barrier.waitingWarps != 0 && &barrier - barriers.data() < kBarriersPerBlock &&
         barrier.arrivals + warps.size() - liveWarps >= barrier.expectedWarps;
}

bool Block::excuseExitedWarps() {
  Barrier* nearest = nullptr;
  const auto lacking = [](const Barrier& barrier) {
    return barrier.expectedWarps - barrier.arrivals;
  };
  for (Barrier& barrier : barriers) {
    if (barrier.expectedWarps == 0 || !mayLackOnlyExited(barrier)) continue;
    if (nearest == nullptr || lacking(barrier) < lacking(*nearest)) nearest = &barrier;
  }
  if (nearest != nullptr) nearest->release(*this, *nearest);
  return nearest != nullptr;
}

void Block::noteBlocked() {
  if (--cluster->runningWarps != 0 || cluster->liveWarps == 0) return;
  if (std::ranges::none_of(cluster->blocks, &Block::excuseExitedWarps)) cluster->reportDeadlock();
}

void Block::wake(Warp& warp, uint32_t participants, bool remote) {
  warp.state = Warp::State::Running;
  ++cluster->runningWarps;
  warp.processor->wake(warp, participants, remote);
}

void Cluster::start(Grid& owner, uint64_t linearIndex) {
  grid = &owner;
  index = positionIn(owner.clusters, linearIndex);
  liveWarps = runningWarps = owner.blocksPerCluster * owner.warpsPerBlock;
  barrierArrivals = 0;
  barrierPhase = 1;
  checker = owner.checkerFor ? owner.checkerFor(*this, linearIndex) : nullptr;
}

std::string Cluster::describeWarps() const {
  std::string text;
  for (const Block* block : blocks) {
    for (size_t first = 0, last = 0; first < block->warps.size(); first = ++last) {
      const std::string state = describe(block->warps[first]);
      while (last + 1 < block->warps.size() && describe(block->warps[last + 1]) == state) ++last;
      const std::string who = first == last ? fmt::format("warp {}", first)
                                            : fmt::format("each of warps {} to {}", first, last);
      text += fmt::format("\n  in block {}, {} {}", toString(block->index), who, state);
    }
  }
  return text;
}

void Cluster::reportDeadlock() const {
  throw KernelFault(FaultKind::Deadlock,
                    fmt::format("deadlock in kernel {}:{}", grid->kernelName(), describeWarps()));
}

}  // namespace heddle::sim
