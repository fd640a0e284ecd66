#include "sim/timing/sampling/steady_stretch.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace heddle::sim {
namespace {

constexpr Cycle kCyclesBetweenPoints = 128;
constexpr Cycle kLeastCycles = 6000;
// The slope's error falls with the square of the trips that the warps make round their loop.
constexpr uint64_t kLeastTrips = 8;
constexpr double kMostSlopeChange = 0.04;
// A stretch that is not steady goes on, since its halves may come to agree, but only so long.
constexpr uint64_t kMostGrowth = 2;
// Past this, the blocks have begun something else, and it is better to start again.
constexpr double kAbruptChange = 0.3;
constexpr double kMostTripsOffLine = 1.25;

}  // namespace

SteadyStretch::SteadyStretch(const SampledLaunch& launch, Cycle usualCycles)
    : launch_(launch),
      usualCycles_(usualCycles),
      start_(launch.gpu.timedNow()),
      before_(launch.instructions()) {}

SteadyStretch::Verdict SteadyStretch::observe(uint64_t warps) {
  const Cycle cycles = launch_.gpu.timedNow() - start_;
  if (cycles < nextPoint_) return Verdict::Unfinished;
  nextPoint_ = cycles + std::max(kCyclesBetweenPoints, cycles / 256);
  std::vector<uint64_t> instructions = launch_.instructions();
  std::ranges::transform(instructions, before_, instructions.begin(), std::minus());
  const uint64_t total = std::accumulate(instructions.begin(), instructions.end(), uint64_t{0});
  points_.push_back({static_cast<double>(cycles), static_cast<double>(total)});
  if (total == 0) return Verdict::Unfinished;

  // The main loop has the basic block with the most instructions.
  const size_t hottest = std::ranges::max_element(instructions) - instructions.begin();
  const uint64_t trips =
      instructions[hottest] / launch_.grid().program().ptxBlocks[hottest].instructionCount / warps;
  const bool isLongEnough = cycles >= kLeastCycles && trips >= kLeastTrips;
  if (!isLongEnough && (usualCycles_ == 0 || cycles < usualCycles_ / 2)) return Verdict::Unfinished;

  const auto middle =
      std::ranges::lower_bound(points_, points_.back().cycles / 2, {}, &Point::cycles);
  const double first = slopeOf({points_.begin(), middle});
  const double second = slopeOf({middle, points_.end()});
  const double change = std::abs(first - second) / std::max(first, second);
  if (change > kAbruptChange) return Verdict::Unsteady;
  if (!isLongEnough) return Verdict::Unfinished;
  if (!isStraight()) return Verdict::Unsteady;
  if (change < kMostSlopeChange) return Verdict::Steady;
  return cycles < kMostGrowth * kLeastCycles || trips < kMostGrowth * kLeastTrips
             ? Verdict::Unfinished
             : Verdict::Unsteady;
}

// A pause in the middle would leave the two halves alike.
bool SteadyStretch::isStraight() const {
  const double slope = slopeOf(points_);
  const auto aboveLine = [&](const Point& point) {
    return point.instructions - slope * point.cycles;
  };
  const auto [lowest, highest] = std::ranges::minmax(points_, {}, aboveLine);
  return aboveLine(highest) - aboveLine(lowest) <
         kMostTripsOffLine / kLeastTrips * points_.back().instructions;
}

double SteadyStretch::slowdown() const {
  return points_.back().instructions / points_.back().cycles / slopeOf(points_);
}

// This is the method of least squares.
double SteadyStretch::slopeOf(std::span<const Point> points) {
  double middle = 0;
  for (const Point& point : points) middle += point.cycles / static_cast<double>(points.size());
  double rise = 0;
  double run = 0;
  for (const Point& point : points) {
    rise += (point.cycles - middle) * point.instructions;
    run += (point.cycles - middle) * (point.cycles - middle);
  }
  return rise / run;
}

}  // namespace heddle::sim
