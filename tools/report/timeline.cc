#include "tools/report/timeline.h"

#include <algorithm>

namespace heddle::sim::report {
namespace {

constexpr size_t kMostBarsInALane = 500;

}  // namespace

std::vector<std::vector<Bar>> timelineOf(const SavedRun& run) {
  std::vector<std::vector<TimedLaunch>> lanes;
  for (const TimedLaunch& launch : run.timedLaunches) {
    const size_t lane = std::min(launch.kernel, kTimelineLanes - 1);
    lanes.resize(std::max(lanes.size(), lane + 1));
    lanes[lane].push_back(launch);
  }
  std::vector<std::vector<Bar>> timeline;
  for (std::vector<TimedLaunch>& lane : lanes) {
    std::ranges::stable_sort(lane, {}, &TimedLaunch::startNs);
    const double leastStep = lane.size() <= kMostBarsInALane
                                 ? -1
                                 : (lane.back().startNs - lane.front().startNs) / kMostBarsInALane;
    std::vector<Bar>& bars = timeline.emplace_back();
    for (const TimedLaunch& launch : lane) {
      if (bars.empty() || launch.startNs - bars.back().first.startNs > leastStep) {
        bars.push_back({.first = launch});
      }
      Bar& bar = bars.back();
      ++bar.launches;
      bar.endNs = std::max(bar.endNs, launch.startNs + launch.timeNs);
      bar.busyNs += launch.timeNs;
    }
  }
  return timeline;
}

}  // namespace heddle::sim::report
