#include "sim/execute/instructions/sync/barriers.h"

#include <fmt/core.h>

#include "sim/execute/check/checker.h"
#include "sim/execute/instructions/handlers.h"
#include "sim/execute/instructions/sync/exits.h"
#include "sim/execute/warps/lanes.h"
#include "sim/execute/warps/pending_copies.h"

namespace heddle::sim {
namespace {

using isa::Modifier;

enum class Action : uint8_t {
  Sync,
  Arrive,
  Count,
  All,
  Any,
  ClusterArrive,
  ClusterWait,
  Warpgroup
};

struct BarrierDetail {
  Action action = Action::Sync;
  bool hasCount = false;
  bool releases = false;
  bool aligned = false;
};

bool reduces(Action action) { return action >= Action::Count && action <= Action::Any; }

void deliverReduction(Warp& warp, const Block::Barrier& barrier) {
  for (const Path& arrival : warp.barrierArrivals) {
    const Uop& uop = warp.uops[arrival.pc];
    const Action action = detailOf<BarrierDetail>(uop).action;
    if (action == Action::Count) {
      forEachLane(arrival.lanes,
                  [&](unsigned lane) { writeResult(warp, uop, lane, barrier.votes); });
    } else {
      const bool holds =
          action == Action::All ? barrier.votes == barrier.threads : barrier.votes != 0;
      warp.setPredicate(uop.destination(0), holds ? kAllLanes : 0, arrival.lanes);
    }
  }
  warp.barrierArrivals.clear();
}

void release(Block& block, Block::Barrier& barrier) {
  if (Checker* checker = block.cluster->checker.get()) {
    checker->complete(block, &barrier - block.barriers.data(), barrier.waitingWarps,
                      barrier.arrivals != barrier.expectedWarps);
  }
  forEachLane(barrier.waitingWarps, [&](unsigned index) {
    Warp& warp = block.warps[index];
    if (barrier.threads != 0) deliverReduction(warp, barrier);
    block.wake(warp, barrier.arrivals);
  });
  barrier = {};
}

// A warp that has exited need not be one of those that a count includes. So it is excused only once
// no other could come in its place.
void releaseIfComplete(Block& block, Block::Barrier& barrier) {
  const unsigned expected = barrier.expectedWarps != 0 ? barrier.expectedWarps : block.liveWarps;
  const auto hasCome = [&](const Warp& warp) {
    return warp.state == Warp::State::Exited || (barrier.arrivedWarps >> warp.index & 1) != 0;
  };
  if (barrier.arrivals >= expected ||
      (barrier.expectedWarps != 0 && block.mayLackOnlyExited(barrier) &&
       std::ranges::all_of(block.warps, hasCome))) {
    release(block, barrier);
  }
}

void releaseClusterIfComplete(Cluster& cluster, const Block& arriving) {
  if (cluster.barrierArrivals < cluster.liveWarps) return;
  cluster.barrierArrivals = 0;
  ++cluster.barrierPhase;
  if (cluster.checker) cluster.checker->completeCluster();
  for (Block* block : cluster.blocks) {
    for (Warp& warp : block->warps) {
      if (warp.state != Warp::State::AtClusterBarrier) continue;
      if (cluster.checker) cluster.checker->passCluster(warp);
      block->wake(warp, 1, block != &arriving);
    }
  }
}

void checkArrival(const Site& site, unsigned id, unsigned expectedWarps) {
  Checker& checker = Checker::of(site.warp);
  const Block::Barrier& barrier = site.warp.block->barriers[id];
  if (barrier.arrivals != 0 && barrier.expectedWarps != expectedWarps) {
    checker.report(site, FindingKind::Misuse,
                   fmt::format("warps arrive at barrier {} with different thread counts", id));
  }
  if (barrier.arrivedWarps >> site.warp.index & 1) {
    checker.report(site, FindingKind::Misuse,
                   fmt::format("its warp arrives at barrier {} twice before the others have", id));
  }
  checker.arrive(site.warp, id);
}

void arriveAt(Warp& warp, const Uop& uop, unsigned lane, unsigned id, unsigned expectedWarps) {
  Block& block = *warp.block;
  Block::Barrier& barrier = block.barriers[id];
  if (warp.processor->checks) checkArrival({warp, uop, lane}, id, expectedWarps);
  barrier.release = release;
  barrier.expectedWarps = expectedWarps;
  barrier.arrivedWarps |= 1U << warp.index;
  ++barrier.arrivals;
  for (const Path& arrival : warp.barrierArrivals) {
    const Uop& voter = warp.uops[arrival.pc];
    barrier.threads += std::popcount(arrival.lanes);
    barrier.votes +=
        std::popcount(warp.predicate(voter.source(voter.sourceCount - 1)) & arrival.lanes);
  }
  const bool waits = detailOf<BarrierDetail>(uop).action != Action::Arrive;
  if (waits) {
    barrier.waitingWarps |= 1U << warp.index;
    warp.awaitedBarrier = id;
    warp.pollsMbarrier = false;
    warp.state = Warp::State::AtBarrier;
  }
  releaseIfComplete(block, barrier);
  if (waits) block.noteBlocked();
}

void arriveAtBlock(Warp& warp, const Uop& uop, unsigned lane) {
  const auto detail = detailOf<BarrierDetail>(uop);
  const uint32_t id = sourceWord(warp, uop, 0, lane);
  const uint32_t threads = detail.hasCount ? sourceWord(warp, uop, 1, lane) : 0;
  if (id >= kBarriersPerBlock || threads % kWarpSize != 0 || threads > 1024) {
    warp.fault(uop, lane, FaultKind::IllegalInstruction,
               id >= kBarriersPerBlock
                   ? fmt::format("uses barrier {}, but a block has barriers 0 to 15", id)
                   : fmt::format("a barrier cannot wait for {} threads: the count must be a "
                                 "multiple of 32, up to 1024",
                                 threads));
  }
  if (detail.action == Action::Arrive && threads == 0)
    warp.fault(uop, lane, FaultKind::IllegalInstruction, "bar.arrive needs a thread count above 0");
  arriveAt(warp, uop, lane, id, threads / kWarpSize);
}

// All the warp's lanes have reached a barrier, and one of them executed `uop`.
void arrive(Warp& warp, const Uop& uop, unsigned lane) {
  Cluster& cluster = *warp.block->cluster;
  switch (detailOf<BarrierDetail>(uop).action) {
    case Action::ClusterArrive:
      if (warp.clusterPhase == cluster.barrierPhase) {
        warp.fault(uop, lane, FaultKind::IllegalInstruction,
                   "its warp arrives at the cluster's barrier twice before the others have");
      }
      if (cluster.checker) cluster.checker->arriveAtCluster(warp);
      warp.clusterPhase = cluster.barrierPhase;
      ++cluster.barrierArrivals;
      releaseClusterIfComplete(cluster, *warp.block);
      break;
    case Action::ClusterWait:
      if (warp.clusterPhase == cluster.barrierPhase) {
        warp.state = Warp::State::AtClusterBarrier;
        warp.block->noteBlocked();
      } else if (cluster.checker) {
        cluster.checker->passCluster(warp);
      }
      break;
    // Each warp computes its own rows of a wgmma as it issues. But programs take one warp's wait as
    // proof that all four have read their operands, so none may get past a commit before the rest.
    case Action::Warpgroup:
      warp.processor->request.group = AsyncKind::Matrix;
      warp.processor->request.commitsGroup = true;
      if (cluster.checker) cluster.checker->commit(warp, Checker::Queue::Matrices);
      arriveAt(warp, uop, lane, kBarriersPerBlock + warp.index / kWarpsPerGroup, kWarpsPerGroup);
      break;
    default:
      arriveAtBlock(warp, uop, lane);
  }
}

void barrier(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  const auto detail = detailOf<BarrierDetail>(uop);
  if (detail.releases && waitsFirst(warp, TimingRequest::Wait::Fence)) return;
  if (reduces(detail.action)) warp.barrierArrivals.push_back({.pc = warp.pc - 1, .lanes = lanes});
  if (lanes == warp.live) {
    arrive(warp, uop, firstLane(lanes));
    return;
  }
  warp.park({.pc = warp.pc - 1, .lanes = lanes, .wait = Path::Wait::Barrier});
  arriveIfGathered(warp);
}

}  // namespace

bool isPlainBlockBarrier(const Warp& warp, const Uop& uop) {
  if (uop.handler != barrier || uop.guard != Operand::always()) return false;
  const auto detail = detailOf<BarrierDetail>(uop);
  if (detail.action != Action::Sync || detail.hasCount || !uop.source(0).isConstant()) return false;
  const uint32_t id = sourceWord(warp, uop, 0, 0);
  return id < kBarriersPerBlock && warp.block->barriers[id].arrivals == 0;
}

void arriveIfGathered(Warp& warp) {
  if (warp.waiting(Path::Wait::Barrier) != warp.live) {
    warp.reschedule();
    return;
  }
  const Path last = warp.paths.back();
  const Uop& uop = warp.uops[last.pc];
  if (warp.processor->checks && warp.paths.size() > 1 && detailOf<BarrierDetail>(uop).aligned) {
    Checker::of(warp).report(
        {warp, uop, firstLane(last.lanes)}, FindingKind::Misuse,
        fmt::format("all threads must reach the same barrier instruction, but others of its "
                    "warp wait at {}",
                    warp.block->grid->describeUop(warp.paths.front().pc)));
  }
  for (Path& path : warp.paths) path = {.pc = path.pc + 1, .lanes = path.lanes};
  warp.reschedule();
  arrive(warp, uop, firstLane(last.lanes));
}

void leaveBarriers(Warp& warp) {
  Block& block = *warp.block;
  Cluster& cluster = *block.cluster;
  --block.liveWarps;
  --cluster.liveWarps;
  if (block.liveWarps == 0 && block.copies) block.copies->landStores(warp);
  if (cluster.checker) cluster.checker->exit(warp);
  // Only if some warp of the cluster is waiting.
  if (cluster.runningWarps <= cluster.liveWarps) {
    for (Block::Barrier& barrier : block.barriers) {
      if (barrier.arrivals != 0) releaseIfComplete(block, barrier);
    }
  }
  if (warp.clusterPhase == cluster.barrierPhase) --cluster.barrierArrivals;
  if (cluster.barrierArrivals != 0) releaseClusterIfComplete(cluster, block);
  block.noteBlocked();
}

MaybeBinding bindBarrier(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  BarrierDetail detail;
  detail.aligned = operation.opcode == isa::Opcode::Bar || operation.has(Modifier::Aligned);
  if (operation.opcode == isa::Opcode::BarrierClusterArrive) {
    detail.action = Action::ClusterArrive;
    detail.releases = !operation.has(Modifier::Relaxed);
  } else if (operation.opcode == isa::Opcode::BarrierClusterWait) {
    detail.action = Action::ClusterWait;
  } else if (operation.opcode == isa::Opcode::WgmmaCommitGroup) {
    detail.action = Action::Warpgroup;
  } else if (operation.has(Modifier::Red)) {
    detail.action = operation.has(Modifier::Popc)  ? Action::Count
                    : operation.has(Modifier::And) ? Action::All
                                                   : Action::Any;
  } else if (operation.has(Modifier::Arrive)) {
    detail.action = Action::Arrive;
  }
  detail.hasCount = request.sources.size() > (reduces(detail.action) ? 2U : 1U);
  return Binding{barrier, Effect::Control, packDetail(detail)};
}

}  // namespace heddle::sim
