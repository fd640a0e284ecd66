#include "sim/execute/cluster_runner.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/execute/instructions/sync/barriers.h"
#include "sim/execute/warps/executor.h"
#include "sim/execute/warps/lanes.h"

namespace heddle::sim {
namespace {

// A loop that polls an mbarrier has fewer branches than this.
constexpr unsigned kStretchesInPoll = 32;
// A crew's registers should fit in the host's first cache, which holds about so many rows.
constexpr size_t kRowsPerCrew = 320;
constexpr size_t kLargestCrew = 32;

// Divides a block's warps evenly among as few crews as possible.
size_t crewSizeFor(const Grid& grid) {
  const size_t most =
      std::clamp<size_t>(kRowsPerCrew / (grid.program().rowCount + 1), 2, kLargestCrew);
  const size_t crews = (grid.warpsPerBlock + most - 1) / most;
  return (grid.warpsPerBlock + crews - 1) / crews;
}

// Whether the warp's turn goes on, which ends when it has executed `end` micro-ops.
bool mayGoOn(const Warp& warp, uint64_t end, const ClusterRunner::Turn& turn) {
  return warp.state == Warp::State::Running && warp.executed < end &&
         (!turn.withinLoops || warp.pc < warp.loopEnd);
}

bool isConverged(WarpGroup group) {
  return std::ranges::none_of(group,
                              [](WarpRegisters* warp) { return Warp::of(*warp).diverged(); });
}

// Whether the group can run the micro-op and be sure to go on to the next, all together.
bool staysTogether(WarpGroup group, const Uop& uop) {
  if (uop.effect <= Effect::Memory) return true;
  if (uop.effect == Effect::Control || group.size() == 1) return false;
  return uop.guard == Operand::always() && isConverged(group);
}

bool isSkippedByAll(WarpGroup group, const Uop& uop) {
  LaneMask lanes = 0;
  for (const WarpRegisters* warp : group) lanes |= warp->active & warp->predicate(uop.guard);
  return lanes == 0;
}

// A group that has all the threads of its block has met at each barrier already.
bool needsNoWaitAt(WarpGroup group, const Uop& uop) {
  const Warp& first = Warp::of(*group.front());
  return group.size() == first.block->liveWarps && isPlainBlockBarrier(first, uop) &&
         isConverged(group);
}

}  // namespace

ClusterRunner::ClusterRunner(const DeviceResources& device, std::optional<uint64_t> uopLimit,
                             LineListener listener, std::string& output)
    : Processor(device, listener ? Mode::Lines : Mode::Results, output),
      uopLimit_(uopLimit),
      listener_(std::move(listener)) {}

template <class Takes>
[[gnu::always_inline]] inline bool ClusterRunner::runWhile(WarpGroup group, uint32_t meetingPc,
                                                           Takes takes) {
  Warp& leader = Warp::of(*group.front());
  size_t joinPc = std::min<size_t>(uopCount_, meetingPc);
  for (WarpRegisters* warp : group) joinPc = std::min<size_t>(joinPc, Warp::of(*warp).joinPc);
  const Uop* const first = leader.uops + leader.pc;
  const Uop* const join = leader.uops + joinPc;
  const Uop* uop = first;
  if (group.size() == 1) {
    const LaneMask active = leader.active;
    for (; uop < join && takes(*uop); uop += uop->step) executeLanes(leader, *uop, active);
  } else {
    for (; uop < join; uop += uop->step) {
      if (takes(*uop)) {
        executeGroup(group, *uop);
      } else if (!isSkippedByAll(group, *uop) && !needsNoWaitAt(group, *uop)) {
        break;
      }
    }
  }
  // A step over micro-ops that only take time may have gone past the join.
  uop = std::min(uop, std::max(join, first));
  const uint32_t pc = leader.indexOf(*uop);
  const uint32_t count = pc - leader.pc;
  for (WarpRegisters* warp : group) {
    Warp::of(*warp).pc = pc;
    Warp::of(*warp).executed += count;
  }
  now += count * group.size();
  return uop >= join;
}

// On a GPU, every warp makes the loads that follow a barrier long before any can come round to
// overwrite what they read. Many reductions count on that, so no warp goes further until all have.
[[gnu::noinline]] void ClusterRunner::startWoken() {
  std::erase_if(woken_,
                [](WarpRegisters* warp) { return Warp::of(*warp).state != Warp::State::Running; });
  for (WarpGroup left = woken_; !left.empty();) {
    const Warp& leader = Warp::of(*left.front());
    size_t size = 1;
    while (size < std::min(left.size(), crewSize_) && Warp::of(*left[size]).pc == leader.pc &&
           Warp::of(*left[size]).block == leader.block) {
      ++size;
    }
    runWhile(left.first(size), Warp::kNoJoin, [](const Uop& uop) {
      return uop.effect == Effect::Compute ||
             (uop.effect == Effect::Memory && uop.destinationCount != 0);
    });
    left = left.subspan(size);
  }
  woken_.clear();
  hasWoken_ = true;
}

[[gnu::always_inline]] inline uint32_t ClusterRunner::runStretch(WarpGroup group,
                                                                 uint32_t meetingPc) {
  wantsTurn = false;
  const bool isAtJoin =
      runWhile(group, meetingPc, [&](const Uop& uop) { return staysTogether(group, uop); });
  const bool allPoll = wantsTurn;
  uint32_t pollers = 0;
  for (WarpRegisters* registers : group) {
    Warp& warp = Warp::of(*registers);
    wantsTurn = allPoll;
    ++warp.executed;
    ++now;
    if (!isAtJoin) {
      executeNext(warp);
    } else if (warp.pc >= warp.joinPc) {
      warp.join();
    }
    pollers |= uint32_t{wantsTurn} << warp.index;
  }
  if (!woken_.empty()) startWoken();
  return pollers;
}

// On a GPU, every warp that waits for an mbarrier sees its phase end at once, and so before another
// can use the mbarrier again.
[[gnu::noinline]] void ClusterRunner::finishWaits(const Turn& turn) {
  for (Warp* warp : std::exchange(signalled_, {})) {
    const uint32_t endPc = turn.withinLoops ? warp->loopEnd : Warp::kNoJoin;
    for (unsigned left = kStretchesInPoll;
         left > 0 && (warp->block->warpsBeforeWait >> warp->index & 1) != 0 &&
         warp->state == Warp::State::Running && warp->pc < endPc;
         --left) {
      WarpRegisters* const alone = warp;
      runStretch({&alone, 1}, Warp::kNoJoin);
    }
  }
  hasWoken_ = true;
}

// This is `runCrew` for a crew of one, which the compiler can make much shorter.
void ClusterRunner::runAlone(Warp& warp, const Turn& turn) {
  WarpRegisters* const alone = &warp;
  bool polls = false;
  for (const uint64_t end = warp.executed + turn.warpUops; !polls && mayGoOn(warp, end, turn);) {
    polls = runStretch({&alone, 1}, Warp::kNoJoin) != 0;
    if (!signalled_.empty()) [[unlikely]]
      finishWaits(turn);
  }
  hasPolled_ |= polls;
}

void ClusterRunner::runCrew(std::span<Warp> crew, const Turn& turn) {
  std::array<uint64_t, kLargestCrew> ends;
  for (size_t i = 0; i < crew.size(); ++i) ends[i] = crew[i].executed + turn.warpUops;
  // These masks have a bit for each warp of the crew.
  uint32_t withTurn = kAllLanes >> (kLargestCrew - crew.size());
  uint32_t running = withTurn;
  while (true) {
    std::array<WarpRegisters*, kLargestCrew> members;
    size_t size = 0;
    uint32_t lowestPc = Warp::kNoJoin;
    uint32_t nextPc = Warp::kNoJoin;
    forEachLane(running, [&](unsigned i) {
      Warp& warp = crew[i];
      if (!mayGoOn(warp, ends[i], turn)) {
        running &= ~(1U << i);
        return;
      }
      nextPc = warp.pc == lowestPc ? nextPc : std::min(nextPc, std::max(warp.pc, lowestPc));
      size = warp.pc < lowestPc ? 0 : size;
      lowestPc = std::min(lowestPc, warp.pc);
      members[size] = &warp;
      size += warp.pc == lowestPc ? 1 : 0;
    });
    if (size == 0) return;
    const uint32_t pollers = runStretch({members.data(), size}, nextPc) >> crew.front().index;
    if (!signalled_.empty()) [[unlikely]]
      finishWaits(turn);
    hasPolled_ |= pollers != 0;
    withTurn &= ~pollers;
    running = std::exchange(hasWoken_, false) ? withTurn : running & withTurn;
  }
}

ClusterRunner::Outcome ClusterRunner::run(Cluster& cluster, const Turn& turn) {
  uopCount_ = cluster.grid->program().uops.size();
  // The checker and the listener follow one warp at a time.
  crewSize_ = checks || listsLines || turn.withinLoops ? 1 : crewSizeFor(*cluster.grid);
  const uint64_t end = now + turn.uops;
  for (unsigned pollingRounds = 0; pollingRounds < turn.pollingRounds;) {
    const uint64_t before = now;
    hasPolled_ = false;
    for (Block* block : cluster.blocks) {
      for (std::span<Warp> left = block->warps; !left.empty();) {
        const std::span crew = left.first(std::min(crewSize_, left.size()));
        left = left.subspan(crew.size());
        crew.size() == 1 ? runAlone(crew.front(), turn) : runCrew(crew, turn);
        if (listsLines) {
          listener_(request, block->smIndex);
          request.clear();
        }
        if (uopLimit_ &&
            std::ranges::max_element(crew, {}, &Warp::executed)->executed > *uopLimit_) {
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
    pollingRounds += hasPolled_ ? 1 : 0;
  }
  return Outcome::Waiting;
}

}  // namespace heddle::sim
