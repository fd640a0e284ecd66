#include "sim/results/model/sums.h"

#include <algorithm>
#include <cmath>

namespace heddle::sim::results {

Ratios ratiosOf(const Counts& timed, const Peaks& peaks) {
  using enum Counter;
  return {.ipc = share(timed[IssuedUops], timed[ActiveSmCycles]),
          .occupancy = share(timed[WarpCycles], timed[ActiveSmCycles] * peaks.warpsPerSm),
          .l1HitRate = share(timed[L1HitSectors], timed.l1Lookups()),
          .l2HitRate = share(timed[L2ReadHitSectors], timed[L2ReadSectors])};
}

double activeShareOf(const Figures& timed, const Peaks& peaks) {
  return share(timed[Counter::ActiveSmCycles], timed.cycles * peaks.smCount);
}

ReachableOccupancy reachableOccupancy(const LaunchShape& shape, const Peaks& peaks) {
  const double blocksForEachSm = std::ceil(share(shape.grid.volume(), peaks.smCount));
  if (blocksForEachSm >= shape.blocksPerSm) return {shape.maxOccupancy, false};
  return {shape.maxOccupancy * blocksForEachSm / shape.blocksPerSm, true};
}

void LaunchSum::add(const LaunchEntry& launch) {
  ++launches.all;
  all += launch;
  if (!launch.timed) return;
  ++launches.timed;
  launches.estimated += launch.estimated ? 1 : 0;
  timed += launch;
}

void LaunchSum::deriveRatios(const Peaks& peaks) {
  all.ratios = timed.ratios = ratiosOf(timed, peaks);
}

size_t KernelSums::add(const LaunchEntry& launch) {
  std::optional<uint64_t> profile;
  if (grouping_ == Grouping::ByNameAndProfile) profile = launch.profile;
  const auto [found, isNew] = ids_.try_emplace({launch.name, profile}, kernels_.size());
  KernelSum& kernel = isNew ? kernels_.emplace_back() : kernels_[found->second];
  if (isNew) {
    kernel.name = launch.name;
    kernel.id = found->second;
    kernel.profile = profile;
  }
  kernel.add(launch);
  if (isNew || launch.time > kernel.longestTime) {
    kernel.longest = launch.shape;
    kernel.longestTime = launch.time;
  }
  if (launch.unitCycles) {
    for (const auto& [unit, cycles] : launch.unitCycles->entries) kernel.unitCycles[unit] += cycles;
    kernel.cyclesWithUnits += launch.cycles;
  }
  return kernel.id;
}

std::vector<KernelSum> KernelSums::finish(const Peaks& peaks) && {
  for (KernelSum& kernel : kernels_) kernel.deriveRatios(peaks);
  std::ranges::stable_sort(kernels_, std::greater(), [](const KernelSum& kernel) {
    return std::pair(kernel.all.time.picoseconds, kernel.all.counters[Counter::WarpInstructions]);
  });
  return std::move(kernels_);
}

}  // namespace heddle::sim::results
