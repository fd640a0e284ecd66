#include "sim/execute/check/checker.h"

#include <algorithm>

#include "sim/execute/warps/lanes.h"

namespace heddle::sim {

Checker::Checker(const Cluster& cluster, uint32_t clusterNumber)
    : cluster_(cluster),
      grid_(*cluster.grid),
      launch_(*grid_.checker),
      clusterNumber_(clusterNumber),
      ordering_(launch_.ordering, clusterNumber, cluster.liveWarps),
      blocks_(grid_.blocksPerCluster),
      warps_(cluster.liveWarps) {
  for (BlockState& block : blocks_) {
    // A load may take in the rest of the last word.
    block.written.resize(grid_.sharedBytes + 4);
    // Cooperative groups keep their tiles' barriers in the reserved bytes.
    std::fill_n(block.written.begin(), grid_.config().shared.reservedPerBlock, std::byte{1});
  }
}

void Checker::report(const Site& site, FindingKind kind, const std::string& message) {
  if (launch_.isNew(kind, site.warp.indexOf(site.uop)))
    launch_.report(site.warp.placed(site.uop, site.lane, message));
}

void Checker::arrive(const Warp& warp, unsigned barrier) {
  ordering_.release(catchUp(warp), blocks_[warp.block->rank].barriers[barrier]);
}

void Checker::complete(const Block& block, unsigned barrier, uint32_t waiting, bool countsExited) {
  BlockState& state = blocks_[block.rank];
  Clock arrivals = std::exchange(state.barriers[barrier], {});
  if (countsExited) arrivals.merge(state.exited);
  forEachLane(waiting,
              [&](unsigned warp) { ordering_.acquire(numberOf(block.warps[warp]), arrivals); });
}

void Checker::arriveAtCluster(const Warp& warp) {
  ordering_.release(catchUp(warp), clusterArrivals_);
}

void Checker::completeCluster() {
  clusterCompleted_ = clusterArrivals_;
  for (const BlockState& block : blocks_) clusterCompleted_.merge(block.exited);
}

void Checker::passCluster(const Warp& warp) {
  ordering_.acquire(numberOf(warp), clusterCompleted_);
}

// A block's shared memory goes when its last warp does, so other blocks' accesses to it must happen
// before the exit of one of its warps.
void Checker::exit(const Warp& warp) {
  const Block& block = *warp.block;
  BlockState& state = blocks_[block.rank];
  ordering_.release(catchUp(warp), state.exited);
  if (block.liveWarps != 0) return;
  for (const auto& [agent, access] : state.visits) {
    if (access.time > state.exited.timeOf(agent)) reportLateVisit(block, access);
  }
}

Stamp Checker::issue(const Warp& warp, Queue queue) {
  const unsigned number = numberOf(warp);
  const unsigned inGroup = queue == Queue::Matrices ? warp.index % kWarpsPerGroup : 0;
  const Stamp stamp = ordering_.issue(number, queue, number - inGroup);
  if (queue == Queue::Matrices) warps_[number].undefined.noteProduct(stamp);
  return stamp;
}

void Checker::wait(const Warp& warp, Queue queue, unsigned newest) {
  const unsigned number = numberOf(warp);
  ordering_.wait(number, queue, newest);
  if (queue != Queue::Matrices) return;
  warps_[number].undefined.finishProducts([&](const Stamp& stamp) {
    return ordering_.happensBefore(
        {.cluster = clusterNumber_, .time = stamp.time, .agent = stamp.agent}, number);
  });
}

}  // namespace heddle::sim
