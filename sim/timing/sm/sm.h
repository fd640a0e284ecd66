#pragma once

#include <array>
#include <memory>
#include <vector>

#include "sim/model/vector_level.h"
#include "sim/timing/host/paced_prefetcher.h"
#include "sim/timing/sm/instruction_cache.h"
#include "sim/timing/sm/load_store_unit.h"
#include "sim/timing/sm/running_launch.h"
#include "sim/timing/sm/sm_watcher.h"
#include "sim/timing/sm/sub_core.h"

namespace heddle::sim {

class LateLoads;

// A streaming multiprocessor: a few sub-cores that share a load-store unit, an L1 and an
// instruction cache. Time jumps from one issue to the next. A micro-op goes through like this:
//
//   1. `step` asks the sub-core whose turn is earliest to pick a ready warp. The cycles since that
//      warp's last issue are charged to its stall reason.
//   2. The micro-op occupies its units, and its IssueInfo says how long the warp stalls.
//   3. If it does more than compute, `issueWithEffects` executes it, after the computing micro-ops
//      that the warp has issued since the last such one. `serveRequest` then hands its accesses to
//      the LoadStoreUnit, and notes in the Scoreboard when they end.
//   4. `await` schedules the warp for when its next operands are ready. If they depend on a reply
//      whose time is not yet known, the warp is left unscheduled until that is.
//
// A stall reason is a WarpState, which `delayUntil` in stalls.h gives to the warp along with the
// delay.
class Sm final : public Processor {
 public:
  Sm(const DeviceResources& device, const SmPlace& place, Interconnect& interconnect, Arena& arena);

  const SmPlace& place() const { return place_; }
  unsigned index() const { return place_.index; }
  bool hasWork() const {
    return warpCount_ != 0 || !arrivals_.empty() || loadStore_.isBusy() || !timedSignals_.empty();
  }

  // Returns the first cycle in which it may have something to do, unless a block or a reply comes.
  Cycle nextEvent() {
    Cycle next = std::min(nextSignal_, lastStarvationCheck_ + config_.sm.starvationLimit);
    if (!loadStore_.isFullUntilReply()) return std::min(next, std::ranges::min(nextStep_));
    for (SubCore& subCore : subCores_)
      next = std::min(next, subCore.nextIssueWithout(kLoadStoreQueue));
    return next;
  }
  bool hasClusters() const { return hasClusters_; }

  // Returns whether an asynchronous copy has yet to signal its mbarrier.
  bool awaitsSignals() const { return !awaitedSignals_.empty() || !timedSignals_.empty(); }

  void resetCaches(Bytes carveout, Cycle coldMissLatency) {
    loadStore_.reset(carveout, coldMissLatency);
  }
  LoadStoreUnit& loadStore() { return loadStore_; }
  InstructionCache& code() { return code_; }
  void takeSchedulerCounts(std::vector<PolicyCount>& counts) {
    for (SubCore& subCore : subCores_) subCore.scheduler.takeCounts(counts);
  }
  // Takes the block that has this rank in its cluster. Its warps start at the placement's start.
  void admit(Placement& placement, unsigned rank);
  // Sets up the warps of the admitted blocks. `beginWindow` does this if nothing else has.
  void startArrivals(Cycle windowStart);
  void release(Block& block) { spareBlocks_.push_back(&block); }

  // These simulate one window. The first takes in blocks and replies, and the second issues. It
  // also prefetches for `next`, which the host will run afterwards, and which may be this SM.
  void beginWindow(Cycle start, Cycle end);
  void run(Cycle end, Sm& next);
  // This only tunes the host. It lists the state of the warps that may issue in this window.
  void listPrefetches(Cycle end);

  // Between windows, sampling may run this SM's warps without timing. It calls the first of these
  // before it does, and the second for each warp afterwards.
  void deliverAllSignals();
  void takeBack(Warp& warp);

  void wake(Warp& warp, uint32_t participants, bool remote) override;
  void wakeFromMbarrier(Warp& warp, bool remote) override;
  void expectLoad(const Spread& spread, size_t firstLine) override {
    loadStore_.prefetchForLoad(spread, std::span(request.lines).subspan(firstLine));
  }
  void loadLater(Warp& warp, const Uop& uop, const Spread& spread, Transfer transfer) override;

  std::vector<Placement*> finished;  // The last warp of each of these ended on this SM.

