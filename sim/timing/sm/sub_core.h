#pragma once

#include <array>
#include <bit>
#include <span>

#include "sim/timing/host/warp_vector.h"
#include "sim/timing/policies/hosted_policy.h"
#include "sim/timing/policies/warp_scheduler.h"
#include "sim/timing/sm/instruction_cache.h"
#include "sim/timing/sm/issue_plan.h"
#include "sim/timing/sm/scoreboard.h"
#include "sim/timing/worker_stats.h"

namespace heddle::sim {

struct Placement;

// A warp as the timing model sees it. For the host's cache, what every issue reads comes first.
struct alignas(64) TimedWarp {
  static constexpr size_t kHotBytes = 320;

  const IssueInfo* next = nullptr;  // It issues this micro-op next.
  const IssueInfo* join = nullptr;  // This is at Warp::joinPc, or else past every micro-op.
  WorkerStats* stats = nullptr;
  Warp* warp = nullptr;
  Cycle stalledSince = 0;  // This is the cycle after its last issue.
  Cycle readyAt = 0;       // It can issue from then, if its units are free.
  uint8_t subCore = 0;
  uint8_t position = 0;                           // This is its place in its sub-core, by age.
  WarpState stallReason = WarpState::Dependency;  // This is why it is not ready sooner.
  bool retires = false;    // It has exited, and leaves once its wait is over.
  bool isBlocked = false;  // It waits for other warps, as at a barrier.
  const IssueInfo* plan = nullptr;

  const uint8_t* isResident = nullptr;   // This is that of `code`.
  WorkerStats* workerStats = nullptr;    // Its launch has one of these for each host thread.
  std::span<const std::byte> registers;  // This is where the host keeps them.
  // A fence occupies the SM for so long, once the warp's stores are done. Without one, this is 0.
  uint32_t fenceCycles = 0;
  uint32_t fenceLatency = 0;  // The fence ends so long after it has started.
  Scoreboard scoreboard;
  Cycle startedAt = 0;
  Placement* placement = nullptr;
  InstructionCache::Kernel* code = nullptr;
};

// A warp scheduler with its warps and its pipelined units, which NVIDIA calls an SM sub partition.
// It issues at most one micro-op in a cycle. A warp is a candidate once it is ready and the units
// that it needs are free, and the config's WarpScheduler picks among the candidates.
//
// The layout is tuned for the host. Each warp's earliest cycle of issue is kept in 16 bits, counted
// from a recent epoch. So a few vector operations find the next cycle with work and its candidates.
class alignas(64) SubCore {
 public:
  // A window is at most this long, so that its cycles fit in those 16 bits.
  static constexpr Cycle kLongestWindow = 1 << 13;

  unsigned size() const { return size_; }
  void admit(TimedWarp& warp);
  void dismiss(const TimedWarp& warp);

  void beginWindow(Cycle start, Cycle end) {
    starved_ = 0;
    picked_ = kNotPicked;
    if (end - epoch_ >= kDistant - kLongestHold) rebase(start);
  }
  // Calls visit(warp) for each warp that may issue before `end`.
  template <class Visit>
  void forEachDue(Cycle end, Visit visit) const {
    for (uint32_t due = size_ == 0 ? 0 : dueBy(end - 1); due != 0; due &= due - 1)
      visit(*warps_[std::countr_zero(due)]);
  }
  // For this window, puts first the warps that have been ready since before `since`. Without this,
  // warps that spin could keep the one that they wait for from ever issuing.
  void prioritiseStarved(Cycle since);

  // Lets the warp issue from its `readyAt`.
  void schedule(const TimedWarp& warp) {
    set(warp.position, relative(issueTimeOf(warp)), warp.next->unitBits);
  }
  void unschedule(const TimedWarp& warp) { set(warp.position, kUnscheduled, 0); }

  // Marks the unit as busy until then, and delays each warp whose next micro-op needs it.
  void occupy(unsigned unit, Cycle until) { occupy(unit, static_cast<int16_t>(1U << unit), until); }

  // Returns the cycle of its next issue, from `from` on. With no work, that is past the window.
  Cycle nextIssue(Cycle from) {
    int16_t earliest = kUnscheduled;
    forEachBatch([&](Batch& batch, unsigned /*first*/) {
      earliest = std::min(earliest, batch.issueAt.least());
    });
    return std::max(epoch_ + earliest, from);
  }

