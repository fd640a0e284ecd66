#include "sim/timing/sampling/loop_skipper.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace heddle::sim {
namespace {

constexpr Cycle kWarmUpCycles = 2000;
constexpr Cycle kFirstStretchCycles = 4000;
// A few warps need longer to be a fair sample, and cost little to time.
constexpr uint64_t kLeastInstructions = 100'000;
// A launch's first cycles are the least typical, so a gap is at most this many times what is past.
constexpr Cycle kGrowth = 8;
constexpr Cycle kRoundCycles = 8192;
// The order of lines in the L2 decides how its write-backs fall in DRAM rows.
constexpr Cycle kWarmingRoundCycles = 1024;
// Blocks in step all stop in one round, which also takes away any lead of less than this.
constexpr Cycle kSteadyRoundCycles = 4096;
// A smaller change may be the noise of a short stretch.
constexpr double kIrregularIpcChange = 0.2;
// When blocks stop, those that are left speed up, unless others take their places.
constexpr double kMostStopped = 0.125;
constexpr double kMostReplaced = 0.5;
// A steady stretch has eight trips or more, so a block may be one ahead or behind by chance.
constexpr double kMostNoise = 0.125;

template <class Visit>
void forEachLiveWarp(const Cluster& cluster, Visit visit) {
  for (Block* block : cluster.blocks) {
    for (Warp& warp : block->warps) {
      if (warp.state != Warp::State::Exited) visit(warp);
    }
  }
}

double uopsOf(const Cluster& cluster) {
  double uops = 0;
  forEachLiveWarp(cluster, [&](const Warp& warp) { uops += static_cast<double>(warp.executed); });
  return uops;
}

}  // namespace

bool LoopSkipper::suits(const Grid& grid) {
  return std::ranges::none_of(grid.program().uops,
                              [](const Uop& uop) { return uop.is(Intrinsic::ReadClock); });
}

LoopSkipper::LoopSkipper(SampledLaunch& launch)
    : launch_(launch), stretchCycles_(kFirstStretchCycles) {
  restart();
}

void LoopSkipper::restart() {
  from_.reset();
  steady_.reset();
  nextSnapshot_ = launch_.gpu.timedNow() + kWarmUpCycles;
  turnover_ = launch_.running.clustersStarted + launch_.running.clustersDone;
}

void LoopSkipper::observe() {
  if (isIrregular_) return;
  const RunningLaunch& running = launch_.running;
  const uint64_t changes = running.clustersStarted + running.clustersDone - turnover_;
  if (changes > (running.clustersStarted - running.clustersDone) / 2) restart();
  if (steady_) return followSteadyStretch();
  if (launch_.gpu.timedNow() < nextSnapshot_) return;
  nextSnapshot_ = launch_.gpu.timedNow() + stretchCycles_;
  const Snapshot now = launch_.snapshot();
  if (from_) {
    if (instructionsBetween(*from_, now) >= kLeastInstructions) endStretch(now);
    return;
  }
  beginStretch(now);
}

void LoopSkipper::beginStretch(const Snapshot& now) {
  from_ = now;
  steady_.reset();
  stretchWarps_ = 0;
  for (const Placement* placement : launch_.gpu.placementsOf(launch_.running)) {
    forEachLiveWarp(placement->cluster, [&](Warp& warp) {
      ++stretchWarps_;
      warp.executed = 0;
      // What follows this stretch's loop, such as the stores of a tile, comes in all blocks at once
      // and at quite another speed. So no gap may go past it, even if it has been timed before.
      if (launch_.hasFewWaves) warp.loopEnd = 0;
    });
  }
  if (launch_.hasFewWaves && stretchWarps_ != 0) steady_.emplace(launch_, steadyCycles_);
}

void LoopSkipper::followSteadyStretch() {
  const SteadyStretch::Verdict verdict = steady_->observe(stretchWarps_);
  if (verdict == SteadyStretch::Verdict::Unfinished) return;
  const Snapshot now = launch_.snapshot();
  if (verdict == SteadyStretch::Verdict::Unsteady || !areMostWarpsLooping())
    return beginStretch(now);
  steadyCycles_ = now.cycles - from_->cycles;
  beginGap(now);
}

// A short stretch says little of one block, so blocks with equally many neighbours on their SMs get
// their mean rate. In a launch of few waves it matters which end first, and schedulers go by
// age. So there the blocks must also be of the same rank in age.
std::vector<LoopSkipper::Runner> LoopSkipper::measureRates(Cycle cycles) const {
  std::vector<Placement*> placements = launch_.gpu.placementsOf(launch_.running);
  if (launch_.hasFewWaves) {
    std::ranges::sort(placements, {}, [](const Placement* placement) {
      const Dim3& index = placement->cluster.index;
      return std::tuple(index.z, index.y, index.x);
    });
  }
  std::map<const Sm*, unsigned> blocksOnSm;
  std::map<const Placement*, unsigned> olderBlocks;
  for (const Placement* placement : placements) {
    olderBlocks[placement] = launch_.hasFewWaves ? blocksOnSm[placement->sms.front()] : 0;
    for (const Sm* sm : placement->sms) ++blocksOnSm[sm];
  }
  struct Group {
    double uops = 0;
    double clusters = 0;
  };
  std::map<std::pair<unsigned, unsigned>, Group> groups;
  const auto groupOf = [&](const Placement* placement) -> Group& {
    return groups[{blocksOnSm[placement->sms.front()], olderBlocks[placement]}];
  };
  for (const Placement* placement : placements) {
    Group& group = groupOf(placement);
    ++group.clusters;
    group.uops += uopsOf(placement->cluster);
  }
  std::vector<Runner> runners;
  runners.reserve(placements.size());
  for (Placement* placement : placements) {
    const Group& group = groupOf(placement);
    const double mean = group.uops / group.clusters;
    // The slowest block sets the time of a few waves, so one that lags keeps its own rate.
    const double own = uopsOf(placement->cluster);
    const bool lags = launch_.hasFewWaves && own < (1 - kMostNoise) * mean;
    runners.push_back({&placement->cluster, (lags ? own : mean) / static_cast<double>(cycles)});
  }
  return runners;
}

