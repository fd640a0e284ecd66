// Turns the launches into bars. Neighbours share a bar if there are too many for a page.
#pragma once

#include <vector>

#include "tools/report/saved_run.h"

namespace heddle::sim::report {

// The longest kernels have a lane each, and the rest share the last.
inline constexpr size_t kTimelineLanes = 9;

// One launch, or several neighbours in a lane.
struct Bar {
  TimedLaunch first;
  uint64_t launches = 0;
  double endNs = 0;
  double busyNs = 0;  // the launches' own time
};

// Gives the bars of each lane, in order of time.
std::vector<std::vector<Bar>> timelineOf(const SavedRun& run);

}  // namespace heddle::sim::report