  // Returns the cycle of its next issue if the unit were never to come free.
  Cycle nextIssueWithout(unsigned unit) {
    int16_t earliest = kUnscheduled;
    forEachBatch([&](Batch batch, unsigned /*first*/) {
      batch.issueAt.raise(batch.units, static_cast<int16_t>(1U << unit), kUnscheduled);
      earliest = std::min(earliest, batch.issueAt.least());
    });
    return epoch_ + earliest;
  }

  // Returns the position of the warp that would issue at `now`, which must be `nextIssue`.
  unsigned pick(Cycle now) const {
    if (picked_ != kNotPicked) return picked_;
    uint32_t candidates = dueBy(now);
    if ((candidates & starved_) != 0) [[unlikely]]
      candidates &= starved_;
    if (scheduler) [[unlikely]]
      return askScheduler(candidates, now);
    return pickGreedily(candidates);
  }
  TimedWarp& warpAt(unsigned position) const { return *warps_[position]; }
  // Returns the picked warp, which now issues. The caller must then schedule or unschedule it.
  TimedWarp& take(unsigned position) {
    last_ = 1U << position;
    picked_ = kNotPicked;
    return *warps_[position];
  }
  // Occupies the units of a micro-op that issues at `now`.
  void occupy(const IssueInfo& info, Cycle now) {
    occupy(info.heldUnit, info.heldBit, now + info.heldCycles);
    if (info.holdsBoth) occupy(info.units[1], now + info.busy[1]);
  }

  // Says whether it may run ahead of the other sub-cores, through a Sprint.
  bool maySprint() const { return size_ <= kBatchSize && starved_ == 0 && !scheduler; }
  template <bool kHasAvx2>
  class Sprint;

  // Returns the first cycle in which the warp is ready and its units are free.
  Cycle issueTimeOf(const TimedWarp& warp) const {
    return std::max(warp.readyAt,
                    std::max(freeAt_[warp.next->units[0]], freeAt_[warp.next->units[1]]));
  }

  HostedPolicy<WarpScheduler> scheduler;  // This is empty for `greedy_then_youngest`.
  // These tell the SM whether other sub-cores can give this one work.
  unsigned blockedWarps = 0;
  bool hasPollers = false;  // A warp has slept at an mbarrier since it last had no warps.

 private:
  static constexpr unsigned kBatchSize = WarpVector::kSize;
  static constexpr unsigned kNotPicked = kMaxWarpsPerSubCore;
  static constexpr int16_t kUnscheduled = 0x7fff;
  static constexpr int16_t kDistant = 0x7ffe;  // A time too far ahead to count is cut to this.

  struct Batch {
    WarpVector issueAt = WarpVector::all(kUnscheduled);
    WarpVector units{};  // A bit is set for each unit that a warp's next micro-op needs.
  };

  // A batch is one host vector of warps. The sub-cores of real GPUs need only the first.
  template <class Visit>
  void forEachBatch(Visit visit) {
    visit(batches_[0], 0);
    if (size_ > kBatchSize) [[unlikely]]
      visit(batches_[1], kBatchSize);
  }

  int16_t relative(Cycle time) const {
    const auto ahead = static_cast<int64_t>(time - epoch_);
    // `ahead >> 63` is all ones if the time is before the epoch, so the mask turns that into 0.
    return static_cast<int16_t>(std::min<int64_t>(ahead & ~(ahead >> 63), kDistant));
  }

  void occupy(unsigned unit, int16_t bit, Cycle until) {
    freeAt_[unit] = std::max(freeAt_[unit], until);
    const int16_t time = relative(until);
    forEachBatch(
        [&](Batch& batch, unsigned /*first*/) { batch.issueAt.raise(batch.units, bit, time); });
  }

  // The built-in scheduler keeps to the warp that issued last, or else takes the youngest. The mask
  // spares the host a branch.
  unsigned pickGreedily(uint32_t candidates) const {
    return 31 ^ __builtin_clz(candidates & (last_ | (0U - ((candidates & last_) == 0))));
  }

  void set(unsigned position, int16_t time, uint16_t units) {
    const WarpVector mask = WarpVector::only(position % kBatchSize);
    picked_ = kNotPicked;
    Batch& batch = batches_[position / kBatchSize];
    batch.issueAt.set(mask, time);
    batch.units.set(mask, static_cast<int16_t>(units));
  }

