#pragma once

#include <map>
#include <span>

#include "sim/model/launch.h"

namespace heddle::sim {

// What a whole run did in equal intervals of simulated time, which double to stay few.
class ActivityTimeline {
 public:
  static constexpr size_t kMaxIntervals = 2000;

  // Spreads each step between a launch's samples evenly over its time. The last has its totals.
  void add(Picoseconds start, Picoseconds duration, std::span<const ActivitySample> samples);

  Picoseconds interval() const { return interval_; }
  // By number, without those in which no launch ran.
  const std::map<uint64_t, Activities>& intervals() const { return intervals_; }

 private:
  void spread(Picoseconds from, Picoseconds to, const Activities& amounts);
  void coarsen();

  Picoseconds interval_ = 200'000;  // a window, or a little more
  std::map<uint64_t, Activities> intervals_;
};

}  // namespace heddle::sim
