#pragma once

#include <map>
#include <span>

#include "sim/model/launch.h"

namespace heddle::sim {

// What a whole run did, in equal intervals of simulated time. Whenever there are too many, their
// length is doubled.
class ActivityTimeline {
 public:
  static constexpr size_t kMaxIntervals = 2000;

  // Adds a launch. What it did between two samples is spread evenly over the time between them. The
  // last sample must hold the launch's totals.
  void add(Picoseconds start, Picoseconds duration, std::span<const ActivitySample> samples);

  Picoseconds interval() const { return interval_; }
  // The key is an interval's number. Those in which no launch ran are absent.
  const std::map<uint64_t, Activities>& intervals() const { return intervals_; }

 private:
  void spread(Picoseconds from, Picoseconds to, const Activities& amounts);
  void coarsen();

  Picoseconds interval_ = 200'000;  // starts at about one window of the timing model
  std::map<uint64_t, Activities> intervals_;
};

}  // namespace heddle::sim
