#include "sim/timing/sampling/wave_skipper.h"

#include <algorithm>
#include <cmath>

namespace heddle::sim {
namespace {

// A wave this long needs no other to warm up, and is typical enough by itself.
constexpr Cycle kLongWaveCycles = 20'000;
constexpr uint64_t kSteadyWaves = 2;
constexpr Cycle kLeastSteadyCycles = 5'000;
constexpr double kLeastWriteBatches = 3;
// The mix of instructions is judged this often in a gap, and its locality more often.
constexpr uint64_t kParts = 16;
constexpr uint64_t kRoundsInPart = 4;
constexpr uint64_t kProbesInRound = 8;  // A probe is this many times shorter than a round.

}  // namespace

WaveSkipper::WaveSkipper(SampledLaunch& launch, std::optional<uint64_t> uopLimit)
    : launch_(launch),
      uopLimit_(uopLimit),
      wave_(launch.grid().clustersPerWave()),
      nextSnapshot_(wave_) {}

void WaveSkipper::restart() {
  warmUp_ = from_ = std::nullopt;
  nextSnapshot_ = std::max(launch_.running.clustersStarted, wave_);
}

// Only whole waves are skipped, so the last timed wave is as full as the launch's real last one.
uint64_t WaveSkipper::skippableClusters() const {
  const uint64_t left = launch_.grid().clusterCount() - launch_.running.clustersStarted;
  return left - std::min(left, (left + skipped_) % wave_);
}

// Returns the fewest remaining clusters for which it is worth ending the gap to time again.
uint64_t WaveSkipper::worthSampling() const {
  return gap_->isOver() ? std::max(wave_, skipped_ / kParts) : wave_;
}

// DRAM writes cost nothing until they have filled their queues, and then come in batches.
bool WaveSkipper::awaitsWrites(const Snapshot& now) {
  const GpuConfig& config = launch_.grid().config();
  if (hasQueuedWrites_) {
    const double batches = writeBatchesBetween(config, *from_, now);
    return batches > 0 && batches < kLeastWriteBatches;
  }
  if (!writesOften(config, *warmUp_, now)) return false;
  hasQueuedWrites_ = writeBatchesBetween(config, *warmUp_, now) >= 1;
  from_ = now;
  return true;
}

void WaveSkipper::observe() {
  const uint64_t started = launch_.running.clustersStarted;
  if (started < nextSnapshot_ || skippableClusters() == 0) return;
  // Snapshots are whole waves apart, since blocks may go through their phases in step.
  nextSnapshot_ += wave_ * (1 + (started - nextSnapshot_) / wave_);
  const Snapshot now = launch_.snapshot();
  if (!warmUp_) {
    warmUp_ = now;
    return;
  }
  if (!from_) from_ = now.cycles - warmUp_->cycles >= kLongWaveCycles ? warmUp_ : now;

  if (awaitsWrites(now)) return;

  const Cycle cycles = now.cycles - from_->cycles;
  const uint64_t clusters = started - from_->clustersStarted;
  const bool isLongEnough =
      (clusters > kSteadyWaves * wave_ - wave_ / 2 && cycles >= kLeastSteadyCycles) ||
      (clusters > wave_ / 2 && cycles >= kLongWaveCycles);
  if (!isLongEnough || instructionsBetween(*from_, now) == 0) return;
  clustersPerCycle_ =
      static_cast<double>(clusters) / static_cast<double>(cyclesOfWork(*from_, now));
  const double wanted = static_cast<double>(skippableClusters()) / clustersPerCycle_;
  gap_.emplace(launch_, *from_, now, std::ceil(wanted));
  launch_.running.pausesDispatch = true;
}

uint64_t WaveSkipper::clustersIn(Cycle cycles) const {
  return static_cast<uint64_t>(static_cast<double>(cycles) * clustersPerCycle_) + 1;
}

// A part is at least a wave, because fewer clusters may all lie at an edge of the grid.
uint64_t WaveSkipper::clustersInPart() const {
  return std::max(clustersIn(gap_->plannedCycles() / kParts), wave_);
}

void WaveSkipper::beginRound(std::string& printed) {
  const bool isProbe = gap_->listens() && !gap_->warms();
  uint64_t count = std::min(clustersInPart() / kRoundsInPart / (isProbe ? kProbesInRound : 1) + 1,
                            clustersIn(gap_->roundLimit()));
  const uint64_t skippable = skippableClusters();
  if (count >= skippable || gap_->isOver()) count = skippable;
  const uint64_t first =
      std::exchange(launch_.running.clustersStarted, launch_.running.clustersStarted + count);
  skipped_ += count;
  round_.emplace(launch_.grid(),
                 FunctionalRunner::Options{.firstCluster = first,
                                           .endCluster = first + count,
                                           .firstCycle = launch_.gpu.timedNow(),
                                           .uopLimit = uopLimit_,
                                           .listener = gap_->listener()},
                 printed);
}

bool WaveSkipper::skip(std::string& printed) {
  if (!round_) beginRound(printed);
  const FunctionalRunner::Outcome outcome = round_->advance();
  if (outcome != FunctionalRunner::Outcome::Finished)
    return outcome == FunctionalRunner::Outcome::Unfinished;

  const uint64_t count = round_->clustersDone();
  round_.reset();
  launch_.running.clustersDone += count;
  gap_->endRound();
  bool hasOtherMix = false;
  unjudged_ += count;
  if (unjudged_ >= clustersInPart()) {
    hasOtherMix = gap_->mixHasChanged();
    unjudged_ = 0;
  }
  if (const uint64_t left = skippableClusters();
      left == 0 || gap_->localityHasChanged() ||
      (left >= worthSampling() && (hasOtherMix || gap_->isOver()))) {
    unjudged_ = 0;
    gap_.reset();
    launch_.running.pausesDispatch = false;
    restart();
  }
  return true;
}

}  // namespace heddle::sim