 private:
  // This is a copy's arrival at an mbarrier, whose time depends on replies that are not yet known.
  struct AwaitedSignal {
    Signal signal;
    TimedWarp* warp;
    Scoreboard::Slots slots;
    Cycle notBefore;
  };
  // This is one whose time is known. It is `remote` if the mbarrier is in another block.
  struct TimedSignal {
    Cycle at;
    Signal signal;
    bool remote;
  };

  // Lets the sub-cores issue in order of time.
  void issueUntil(Cycle end);
  void issueWithAvx2Until(Cycle end);
  // Issues one micro-op from the sub-core, and returns when that is free for another.
  Cycle step(unsigned subCore);
  // Returns the cycle before which nothing that the other sub-cores do can matter to this one.
  Cycle undisturbedUntil(unsigned subCore, Cycle end) const;
  // Issues the sub-core's next micro-ops, for as long as they only compute and nothing can disturb.
  template <bool kHasAvx2>
  void sprint(unsigned subCore, Cycle from, Cycle end);
  void sprintWithAvx2(unsigned subCore, Cycle from, Cycle end);
  void setBlocked(TimedWarp& warp, bool isBlocked);
  // Charges the warp's cycles since its last issue. It and its units were ready at `unblockedAt`.
  void account(TimedWarp& warp, Cycle unblockedAt);
  void accountWatched(const TimedWarp& warp, Cycle unblockedAt);
  void issueWithEffects(TimedWarp& warp);
  // Times what the executed micro-op asked for, and returns the slots that the warp must wait for.
  Scoreboard::Slots serveRequest(TimedWarp& warp, const IssueInfo& info);
  // Points the warp at the micro-op that it issues next. Diverged lanes reconverge on the way.
  static void moveTo(TimedWarp& warp, const IssueInfo* next);
  // Schedules the warp for `readyAt`, or for when the slots are done.
  void await(TimedWarp& warp, Scoreboard::Slots slots);
  // Does the same for the operands of its next micro-op, on a path that is faster on the host.
  void awaitOperands(TimedWarp& warp);
  void awaitRetirement(TimedWarp& warp);
  // Goes on from wherever execution has left the warp.
  void resume(TimedWarp& warp, Scoreboard::Slots slots);
  void startWarp(TimedWarp& warp);
  void fetchCode(TimedWarp& warp);
  void schedule(TimedWarp& warp);
  void retire(TimedWarp& warp);
  // Gives a time to each awaited signal whose replies are now known.
  void timeSignals();
  void deliverSignal();
  Cycle timeOfWake(const Warp& warp, bool remote) const;

  std::string output_;
  const GpuConfig& config_;
  const SmPlace place_;
  const Cycle fenceLatency_;
  const Cycle codeMissLatency_;
  const bool isObserved_;
  const bool hostHasAvx2_ = hostVectorLevel() != VectorLevel::Portable;
  // Each sub-core next issues in this cycle.
  std::array<Cycle, kMaxSubCores> nextStep_{};
  // Each tensor core's queue of wgmmas is empty by then.
  std::array<Cycle, kMaxSubCores> wgmmasDoneAt_{};
  Server fences_;  // An SM's fences take turns.
  Cycle nextSignal_ = kNever;
  Cycle lastStarvationCheck_ = 0;
  TimedWarp* issuing_ = nullptr;
  unsigned warpCount_ = 0;
  unsigned stepping_ = kMaxSubCores;  // This sub-core is issuing, if any is.
  bool hasClusters_ = false;
  bool isWatched_ = false;          // A profile or an observer follows each issue.
  LateLoads* lateLoads_ = nullptr;  // It has these only while it runs.
  PacedPrefetcher prefetches_;
  PacedPrefetcher* pacing_ = &prefetches_;  // Each issue takes a step of this one.
  Arena& arena_;
  std::array<SubCore, kMaxSubCores> subCores_;
  LoadStoreUnit loadStore_;
  InstructionCache code_;
  SmWatcher watcher_;
  std::pmr::vector<TimedWarp> warps_;  // The index is the warp's slot.
  std::vector<uint8_t> freeWarpSlots_;
  std::pmr::vector<Block> blocks_;
  std::vector<Block*> spareBlocks_;
  std::vector<std::pair<Placement*, unsigned>> arrivals_;
  std::vector<TimedWarp*> unblocked_;
  std::vector<AwaitedSignal> awaitedSignals_;
  std::vector<TimedSignal> timedSignals_;  // The latest comes first.
};

}  // namespace heddle::sim
