#include "sim/timing/sm/sm.h"

#include "sim/execute/warps/executor.h"
#include "sim/timing/host/with_avx2.h"
#include "sim/timing/sm/late_loads.h"
#include "sim/timing/sm/stalls.h"

namespace heddle::sim {
namespace {

using Slots = Scoreboard::Slots;

constexpr Picoseconds kNanosecond = 1000;

uint32_t pcOf(const TimedWarp& warp) { return warp.next - warp.plan; }

void noteJoin(TimedWarp& warp) {
  // This is arithmetic on integers, since Warp::kNoJoin lies far outside the plan.
  warp.join = reinterpret_cast<const IssueInfo*>(reinterpret_cast<uintptr_t>(warp.plan) +
                                                 warp.warp->joinPc * sizeof(IssueInfo));
}

}  // namespace

Sm::Sm(const DeviceResources& device, const SmPlace& place, Interconnect& interconnect,
       Arena& arena)
    : Processor(device, Mode::Timing, output_),
      config_(device.config),
      place_(place),
      // A fence lasts at least a window, so the SM's earlier writes have been committed by its end.
      fenceLatency_(interconnect.roundTrip() + device.config.l1.latency),
      codeMissLatency_(interconnect.roundTrip() + device.config.sm.fetchLatency),
      isObserved_(!device.observers.empty()),
      arena_(arena),
      loadStore_(device.config, place, interconnect, arena),
      code_(device.config.instructionCache),
      watcher_(device),
      warps_(&arena),
      blocks_(&arena) {
  nextStep_.fill(kNever);
  for (SubCore& subCore : subCores_) subCore.scheduler = {"sm.scheduler", config_.sm.scheduler};
}

inline void Sm::schedule(TimedWarp& warp) {
  SubCore& subCore = subCores_[warp.subCore];
  subCore.schedule(warp);
  // The sub-core that is issuing finds its next step afterwards.
  if (warp.subCore != stepping_)
    nextStep_[warp.subCore] = std::min(nextStep_[warp.subCore], subCore.issueTimeOf(warp));
}

inline void Sm::setBlocked(TimedWarp& warp, bool isBlocked) {
  subCores_[warp.subCore].blockedWarps += isBlocked - std::exchange(warp.isBlocked, isBlocked);
}

[[gnu::noinline]] void Sm::accountWatched(const TimedWarp& warp, Cycle unblockedAt) {
  if (warp.stats->isProfiled())
    addStates(warp.stats->profileOf(pcOf(warp)).states, warp, unblockedAt, now);
  if (!recordsLanes) return;
  WarpStateCycles states;
  addStates(states, warp, unblockedAt, now);
  watcher_.issued(warp, states, now);
}

inline void Sm::account(TimedWarp& warp, Cycle unblockedAt) {
  addStates(warp.stats->warpStates, warp, unblockedAt, now);
  if (isWatched_) [[unlikely]]
    accountWatched(warp, unblockedAt);
  warp.stalledSince = now + 1;
}

[[gnu::noinline]] void Sm::retire(TimedWarp& warp) {
  delayUntil(warp, warp.scoreboard.lastResult(), WarpState::LongScoreboard);
  const Cycle end = warp.readyAt;
  WorkerStats& stats = *warp.stats;
  stats.warpStates[warp.stallReason] += end - warp.stalledSince;
  if (isWatched_) watcher_.ended(warp, end);
  stats.counters[Counter::WarpCycles] += end - warp.startedAt;
  subCores_[warp.subCore].dismiss(warp);
  freeWarpSlots_.push_back(warp.warp->slot);
  --warpCount_;
  Placement& placement = *warp.placement;
  placement.end = std::max(placement.end, end);
  if (--placement.warpsLeft == 0) finished.push_back(&placement);
}

[[gnu::noinline]] void Sm::await(TimedWarp& warp, Slots slots) {
  Scoreboard& scoreboard = warp.scoreboard;
  if (!scoreboard.isKnown(slots)) {
    scoreboard.awaited = slots;
    subCores_[warp.subCore].unschedule(warp);
    return;
  }
  scoreboard.awaited = 0;
  const Cycle done = scoreboard.readyAt(slots);
  if (warp.fenceCycles != 0) {
    const Cycle start =
        fences_.reserve(std::max(done, warp.readyAt), std::exchange(warp.fenceCycles, 0));
    delayUntil(warp, start + warp.fenceLatency, WarpState::Fence);
  }
  delayUntil(
      warp, done,
      (slots & scoreboard.inMemory) != 0 ? WarpState::LongScoreboard : WarpState::ShortScoreboard);
  if (warp.retires) [[unlikely]] {
    warp.retires = false;
    retire(warp);
  } else {
    warp.readyAt = std::max(warp.readyAt, now);
    schedule(warp);
  }
}

// A warp's registers and shared memory stay in use until its loads and copies have come back.
void Sm::awaitRetirement(TimedWarp& warp) {
  warp.retires = true;
  await(warp, warp.scoreboard.unknown() & ~Scoreboard::bit(Scoreboard::kStoreSlot));
}

inline void Sm::awaitOperands(TimedWarp& warp) {
  if (!warp.next->waitsForMore && warp.scoreboard.isKnown(warp.next->waitsFor)) {
    delayForOperands(warp);
    schedule(warp);
  } else {
    await(warp, warp.next->waitsFor);
  }
}

inline void Sm::moveTo(TimedWarp& warp, const IssueInfo* next) {
  warp.next = next;
  while (warp.next >= warp.join) [[unlikely]] {
    computeUntil(*warp.warp, warp.warp->joinPc);
    warp.warp->join();
    noteJoin(warp);
    warp.next = warp.plan + warp.plan[warp.warp->pc].first;
  }
}

// The warp stalls until the code of its next run is there, and then for each line of constants.
[[gnu::noinline]] void Sm::fetchCode(TimedWarp& warp) {
  const CodeLayout& layout = warp.code->plan->code;
  const CodeLayout::Run& run = layout.runs[warp.next->run];
  const Cycle from = std::max(now, warp.readyAt);
  Cycle ready = code_.fetch(*warp.code, run, from, codeMissLatency_);
  const std::span<const uint32_t> constants = layout.constantsOf(run);
  for (const uint32_t address : constants) ready = loadStore_.constants().lookUp(address, ready);
  delayUntil(warp, ready, WarpState::Fetch);
  warp.code->isResident[warp.next->run] =
      ready == from && code_.fits(*warp.code) && (layout.constantsFit || constants.empty());
}

inline void Sm::resume(TimedWarp& warp, Slots slots) {
  noteJoin(warp);
  moveTo(warp, warp.plan + warp.plan[warp.warp->pc].first);
  if (warp.isResident[warp.next->run] == 0) [[unlikely]]
    fetchCode(warp);
  if (slots == 0) {
    awaitOperands(warp);
  } else {
    await(warp, slots | warp.next->waitsFor);
  }
}

void Sm::startWarp(TimedWarp& warp) {
  if (isWatched_) watcher_.started(warp);
  resume(warp, 0);
}

Cycle Sm::timeOfWake(const Warp& warp, bool remote) const {
  if (!remote) return now + 1;
  // The other SM may be anywhere in the window, and this one before or past it.
  return std::max(warp.block->cluster->clock + config_.shared.clusterLatency / 2, now + 1);
}

void Sm::wake(Warp& warp, uint32_t participants, bool remote) {
  TimedWarp& timed = warps_[warp.slot];
  const Cycle latency = config_.sm.barrierLatency + participants * config_.sm.barrierCyclesPerWarp;
  delayUntil(timed, timeOfWake(warp, remote) - 1 + std::max<Cycle>(latency, 1), WarpState::Barrier);
  setBlocked(timed, false);
  if (&timed != issuing_) resume(timed, 0);
}

void Sm::wakeFromMbarrier(Warp& warp, bool remote) {
  TimedWarp& timed = warps_[warp.slot];
  const Cycle at = std::max(timeOfWake(warp, remote), timed.stalledSince);
  if (at >= timed.readyAt || timed.scoreboard.awaited != 0) return;
  timed.readyAt = at;
  schedule(timed);
}

void Sm::takeBack(Warp& warp) {
  stepping_ = kMaxSubCores;
  warp.processor = this;
  warp.waitedOnce = false;
  warp.block->mbarrierWaiters = 0;
  TimedWarp& timed = warps_[warp.slot];
  timed.scoreboard.awaited = timed.fenceCycles = 0;
  setBlocked(timed, warp.state != Warp::State::Running && warp.state != Warp::State::Exited);
  timed.readyAt = std::max(timed.stalledSince, now);
  if (warp.state == Warp::State::Exited) {
    awaitRetirement(timed);
  } else if (warp.state == Warp::State::Running) {
    resume(timed, 0);
  } else {
    subCores_[timed.subCore].unschedule(timed);
  }
}

Slots Sm::serveRequest(TimedWarp& warp, const IssueInfo& info) {
  Scoreboard& scoreboard = warp.scoreboard;
  const AsyncKind group = info.effect == Effect::WholeWarpAsync ? AsyncKind::Matrix : request.group;
  const unsigned slot = group != AsyncKind::None ? scoreboard.openSlot(group)
                        : info.hasSlot()         ? info.slot
                                                 : Scoreboard::kStoreSlot;
  if (info.usesLoadStoreUnit()) {
    Cycle blockedUntil = 0;
    if (isWatched_) [[unlikely]] {
      Counters counters;
      blockedUntil = loadStore_.access(request, warp, slot, now, counters);
      watcher_.accessed(warp, counters, *this);
    } else {
      blockedUntil = loadStore_.access(request, warp, slot, now, warp.stats->counters);
    }
    delayUntil(warp, blockedUntil, WarpState::ShortScoreboard);
    subCores_[warp.subCore].occupy(kLoadStoreQueue, loadStore_.admitsAt());
    if (group == AsyncKind::Bulk) scoreboard.noteSent(slot);
  } else if (info.effect == Effect::WholeWarpAsync) {
    Cycle& done = wgmmasDoneAt_[warp.subCore];
    // A wgmma takes as long as its arithmetic or as reading its operands, whichever is longer.
    done = std::max(std::max(done, now) + info.wgmmaCycles,
                    loadStore_.reservePipeline(request.sharedPasses, now));
    Counters counters;
    (isWatched_ ? counters : warp.stats->counters)[Counter::LoadStorePasses] +=
        request.sharedPasses;
    if (isWatched_) watcher_.accessed(warp, counters, *this);
    subCores_[warp.subCore].occupy(info.units[0],
                                   done - std::min<Cycle>(done, config_.sm.wgmmaQueue));
    scoreboard.note(slot, done + info.latency);
  } else if (info.hasSlot()) {
    scoreboard.note(slot, now + info.latency);
    scoreboard.inMemory &= ~Scoreboard::bit(slot);
  }

  if (request.commitsGroup) {
    scoreboard.commit(group);
    // The arrival of a cp.async follows all earlier copies. That of a bulk copy follows only
    // itself.
    const Slots earlier =
        group == AsyncKind::Copy ? scoreboard.groupsBefore(group, 0) : Scoreboard::bit(slot);
    for (const Signal& signal : request.signals) {
      awaitedSignals_.push_back(
          {signal, &warp, earlier & scoreboard.unknown(), scoreboard.readyAt(earlier)});
    }
    timeSignals();
  }

  switch (request.wait) {
    case TimingRequest::Wait::None:
      return 0;
    case TimingRequest::Wait::Fence:
      warp.fenceLatency = fenceLatency_ + (info.hasSystemScope ? config_.sm.systemFenceLatency : 0);
      warp.fenceCycles = std::max<Cycle>(info.busy[0], 1);
      return Scoreboard::bit(Scoreboard::kStoreSlot);
    case TimingRequest::Wait::Result:
      return Scoreboard::bit(slot);
    case TimingRequest::Wait::Group:
      return scoreboard.groupsBefore(group, request.amount);
    case TimingRequest::Wait::Sources:
      delayUntil(warp, scoreboard.sentAt(scoreboard.groupsBefore(group, request.amount)),
                 WarpState::LongScoreboard);
      // The interconnect has no credits, so this keeps a warp from running far ahead of the L2.
      return scoreboard.groupsBefore(group, request.amount + 1);
    case TimingRequest::Wait::Sleep:
    case TimingRequest::Wait::Mbarrier:
      subCores_[warp.subCore].hasPollers |= request.wait == TimingRequest::Wait::Mbarrier;
      delayUntil(
          warp, now + SmClock(config_.sm.clock).cyclesIn(request.amount * kNanosecond),
          request.wait == TimingRequest::Wait::Sleep ? WarpState::Sleeping : WarpState::Barrier);
  }
  return 0;
}

void Sm::issueWithEffects(TimedWarp& timed) {
  Warp& warp = *timed.warp;
  const IssueInfo& info = *timed.next;
  const uint32_t pc = pcOf(timed);
  warp.executed += pc + 1 - warp.pc;
  computeUntil(warp, pc);
  const LaneMask before = warp.active;
  if (hasClusters_) warp.block->cluster->clock = now;
  issuing_ = &timed;
  executeNext(warp);
  issuing_ = nullptr;
  const Slots slots = serveRequest(timed, info);
  request.clear();

  if (info.opensSlowPath) [[unlikely]] {
    // Unless a lane needs the slow path, its micro-ops are passed over.
    const std::vector<UopInfo>& uops = warp.block->grid->program().info;
    if ((warp.active & warp.predicate(warp.uops[pc].guard)) == 0) {
      while (uops[warp.pc].isOnSlowPath) ++warp.pc;
    }
    delayUntil(timed, now + info.latency, WarpState::Branch);
    resume(timed, 0);
    return;
  }
  if (warp.state == Warp::State::Exited) {
    timed.readyAt = now + 1;
    awaitRetirement(timed);
    return;
  }
  if (warp.state != Warp::State::Running) {
    subCores_[timed.subCore].unschedule(timed);
    setBlocked(timed, true);
  }
  if (warp.state == Warp::State::Stuck) return;
  // A taken branch, or a change of the active lanes in a diverged warp, costs a new fetch.
  const bool movedOn = warp.pc == pc + 1 || warp.waitedOnce;
  const bool changedLanes = warp.active != before;
  if (!movedOn || (changedLanes && warp.diverged())) {
    const Cycle taken =
        config_.sm.takenBranchLatency + (changedLanes ? config_.sm.divergenceLatency : 0);
    delayUntil(timed, now + std::max<Cycle>(taken, info.targetLatency), WarpState::Branch);
  } else if (info.effect == Effect::Control && !info.hasSlot()) {
    delayUntil(timed, now + info.latency, WarpState::Dependency);
  }
  if (warp.state == Warp::State::Running) resume(timed, slots);
}

inline Cycle Sm::step(unsigned index) {
  stepping_ = index;
  pacing_->step();
  lateLoads_->finishBy(now);
  SubCore& subCore = subCores_[index];
  TimedWarp& warp = subCore.take(subCore.pick(now));
  const IssueInfo& info = *warp.next;
  account(warp, subCore.issueTimeOf(warp));
  subCore.occupy(info, now);
  warp.readyAt = now + info.stallCycles;
  warp.stallReason = WarpState::Dependency;
  if (info.effect == Effect::Compute) {
    warp.scoreboard.noteResult(info.slot, now + info.latency);
    moveTo(warp, &info + info.next);
    awaitOperands(warp);
  } else {
    issueWithEffects(warp);
  }
  return now + 1 + info.hasBankConflict;
}

inline void Sm::issueUntil(Cycle end) {
  while (true) {
    // Each key holds a cycle, with the sub-core in its low bits. So the least key gives both the
    // earliest cycle and its sub-core, without a branch.
    uint64_t earliest = ~uint64_t{0};
    for (unsigned i = 0; i < kMaxSubCores; ++i)
      earliest = std::min(earliest, nextStep_[i] * kMaxSubCores + i);
    const Cycle at = earliest / kMaxSubCores;
    if (at >= std::min(end, nextSignal_)) [[unlikely]] {
      if (nextSignal_ >= end) return;
      deliverSignal();
      continue;
    }
    const unsigned index = earliest % kMaxSubCores;
    now = at;
    const Cycle from = step(index);
    if (isWatched_ || !subCores_[index].maySprint()) [[unlikely]] {
      nextStep_[index] = subCores_[index].nextIssue(from);
    } else {
      hostHasAvx2_ ? sprintWithAvx2(index, from, end) : sprint<false>(index, from, end);
    }
  }
}

HEDDLE_WITH_AVX2 void Sm::issueWithAvx2Until(Cycle end) { issueUntil(end); }

[[gnu::noinline]] void Sm::beginWindow(Cycle start, Cycle end) {
  log.clear();
  refreshAllocations();
  startArrivals(start);
  loadStore_.receive(start, end, unblocked_);
  timeSignals();
  for (TimedWarp* warp : unblocked_) await(*warp, warp->scoreboard.awaited);
  unblocked_.clear();

  const bool checksStarvation = start >= lastStarvationCheck_ + config_.sm.starvationLimit;
  if (checksStarvation) lastStarvationCheck_ = start;
  for (size_t i = 0; i < config_.sm.subCores; ++i) {
    SubCore& subCore = subCores_[i];
    subCore.beginWindow(start, end);
    if (checksStarvation) subCore.prioritiseStarved(start - config_.sm.starvationLimit);
    // Replies may have shown that there is still no room.
    subCore.occupy(kLoadStoreQueue, loadStore_.admitsAt());
    nextStep_[i] = subCore.nextIssue(start);
  }
}

void Sm::run(Cycle end, Sm& next) {
  if (&next != this) prefetches_.finish();
  pacing_ = &next.prefetches_;
  LateLoads lateLoads;
  lateLoads_ = &lateLoads;
  hostHasAvx2_ ? issueWithAvx2Until(end) : issueUntil(end);
  lateLoads.finishAll();
  if (&next == this) prefetches_.finish();
  now = end;
}

}  // namespace heddle::sim
