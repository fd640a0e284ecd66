#include "tools/report/saved_run.h"

#include "sim/results/json/statistics_file.h"

namespace heddle::sim::report {

SavedRun readSavedRun(const std::string& path) {
  std::vector<TimedLaunch> launches;
  const auto keepIfTimed = [&](const results::LaunchEntry& launch, size_t kernelId) {
    if (!launch.timed) return;
    launches.push_back({kernelId, launch.number, launch.start.nanoseconds(),
                        launch.time.nanoseconds(), launch.overhead.nanoseconds()});
  };
  SavedRun run{readStatistics(path, results::Grouping::ByNameAndProfile, keepIfTimed)};
  // The kernels have been sorted by time since those ids were given out.
  std::vector<size_t> indexOfId(run.kernels.size());
  for (size_t i = 0; i < run.kernels.size(); ++i) indexOfId[run.kernels[i].id] = i;
  for (TimedLaunch& launch : launches) launch.kernel = indexOfId[launch.kernel];
  run.timedLaunches = std::move(launches);
  return run;
}

}  // namespace heddle::sim::report
