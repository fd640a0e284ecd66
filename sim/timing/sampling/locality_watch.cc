#include "sim/timing/sampling/locality_watch.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "sim/timing/sampling/gap.h"

namespace heddle::sim {
namespace {

constexpr double kMostChange = 0.12;
// Traffic is negligible below this fraction of what the GPU can carry.
constexpr double kNegligibleFraction = 0.02;
// Blocks that run in step miss in bursts, so readings vary more.
constexpr double kNegligibleFractionInStep = 0.1;

}  // namespace

bool LocalityWatch::areAlike(const Locality& a, const Locality& b) const {
  const auto differs = [&](double Locality::* figure) {
    return std::abs(a.*figure - b.*figure) >
           kMostChange * std::max(a.*figure, b.*figure) + negligible_.*figure;
  };
  return std::ranges::none_of(
      std::array{&Locality::sectors, &Locality::sharedPasses, &Locality::linesAllocated,
                 &Locality::l2Sectors, &Locality::atomicPasses},
      differs);
}

void LocalityWatch::beginGap(const GpuConfig& config, const Locality& stretch, double ipc,
                             double warps, bool isInStep) {
  // In a cycle, each SM makes one pass and gets about one sector from the L2. Atomics may all go to
  // one slice, which makes one pass.
  const double fraction = (isInStep ? kNegligibleFractionInStep : kNegligibleFraction) / ipc;
  const double ofSms = fraction * config.sm.count;
  // Few warps cannot use all of DRAM's bandwidth, and are held up by the latency of each miss.
  const double missesPerCycle =
      std::min(peakDramLinesPerCycle(config),
               warps / static_cast<double>(std::max<Cycle>(meanDramCycles(config), 1)));
  negligible_ = {ofSms, ofSms, fraction * missesPerCycle, ofSms, fraction};
  if (!areAlike(stretch, stretch_) || !ipcsAgree(ipc, ipc_)) normal_.clear();
  if (unexpected_) normal_.push_back(*std::exchange(unexpected_, std::nullopt));
  stretch_ = stretch;
  ipc_ = ipc;
}

bool LocalityWatch::hasChanged(const Locality& reading) {
  const auto isAlike = [&](const Locality& other) { return areAlike(reading, other); };
  if (!isAlike(stretch_) && std::ranges::none_of(normal_, isAlike)) {
    unexpected_ = reading;
    return true;
  }
  // The gap's first reading stands in for what the stretch cannot show.
  if (std::isnan(stretch_.l2Sectors)) {
    stretch_.l2Sectors = reading.l2Sectors;
    stretch_.atomicPasses = reading.atomicPasses;
  }
  if (std::isnan(stretch_.sectors)) {
    stretch_.sectors = reading.sectors;
    stretch_.sharedPasses = reading.sharedPasses;
  }
  return false;
}

}  // namespace heddle::sim
