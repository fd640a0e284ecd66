#pragma once

#include <span>
#include <vector>

#include "sim/timing/sampling/gap.h"

namespace heddle::sim {

// Times a stretch of a launch of few waves. Its blocks go round their loops in step, so the whole
// GPU's instructions come in bursts, and a count between two moments depends on where those fall.
// This follows the count closely instead, and takes the slope of the straight line that fits it
// best. The stretch is steady if its two halves have the same slope.
class SteadyStretch {
 public:
  enum class Verdict : uint8_t { Unfinished, Steady, Unsteady };

  // `usualCycles` is the length of the last steady one, or 0.
  SteadyStretch(const SampledLaunch& launch, Cycle usualCycles);

  // Call after each window. `warps` is how many are running.
  Verdict observe(uint64_t warps);
  // Once it is steady, returns by how much the plain count between its ends overstates its speed.
  double slowdown() const;

 private:
  struct Point {
    double cycles;
    double instructions;
  };
  bool isStraight() const;
  static double slopeOf(std::span<const Point> points);

  const SampledLaunch& launch_;
  Cycle usualCycles_;
  Cycle start_;
  Cycle nextPoint_ = 0;
  std::vector<uint64_t> before_;  // It began with these Snapshot::instructions.
  std::vector<Point> points_;
};

}  // namespace heddle::sim
