#pragma once

#include <array>
#include <memory>
#include <vector>

#include "sim/timing/sm/instruction_cache.h"
#include "sim/timing/sm/load_store_unit.h"
#include "sim/timing/sm/running_launch.h"
#include "sim/timing/sm/sm_watcher.h"
#include "sim/timing/sm/sub_core.h"

namespace heddle::sim {

// A streaming multiprocessor. It steps from one event of its sub-cores to the next, and executes
// a warp's computing micro-ops in a burst when the warp reaches one that does more.
class Sm final : public Processor {
 public:
  Sm(const DeviceResources& device, const SmPlace& place, Interconnect& interconnect, Arena& arena);

  const SmPlace& place() const { return place_; }
  unsigned index() const { return place_.index; }
  bool hasWork() const {
    return warpCount_ != 0 || !arrivals_.empty() || loadStore_.isBusy() || !timedSignals_.empty();
  }

  // Whether a copy has yet to signal its mbarrier.
  bool awaitsSignals() const { return !awaitedSignals_.empty() || !timedSignals_.empty(); }

  void resetCaches(Bytes carveout, Cycle coldMissLatency) {
    loadStore_.reset(carveout, coldMissLatency);
  }
  LoadStoreUnit& loadStore() { return loadStore_; }
  InstructionCache& code() { return code_; }
  // Takes the block with this rank. Its warps start at the placement's start.
  void admit(Placement& placement, unsigned rank);
  // Sets up the admitted blocks, which `run` does otherwise.
  void startArrivals(Cycle windowStart);
  void release(Block& block) { spareBlocks_.push_back(&block); }

  // Simulates one window.
  void run(Cycle start, Cycle end);

  // Between windows, another processor may run its warps for a while. These come before and after.
  void deliverAllSignals();
  void takeBack(Warp& warp);

  void wake(Warp& warp, uint32_t participants, bool remote) override;
  void wakeFromMbarrier(Warp& warp, bool remote) override;

  std::vector<Placement*> finished;  // whose last warp ended here

 private:
  struct AwaitedSignal {
    Signal signal;
    TimedWarp* warp;
    Scoreboard::Slots slots;
    Cycle notBefore;
  };
  struct TimedSignal {
    Cycle at;
    Signal signal;
    bool remote;
  };

  void step(unsigned subCore);
  void account(TimedWarp& warp, Cycle unblockedAt);
  void accountWatched(const TimedWarp& warp, Cycle unblockedAt);
  void issueWithEffects(TimedWarp& warp);
  // Passes a micro-op's demand on, and returns the slots that the warp must then wait for.
  Scoreboard::Slots serveRequest(TimedWarp& warp, const IssueInfo& info);
  // Points the warp at the next micro-op to issue from `pc`, merging paths on the way.
  static void moveTo(TimedWarp& warp, const IssueInfo* next);
  // Schedules the warp for `readyAt`, or for when the slots are done.
  void await(TimedWarp& warp, Scoreboard::Slots slots);
  // The same for its next micro-op's operands, most often without a branch.
  void awaitOperands(TimedWarp& warp);
  void awaitRetirement(TimedWarp& warp);
  // Goes on from wherever execution has left the warp.
  void resume(TimedWarp& warp, Scoreboard::Slots slots);
  void fetchCode(TimedWarp& warp);
  void schedule(TimedWarp& warp);
  void retire(TimedWarp& warp);
  void beginWindow(Cycle start, Cycle end);
  void timeSignals();
  void deliverSignal();
  Cycle timeOfWake(const Warp& warp, bool remote) const;

  std::string output_;
  const GpuConfig& config_;
  const SmPlace place_;
  const Cycle fenceLatency_;
  const bool isObserved_;
  std::array<Cycle, kMaxSubCores> nextStep_{};
  std::array<Cycle, kMaxSubCores> wgmmasDoneAt_{};  // each tensor core's queue of wgmmas
  Server fences_;
  Cycle nextSignal_ = kNever;
  Cycle lastStarvationCheck_ = 0;
  TimedWarp* issuing_ = nullptr;
  unsigned warpCount_ = 0;
  unsigned stepping_ = kMaxSubCores;  // the sub-core, if any
  bool hasClusters_ = false;
  bool isWatched_ = false;  // for a profile, or by observers
  WarpScheduler scheduler_;
  Arena& arena_;
  std::array<SubCore, kMaxSubCores> subCores_;
  LoadStoreUnit loadStore_;
  InstructionCache code_;
  SmWatcher watcher_;
  std::pmr::vector<TimedWarp> warps_;  // by slot
  std::vector<uint8_t> freeWarpSlots_;
  std::pmr::vector<Block> blocks_;
  std::vector<Block*> spareBlocks_;
  std::vector<std::pair<Placement*, unsigned>> arrivals_;
  std::vector<TimedWarp*> unblocked_;
  std::vector<AwaitedSignal> awaitedSignals_;
  std::vector<TimedSignal> timedSignals_;  // latest first
};

}  // namespace heddle::sim
