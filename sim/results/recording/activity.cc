#include "sim/results/recording/activity.h"

#include <algorithm>
#include <utility>

#include "sim/timing/clock.h"

namespace heddle::sim {

void ActivityTimeline::add(Picoseconds start, Picoseconds duration,
                           std::span<const ActivitySample> samples) {
  const ActivitySample& last = samples.back();
  if (last.cycles == 0) return;
  while (duration / interval_ > kMaxIntervals) coarsen();
  Picoseconds from = start;
  Activities before;
  for (const ActivitySample& sample : samples) {
    Activities step;
    for (size_t i = 0; i < step.values.size(); ++i) {
      // A warp's cycles are counted a little before it ends, so a sample can exceed the next one.
      const uint64_t soFar =
          std::clamp(sample.soFar.values[i], before.values[i], last.soFar.values[i]);
      step.values[i] = soFar - std::exchange(before.values[i], soFar);
    }
    const Picoseconds to =
        start + scaled(duration, std::min(sample.cycles, last.cycles), last.cycles);
    spread(std::exchange(from, to), to, step);
  }
  while (intervals_.size() > kMaxIntervals) coarsen();
}

void ActivityTimeline::spread(Picoseconds from, Picoseconds to, const Activities& amounts) {
  to = std::max(to, from + 1);
  Activities given;
  for (uint64_t number = from / interval_; number * interval_ < to; ++number) {
    const Picoseconds covered = std::min(to, (number + 1) * interval_) - from;
    Activities& sums = intervals_[number];
    for (size_t i = 0; i < sums.values.size(); ++i) {
      const uint64_t due = scaled(amounts.values[i], covered, to - from);
      sums.values[i] += due - std::exchange(given.values[i], due);
    }
  }
}

void ActivityTimeline::coarsen() {
  interval_ *= 2;
  for (const auto& [number, sums] : std::exchange(intervals_, {})) intervals_[number / 2] += sums;
}

}  // namespace heddle::sim
