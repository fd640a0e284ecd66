// A micro-op that only computes touches nothing that an SM's sub-cores share. So a sub-core may
// sprint through those, ahead of the others, and only the rest must issue in order of time. This
// only tunes the host: Sm::step gives the same cycles, and is used alone when a run is watched.

#include "sim/timing/host/with_avx2.h"
#include "sim/timing/sm/sm.h"
#include "sim/timing/sm/stalls.h"

namespace heddle::sim {
namespace {

bool maySprintPast(const TimedWarp& warp, const IssueInfo& info) {
  const IssueInfo* next = &info + info.next;
  return info.maySprint && next < warp.join && warp.scoreboard.isKnown(next->waitsFor);
}

bool mayFinishStreak(const TimedWarp& warp, const IssueInfo& first, Cycle now, Cycle until) {
  return now + first.streak.cycles < until && maySprintPast(warp, (&first)[first.streak.length]);
}

void addStreak(WarpStateCycles& states, Streak streak) {
  states[WarpState::Issuing] += streak.issues;
  states[WarpState::Dependency] += streak.stalledCycles;
  states[WarpState::NotSelected] += streak.cycles - streak.issues - streak.stalledCycles;
}

}  // namespace

// Another sub-core can only wake a warp that waits for it. A barrier takes a while to do that,
// unlike an mbarrier. Two cycles are kept back, since one issue may keep the sub-core for so long.
inline Cycle Sm::undisturbedUntil(unsigned index, Cycle end) const {
  const SubCore& subCore = subCores_[index];
  Cycle others = nextSignal_;
  for (unsigned i = 1; i < kMaxSubCores; ++i)
    others = std::min(others, nextStep_[(index + i) % kMaxSubCores]);
  const Cycle notice = subCore.hasPollers ? 0 : std::max(config_.sm.barrierLatency, 1U) - 1;
  return subCore.hasPollers || subCore.blockedWarps != 0 ? std::min(end, others + notice) : end;
}

template <bool kHasAvx2>
void Sm::sprint(unsigned index, Cycle from, Cycle end) {
  const Cycle until = undisturbedUntil(index, end);
  SubCore& subCore = subCores_[index];
  SubCore::Sprint<kHasAvx2> sprint(subCore);
  Cycle cycle = sprint.nextIssue(from);
  unsigned position = cycle < until ? sprint.pick(cycle) : 0;
  while (cycle < until) {
    TimedWarp& warp = subCore.warpAt(position);
    const IssueInfo* info = warp.next;
    if (!maySprintPast(warp, *info)) {
      sprint.stopAt(position);
      break;
    }
    const IssueInfo* next = info + info->next;
    subCore.take(position);
    WarpStateCycles& states = warp.stats->warpStates;
    addStates(states, warp, subCore.issueTimeOf(warp), cycle);
    sprint.occupy(*info, cycle);
    warp.scoreboard.noteResult(info->slot, cycle + info->latency);
    pacing_->step();
    if (info->streak.issues != 0 && mayFinishStreak(warp, *info, cycle, until)) {
      addStreak(states, info->streak);
      cycle += info->streak.cycles;
      info += info->streak.length;
      next = info + info->next;
    }
    warp.next = next;
    warp.stalledSince = cycle + 1;
    warp.readyAt = cycle + info->stallCycles;
    warp.stallReason = WarpState::Dependency;
    delayForOperands(warp);
    cycle = sprint.schedule(warp, position, cycle + 1 + info->hasBankConflict);
  }
  nextStep_[index] = cycle;
}

template void Sm::sprint<false>(unsigned index, Cycle from, Cycle end);

HEDDLE_WITH_AVX2 void Sm::sprintWithAvx2(unsigned index, Cycle from, Cycle end) {
  sprint<true>(index, from, end);
}

}  // namespace heddle::sim