  // Returns a bit for each warp that can issue by `now`.
  uint32_t dueBy(Cycle now) const {
    const auto time = static_cast<int16_t>(now - epoch_);
    const uint32_t due = batches_[0].issueAt.atMost(time);
    if (size_ <= kBatchSize) [[likely]]
      return due;
    return due | batches_[1].issueAt.atMost(time) << kBatchSize;
  }

  bool isScheduled(unsigned position) const {
    return batches_[position / kBatchSize].issueAt[position % kBatchSize] != kUnscheduled;
  }
  // Counts all times from a new epoch.
  void rebase(Cycle epoch);
  // Returns the position of the warp that `scheduler` picks. Throws InputError for its mistakes.
  unsigned askScheduler(uint32_t candidates, Cycle now) const;

  std::array<Batch, kMaxWarpsPerSubCore / kBatchSize> batches_;
  Cycle epoch_ = 0;
  uint32_t last_ = 0;  // This is the bit of the warp that issued last.
  uint32_t starved_ = 0;
  unsigned size_ = 0;
  // A sprint has stopped at this warp, and nothing has changed since.
  unsigned picked_ = kNotPicked;
  std::array<Cycle, kIgnoredUnit + 1> freeAt_{};
  std::array<TimedWarp*, kMaxWarpsPerSubCore> warps_{};  // The oldest comes first.
};

// Does the work of `pick`, `occupy`, `schedule` and `nextIssue` for a series of issues. It only
// tunes the host, in whose registers the sub-core's vectors stay meanwhile.
template <bool kHasAvx2>
class SubCore::Sprint {
 public:
  explicit Sprint(SubCore& subCore)
      : subCore_(subCore),
        issueAt_(subCore.batches_[0].issueAt),
        units_(subCore.batches_[0].units),
        epoch_(subCore.epoch_) {}
  Sprint(const Sprint&) = delete;
  Sprint& operator=(const Sprint&) = delete;
  ~Sprint() { subCore_.batches_[0] = {issueAt_, units_}; }

  unsigned pick(Cycle now) const {
    return subCore_.pickGreedily(issueAt_.atMost(static_cast<int16_t>(now - epoch_)));
  }
  // Ends the sprint at the picked warp, which `SubCore::pick` then need not find again.
  void stopAt(unsigned position) { subCore_.picked_ = position; }
  // Returns the cycle of the next issue from `from` on.
  Cycle nextIssue(Cycle from) const { return std::max(earliest(), from); }
  void occupy(const IssueInfo& info, Cycle now) {
    hold(info.heldUnit, info.heldBit, now + info.heldCycles);
    if (info.holdsBoth)
      hold(info.units[1], static_cast<int16_t>(1U << info.units[1]), now + info.busy[1]);
  }
  // Schedules the warp that has just issued. Returns the cycle of the next issue from `from` on,
  // and sets `position` to the pick for that cycle.
  Cycle schedule(const TimedWarp& warp, unsigned& position, Cycle from) {
    const WarpVector own = WarpVector::only(position);
    // The others are searched first, which the host can do while it works out this warp's time.
    issueAt_.set(own, kUnscheduled);
    const Cycle others = earliest();
    const Cycle at = subCore_.issueTimeOf(warp);
    issueAt_.set(own, static_cast<int16_t>(std::min<Cycle>(at - epoch_, kDistant)));
    units_.set(own, static_cast<int16_t>(warp.next->unitBits));
    // The host can guess this branch, and then need not wait for the vectors.
    if (at <= std::max(others, from)) return std::max(at, from);
    const Cycle next = std::max(others, from);
    position = 31 ^ __builtin_clz(issueAt_.atMost(static_cast<int16_t>(next - epoch_)) | 1);
    return next;
  }

 private:
  Cycle earliest() const {
    return epoch_ + (kHasAvx2 ? issueAt_.leastQuickly() : issueAt_.least());
  }
  void hold(unsigned unit, int16_t bit, Cycle until) {
    subCore_.freeAt_[unit] = until;
    issueAt_.raise(units_, bit, static_cast<int16_t>(until - epoch_));
  }

  SubCore& subCore_;
  WarpVector issueAt_;
  WarpVector units_;
  Cycle epoch_;
};

}  // namespace heddle::sim
