#pragma once

#include <array>
#include <bit>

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
  static constexpr size_t kHotBytes = 192;

  const IssueInfo* next = nullptr;  // It issues this micro-op next.
  const IssueInfo* plan = nullptr;
  WorkerStats* stats = nullptr;
  Warp* warp = nullptr;
  Cycle stalledSince = 0;  // This is the cycle after its last issue.
  Cycle readyAt = 0;       // It can issue from then, if its units are free.
  uint8_t subCore = 0;
  uint8_t position = 0;                           // This is its place in its sub-core, by age.
  WarpState stallReason = WarpState::Dependency;  // This is why it is not ready sooner.
  bool retires = false;                 // It has exited, and leaves once its wait is over.
  uint32_t joinPc = 0;                  // This copy of Warp::joinPc spares the host a cache miss.
  const uint8_t* isResident = nullptr;  // This is that of `code`.

  // A fence occupies the SM for so long, once the warp's stores are done. Without one, this is 0.
  alignas(64) Cycle fenceCycles = 0;
  Cycle startedAt = 0;
  uint32_t fenceLatency = 0;  // The fence ends so long after it has started.
  uint32_t rowBytes = 0;      // This is the size of its registers on the host.
  InstructionCache::Kernel* code = nullptr;
  Placement* placement = nullptr;
  WorkerStats* workerStats = nullptr;  // Its launch has one of these for each host thread.
  Scoreboard scoreboard;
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

  // Lets the warp issue from its `readyAt`.
  void schedule(const TimedWarp& warp) {
    set(warp.position, relative(issueTimeOf(warp)), warp.next->unitBits);
  }
  void unschedule(const TimedWarp& warp) { set(warp.position, kUnscheduled, 0); }

  // Marks the unit as busy until then, and delays each warp whose next micro-op needs it.
  void occupy(unsigned unit, Cycle until) {
    freeAt_[unit] = std::max(freeAt_[unit], until);
    const auto bit = static_cast<int16_t>(1U << unit);
    const int16_t time = relative(until);
    forEachBatch(
        [&](Batch& batch, unsigned /*first*/) { batch.issueAt.raise(batch.units, bit, time); });
  }

  // Returns the cycle of its next issue, from `from` on. With no work, that is past the window.
  Cycle nextIssue(Cycle from) {
    int16_t earliest = kUnscheduled;
    forEachBatch([&](Batch& batch, unsigned /*first*/) {
      earliest = std::min(earliest, batch.issueAt.least());
    });
    return std::max(epoch_ + earliest, from);
  }

  // Picks the warp to issue at `nextIssue`. The caller must then schedule or unschedule it.
  TimedWarp& select(Cycle now) {
    uint32_t candidates = dueBy(now);
    if ((candidates & starved_) != 0) [[unlikely]]
      candidates &= starved_;
    // The built-in scheduler keeps to the warp that issued last, or else takes the youngest.
    const unsigned position =
        scheduler ? askScheduler(candidates, now)
                  : std::bit_width((candidates & last_) != 0 ? last_ : candidates) - 1;
    last_ = 1U << position;
    return *warps_[position];
  }
  // Returns the first cycle in which the warp is ready and its units are free.
  Cycle issueTimeOf(const TimedWarp& warp) const {
    return std::max(warp.readyAt,
                    std::max(freeAt_[warp.next->units[0]], freeAt_[warp.next->units[1]]));
  }

  HostedPolicy<WarpScheduler> scheduler;  // This is empty for `greedy_then_youngest`.

 private:
  static constexpr unsigned kBatchSize = WarpVector::kSize;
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

  void set(unsigned position, int16_t time, uint16_t units) {
    const WarpVector mask = WarpVector::only(position % kBatchSize);
    Batch& batch = batches_[position / kBatchSize];
    batch.issueAt.set(mask, time);
    batch.units.set(mask, static_cast<int16_t>(units));
  }

  // Returns a bit for each warp that can issue by `now`.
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
  // Counts all times from a new epoch.
  void rebase(Cycle epoch);
  // Returns the position of the warp that `scheduler` picks. Throws InputError for its mistakes.
  unsigned askScheduler(uint32_t candidates, Cycle now) const;

  std::array<Batch, kMaxWarpsPerSubCore / kBatchSize> batches_;
  Cycle epoch_ = 0;
  uint32_t last_ = 0;  // This is the bit of the warp that issued last.
  uint32_t starved_ = 0;
  unsigned size_ = 0;
  std::array<Cycle, kNoUnit + 1> freeAt_{};
  std::array<TimedWarp*, kMaxWarpsPerSubCore> warps_{};  // The oldest comes first.
};

}  // namespace heddle::sim
