#include "sim/execute/cluster_runner.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/execute/warps/executor.h"

namespace heddle::sim {
namespace {

// A loop that polls an mbarrier has fewer branches than this.
constexpr unsigned kStretchesInPoll = 32;

}  // namespace

ClusterRunner::ClusterRunner(const DeviceResources& device, std::optional<uint64_t> uopLimit,
                             LineListener listener, std::string& output)
    : Processor(device, listener ? Mode::Lines : Mode::Results, output),
      uopLimit_(uopLimit),
      listener_(std::move(listener)) {}

// On a GPU, every warp makes the loads that follow a barrier long before any can come round to
// overwrite what they read. Many reductions count on that, so no warp goes further until all have.
void ClusterRunner::startWoken() {
  for (Warp* warp : woken_) {
    if (warp->state != Warp::State::Running) continue;
    const Uop* const first = warp->uops + warp->pc;
    const Uop* const join = warp->uops + std::min<size_t>(warp->joinPc, uopCount_);
    const Uop* uop = first;
    for (; uop < join && (uop->effect == Effect::Compute ||
                          (uop->effect == Effect::Memory && uop->destinationCount != 0));
         uop += uop->step) {
      executeLanes(*warp, *uop, warp->active);
    }
    warp->pc = warp->indexOf(*std::min(uop, std::max(join, first)));
    warp->executed += uop - first;
    now += uop - first;
  }
  woken_.clear();
}

inline void ClusterRunner::runStretch(Warp& warp) {
  const LaneMask active = warp.active;
  const Uop* const first = warp.uops + warp.pc;
  const Uop* const join = warp.uops + std::min<size_t>(warp.joinPc, uopCount_);
  const Uop* uop = first;
  for (; uop < join && uop->effect <= Effect::Memory; uop += uop->step) {
    executeLanes(warp, *uop, active);
  }
  warp.executed += uop - first + 1;
  now += uop - first + 1;
  if (uop >= join) {
    warp.join();
  } else {
    warp.pc = warp.indexOf(*uop);
    executeNext(warp);
  }
  if (!woken_.empty()) startWoken();
}

// On a GPU, every warp that waits for an mbarrier sees its phase end at once, and so before another
// can use the mbarrier again.
[[gnu::noinline]] void ClusterRunner::finishWaits(const Turn& turn) {
  const bool wanted = wantsTurn;
  for (Warp* warp : std::exchange(signalled_, {})) {
    const uint32_t endPc = turn.withinLoops ? warp->loopEnd : Warp::kNoJoin;
    for (unsigned left = kStretchesInPoll;
         left > 0 && (warp->block->warpsBeforeWait >> warp->index & 1) != 0 &&
         warp->state == Warp::State::Running && warp->pc < endPc;
         --left) {
      runStretch(*warp);
    }
  }
  wantsTurn = wanted;
}

void ClusterRunner::run(Warp& warp, const Turn& turn) {
  const uint64_t end = warp.executed + turn.warpUops;
  const uint32_t endPc = turn.withinLoops ? warp.loopEnd : Warp::kNoJoin;
  wantsTurn = false;
  while (warp.state == Warp::State::Running && !wantsTurn && warp.executed < end &&
         warp.pc < endPc) {
    runStretch(warp);
    if (!signalled_.empty()) [[unlikely]]
      finishWaits(turn);
  }
}

ClusterRunner::Outcome ClusterRunner::run(Cluster& cluster, const Turn& turn) {
  uopCount_ = cluster.grid->program().uops.size();
  const uint64_t end = now + turn.uops;
  for (unsigned pollingRounds = 0; pollingRounds < turn.pollingRounds;) {
    const uint64_t before = now;
    bool polled = false;
    for (Block* block : cluster.blocks) {
      for (Warp& warp : block->warps) {
        run(warp, turn);
        polled |= wantsTurn;
        if (listsLines) {
          listener_(request, block->smIndex);
          request.clear();
        }
        if (uopLimit_ && warp.executed > *uopLimit_) {
          throw KernelFault(
              FaultKind::CycleLimit,
              fmt::format("kernel {} was stopped after {} instructions in one warp:{}",
                          cluster.grid->kernelName(), *uopLimit_, cluster.describeWarps()));
        }
      }
    }
    signalled_.clear();
    if (cluster.liveWarps == 0) return Outcome::Finished;
    if (now == before) break;
    if (now >= end) return Outcome::Unfinished;
    pollingRounds += polled ? 1 : 0;
  }
  return Outcome::Waiting;
}

}  // namespace heddle::sim
