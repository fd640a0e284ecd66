#include "sim/timing/sm/sub_core.h"

#include <fmt/core.h>

#include <cstring>

#include "isa/error.h"
#include "sim/execute/warps/block.h"

namespace heddle::sim {
namespace {

class SchedulerView final : public SubCoreView {
 public:
  SchedulerView(std::span<TimedWarp* const> warps, Cycle now) : warps_(warps), now_(now) {}

  uint64_t cycle() const override { return now_; }
  unsigned warps() const override { return warps_.size(); }
  unsigned slotOf(unsigned warp) const override { return at(warp).warp->slot; }
  uint64_t blockOf(unsigned warp) const override {
    const Block& block = *at(warp).warp->block;
    const Dim3& grid = block.grid->launch().grid;
    return (uint64_t{block.index.z} * grid.y + block.index.y) * grid.x + block.index.x;
  }
  uint64_t readySince(unsigned warp) const override { return at(warp).readyAt; }
  uint32_t nextInstruction(unsigned warp) const override { return at(warp).next - at(warp).plan; }
  bool nextAccessesMemory(unsigned warp) const override {
    return at(warp).next->usesLoadStoreUnit();
  }

 private:
  const TimedWarp& at(unsigned warp) const {
    if (warp < warps_.size()) return *warps_[warp];
    throw InputError(fmt::format("it asked about warp {} of {}", warp, warps_.size()));
  }

  std::span<TimedWarp* const> warps_;
  Cycle now_;
};

}  // namespace

unsigned SubCore::askScheduler(uint32_t candidates, Cycle now) const {
  const unsigned position = scheduler.ask(&WarpScheduler::choose, candidates, last_,
                                          SchedulerView({warps_.data(), size_}, now));
  if (position < kMaxWarpsPerSubCore && (candidates >> position & 1) != 0) return position;
  scheduler.refuse(
      fmt::format("chose warp {}, which is not among the candidates {:#b}", position, candidates));
}

void SubCore::admit(TimedWarp& warp) {
  warp.position = size_++;
  warps_[warp.position] = &warp;
}

void SubCore::dismiss(const TimedWarp& warp) {
  for (unsigned position = warp.position; position + 1 < size_; ++position) {
    warps_[position] = warps_[position + 1];
    warps_[position]->position = position;
  }
  for (WarpVector Batch::* member : {&Batch::issueAt, &Batch::units}) {
    std::array<int16_t, kMaxWarpsPerSubCore + 1> values{};
    forEachBatch([&](Batch& batch, unsigned first) {
      std::memcpy(&values[first], &(batch.*member), sizeof(WarpVector));
    });
    std::copy(&values[warp.position + 1], &values[size_], &values[warp.position]);
    forEachBatch([&](Batch& batch, unsigned first) {
      std::memcpy(&(batch.*member), &values[first], sizeof(WarpVector));
    });
  }
  set(--size_, kUnscheduled, 0);
  hasPollers &= size_ != 0;
  // The masks close the gap too: older warps keep their bits, and younger ones move down by one.
  const uint32_t older = (1U << warp.position) - 1;
  for (uint32_t* warps : {&last_, &starved_}) *warps = (*warps & older) | (*warps >> 1 & ~older);
}

void SubCore::rebase(Cycle epoch) {
  epoch_ = epoch;
  for (unsigned position = 0; position < size_; ++position) {
    if (isScheduled(position)) schedule(*warps_[position]);
  }
}

void SubCore::prioritiseStarved(Cycle since) {
  for (unsigned position = 0; position < size_; ++position) {
    if (isScheduled(position) && warps_[position]->readyAt < since) starved_ |= 1U << position;
  }
}

}  // namespace heddle::sim
