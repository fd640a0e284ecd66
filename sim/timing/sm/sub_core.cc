#include "sim/timing/sm/sub_core.h"

#include <fmt/core.h>

#include <cstring>

#include "isa/error.h"
#include "sim/execute/warps/block.h"

namespace heddle::sim {
namespace {

const std::string& schedulerOf(const TimedWarp& warp) {
  return warp.warp->block->grid->config().sm.scheduler;
}

}  // namespace

unsigned SubCoreView::warps() const { return subCore_.size_; }

uint64_t SubCoreView::blockOf(unsigned warp) const {
  const Block& block = *subCore_.warpForScheduler(warp).warp->block;
  const Dim3& grid = block.grid->launch().grid;
  return (uint64_t{block.index.z} * grid.y + block.index.y) * grid.x + block.index.x;
}

uint64_t SubCoreView::readySince(unsigned warp) const {
  return subCore_.warpForScheduler(warp).readyAt;
}

bool SubCoreView::nextAccessesMemory(unsigned warp) const {
  return subCore_.warpForScheduler(warp).next->usesLoadStoreUnit();
}

uint64_t& SubCoreView::state() const { return subCore_.schedulerState_; }

void SubCore::refuseWarp(unsigned position, uint32_t candidates) const {
  throw InputError(
      fmt::format("the policy '{}' chose warp {}, which is not among the candidates {:#b}",
                  schedulerOf(*warps_[0]), position, candidates));
}

const TimedWarp& SubCore::warpForScheduler(unsigned position) const {
  if (position >= size_) refuseChoice(schedulerOf(*warps_[0]), "warp", position, size_);
  return *warps_[position];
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
