#pragma once

#include <array>

#include "sim/timing/host/warp_vector.h"
#include "sim/timing/policies.h"
#include "sim/timing/sm/issue_plan.h"
#include "sim/timing/sm/scoreboard.h"
#include "sim/timing/worker_stats.h"

namespace heddle::sim {

struct Placement;

// A warp as the timing model sees it. What every issue touches comes first.
struct alignas(64) TimedWarp {
  static constexpr size_t kHotBytes = 192;

  const IssueInfo* next = nullptr;  // the micro-op to issue
  const IssueInfo* plan = nullptr;
  WorkerStats* stats = nullptr;
  Warp* warp = nullptr;
  Cycle stalledSince = 0;
  Cycle readyAt = 0;
  uint8_t subCore = 0;
  uint8_t position = 0;                     // in its sub-core
  WarpState stall = WarpState::Dependency;  // why it is not ready sooner
  bool retires = false;                     // once its wait is over
  uint32_t rowBytes = 0;
  uint32_t joinPc = 0;       // as in the Warp, which a computing micro-op then need not touch
  uint32_t missingCode = 0;  // pieces that the SM may not have fetched

  // A fence takes its turn in the SM once what the scoreboard awaits is done. 0 without a fence.
  alignas(64) Cycle fenceCycles = 0;
  Cycle startedAt = 0;
  Placement* placement = nullptr;
  WorkerStats* workerStats = nullptr;  // of its launch, by host thread
  Scoreboard scoreboard;
};

// A warp scheduler with its warps and its pipelined units. It issues at most once a cycle.
//
// It keeps the cycle at which each warp could issue, with its unit free, as 16 bits from a recent
// epoch. Finding the next cycle with work, and the warps to choose from, are then a few vector
// operations with no branches.
class alignas(64) SubCore {
 public:
  // How far past `start` a call of `beginWindow` may look.
  static constexpr Cycle kLongestWindow = 1 << 13;

  unsigned size() const { return size_; }
  void admit(TimedWarp& warp);
  void dismiss(const TimedWarp& warp);

  // Calls visit(warp) for each warp that may issue in the window.
  template <class Visit>
  void beginWindow(Cycle start, Cycle end, Visit visit) {
    starved_ = 0;
    if (end - epoch_ >= kDistant) rebase(start);
    for (uint32_t due = dueBy(end - 1); due != 0; due &= due - 1)
      visit(*warps_[std::countr_zero(due)]);
  }
  // For this window, puts first the warps that have been ready since before `since`. Without this,
  // warps that spin could keep the one that they wait for from ever issuing.
  void prioritiseStarved(Cycle since);

  // The warp can issue from its `readyAt`.
  void schedule(const TimedWarp& warp) {
    set(warp.position, relative(issueTimeOf(warp)), warp.next->unitBits);
  }
  void unschedule(const TimedWarp& warp) { set(warp.position, kUnscheduled, 0); }

  // Keeps instructions from the unit until then, unless they were kept longer.
  void occupy(unsigned unit, Cycle until) {
    freeAt_[unit] = std::max(freeAt_[unit], until);
    const auto bit = static_cast<int16_t>(1U << unit);
    const int16_t time = relative(until);
    forEachBatch(
        [&](Batch& batch, unsigned /*first*/) { batch.issueAt.raise(batch.units, bit, time); });
  }

  // When it next issues, no earlier than `from`; past the window if it has nothing.
  Cycle nextIssue(Cycle from) {
    int16_t earliest = kUnscheduled;
    forEachBatch([&](Batch& batch, unsigned /*first*/) {
      earliest = std::min(earliest, batch.issueAt.least());
    });
    return std::max(epoch_ + earliest, from);
  }

  // At `nextIssue`. The caller must then schedule or unschedule the warp.
  TimedWarp& select(WarpScheduler scheduler, Cycle now) {
    uint32_t candidates = dueBy(now);
    if ((candidates & starved_) != 0) [[unlikely]]
      candidates &= starved_;
    const unsigned position = scheduler(candidates, last_, SubCoreView(*this));
    if (position >= kMaxWarpsPerSubCore || (candidates >> position & 1) == 0) [[unlikely]]
      refuseWarp(position, candidates);
    last_ = 1U << position;
    return *warps_[position];
  }
  // When the warp and its units were first all ready.
  Cycle issueTimeOf(const TimedWarp& warp) const {
    return std::max(warp.readyAt,
                    std::max(freeAt_[warp.next->units[0]], freeAt_[warp.next->units[1]]));
  }

 private:
  friend class SubCoreView;

  static constexpr unsigned kBatchSize = WarpVector::kSize;
  static constexpr int16_t kUnscheduled = 0x7fff;
  static constexpr int16_t kDistant = 0x7ffe;

  struct Batch {
    WarpVector issueAt = WarpVector::all(kUnscheduled);
    WarpVector units{};  // that each warp's next micro-op needs, one bit each
  };

  // Real GPUs need only the first.
  template <class Visit>
  void forEachBatch(Visit visit) {
    visit(batches_[0], 0);
    if (size_ > kBatchSize) [[unlikely]]
      visit(batches_[1], kBatchSize);
  }

  int16_t relative(Cycle time) const {
    const auto ahead = static_cast<int64_t>(time - epoch_);
    return static_cast<int16_t>(std::min<int64_t>(ahead & ~(ahead >> 63), kDistant));
  }

  void set(unsigned position, int16_t time, uint16_t units) {
    const WarpVector mask = WarpVector::only(position % kBatchSize);
    Batch& batch = batches_[position / kBatchSize];
    batch.issueAt.set(mask, time);
    batch.units.set(mask, static_cast<int16_t>(units));
  }

  uint32_t dueBy(Cycle now) {
    uint32_t due = 0;
    forEachBatch([&](Batch& batch, unsigned first) {
      due |= batch.issueAt.atMost(static_cast<int16_t>(now - epoch_)) << first;
    });
    return due;
  }

  bool isScheduled(unsigned position) const {
    return batches_[position / kBatchSize].issueAt[position % kBatchSize] != kUnscheduled;
  }
  void rebase(Cycle epoch);
  // These throw InputError for a scheduler's mistake.
  [[noreturn]] void refuseWarp(unsigned position, uint32_t candidates) const;
  const TimedWarp& warpForScheduler(unsigned position) const;

  std::array<Batch, kMaxWarpsPerSubCore / kBatchSize> batches_;
  Cycle epoch_ = 0;
  uint32_t last_ = 0;
  uint32_t starved_ = 0;
  unsigned size_ = 0;
  std::array<Cycle, kNoUnit + 1> freeAt_{};
  std::array<TimedWarp*, kMaxWarpsPerSubCore> warps_{};  // oldest first
  uint64_t schedulerState_ = 0;
};

}  // namespace heddle::sim
