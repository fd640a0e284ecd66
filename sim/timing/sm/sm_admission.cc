// An SM takes in new blocks here, and gives each warp to the sub-core that has the fewest.

#include "sim/timing/sm/sm.h"

namespace heddle::sim {

void Sm::admit(Placement& placement, unsigned rank) {
  // Both have room for as many as the SM can hold, so pointers into them stay valid.
  warps_.reserve(config_.sm.maxThreads / kWarpSize);
  blocks_.reserve(std::min(config_.sm.maxBlocks, config_.sm.maxThreads / kWarpSize));
  if (spareBlocks_.empty()) spareBlocks_.push_back(&blocks_.emplace_back(&arena_));
  placement.cluster.blocks[rank] = spareBlocks_.back();
  spareBlocks_.pop_back();
  arrivals_.emplace_back(&placement, rank);
}

void Sm::startArrivals(Cycle windowStart) {
  now = windowStart;
  for (const auto& [placement, rank] : arrivals_) {
    RunningLaunch& launch = *placement->launch;
    WorkerStats& stats = launch.workerStats[place_.thread];
    Block& block = *placement->cluster.blocks[rank];
    block.start(placement->cluster, rank, *this, stats.ptxBlocks.data());
    block.smIndex = place_.index;
    isWatched_ = isObserved_ || stats.isProfiled();
    hasClusters_ |= launch.grid->blocksPerCluster > 1;
    InstructionCache::Kernel& code =
        code_.enter(launch.plan, launch.grid->result.id, warpCount_ == 0);
    for (Warp& warp : block.warps) {
      if (freeWarpSlots_.empty()) {
        freeWarpSlots_.push_back(warps_.size());
        warps_.emplace_back();
      }
      warp.slot = freeWarpSlots_.back();
      freeWarpSlots_.pop_back();
      TimedWarp& timed = warps_[warp.slot];
      timed.warp = &warp;
      timed.plan = launch.plan->uops.data();
      timed.code = &code;
      timed.isResident = code.isResident.data();
      timed.stats = &stats;
      timed.workerStats = launch.workerStats.data();
      timed.placement = placement;
      timed.registers = {
          reinterpret_cast<const std::byte*>(warp.predicates),
          reinterpret_cast<const std::byte*>(warp.banks[0] + launch.grid->program().rowCount)};
      timed.startedAt = timed.stalledSince = timed.readyAt = placement->start;
      const std::span subCores(subCores_.data(), config_.sm.subCores);
      timed.subCore = std::ranges::min_element(subCores, {}, &SubCore::size) - subCores.begin();
      subCores_[timed.subCore].admit(timed);
      ++warpCount_;
      startWarp(timed);
    }
  }
  arrivals_.clear();
}

}  // namespace heddle::sim