bool LoopSkipper::areMostWarpsLooping() const {
  size_t live = 0;
  size_t looping = 0;
  for (const Placement* placement : launch_.gpu.placementsOf(launch_.running)) {
    forEachLiveWarp(placement->cluster, [&](const Warp& warp) {
      ++live;
      looping += warp.pc < warp.loopEnd ? 1 : 0;
    });
  }
  return looping > live / 2;
}

void LoopSkipper::endStretch(const Snapshot& now) {
  if (!areMostWarpsLooping()) return restart();
  const double ipc = ipcBetween(*from_, now);
  if (const double last = launch_.lastIpc; !ipcsAgree(ipc, last)) {
    launch_.lastIpc = ipc;
    if (last != 0) {
      isIrregular_ = std::abs(ipc - last) > kIrregularIpcChange * last;
      stretchCycles_ *= 2;
      nextSnapshot_ = launch_.gpu.timedNow() + stretchCycles_;
    }
    return beginStretch(now);
  }
  beginGap(now);
}

void LoopSkipper::beginGap(const Snapshot& now) {
  const Cycle past = now.cycles - launch_.running.start - launch_.running.skippedBefore;
  gap_.emplace(launch_, *from_, now, kGrowth * past);
  runners_ = measureRates(gap_->stretchCycles());
  launch_.gpu.deliverAllSignals();
  for (const Runner& runner : runners_) {
    forEachLiveWarp(*runner.cluster, [&](Warp& warp) {
      borrowed_.emplace_back(&warp, static_cast<Sm*>(warp.processor));
    });
  }
}

double LoopSkipper::stoppedFraction() const {
  double all = 0;
  double stopped = 0;
  for (const Runner& runner : runners_) {
    all += runner.uopsPerCycle;
    stopped += runner.hasStopped ? runner.uopsPerCycle : 0;
  }
  return all == 0 ? 1 : stopped / all;
}

void LoopSkipper::skip(std::string& printed) {
  ClusterRunner processor(launch_.grid().device, std::nullopt, gap_->listener(), printed);
  for (const auto& [warp, sm] : borrowed_) warp->processor = &processor;

  const bool areReplaced = launch_.running.clustersStarted < launch_.grid().clusterCount();
  // The others gain somewhere between nothing and all that the stopped ones leave.
  const double slowdown = areReplaced ? 1 : 1 / (1 - stoppedFraction() / 2);
  const bool isShort = gap_->listens();
  const Cycle cycles = steady_         ? std::min(kSteadyRoundCycles, gap_->stretchCycles() / 2)
                       : gap_->warms() ? kWarmingRoundCycles
                       : isShort       ? stretchCycles_ / 2
                                       : std::max(kRoundCycles, 2 * stretchCycles_);
  for (Runner& runner : runners_) {
    runner.uopsDue += runner.uopsPerCycle * static_cast<double>(cycles);
    if (runner.hasStopped || runner.uopsDue < 1) continue;
    const auto uops = static_cast<uint64_t>(runner.uopsDue);
    const uint64_t before = processor.now;
    runner.hasStopped =
        processor.run(*runner.cluster, {.uops = uops,
                                        .warpUops = uops / runner.cluster->liveWarps + 1,
                                        .withinLoops = true}) != ClusterRunner::Outcome::Unfinished;
    runner.uopsDue -= static_cast<double>(processor.now - before);
  }
  gap_->endRound(slowdown * (steady_ ? steady_->slowdown() : 1));
  // Warps go through a loop's phases in step, so a short round says little by itself.
  const bool judgesMix = steady_ ? gap_->unjudgedCycles() >= gap_->stretchCycles() : !isShort;
  const bool hasChanged = judgesMix && gap_->mixHasChanged();
  const bool hasMoved =
      gap_->listenedCycles() >= (steady_ ? gap_->stretchCycles() : stretchCycles_) / 2 &&
      gap_->localityHasChanged();
  if (hasChanged || hasMoved || gap_->isOver() || (processor.now == 0 && !isShort) ||
      stoppedFraction() > (areReplaced ? kMostReplaced : kMostStopped)) {
    // The stretch may have been shorter than one trip of a loop.
    if (hasChanged && gap_->cyclesSoFar() < 2 * cycles) stretchCycles_ *= 2;
    endGap();
  }
}

void LoopSkipper::endGap() {
  for (const auto& [warp, sm] : borrowed_) sm->takeBack(*warp);
  borrowed_.clear();
  gap_.reset();
  restart();
}

}  // namespace heddle::sim
