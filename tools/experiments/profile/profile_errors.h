// How far a run's launches are from those that Nsight Compute measured.
#pragma once

#include <string>
#include <vector>

#include "tools/experiments/profile/launch_pairs.h"

namespace heddle::experiments {

struct ComparedLaunch {
  uint64_t id = 0;      // is the profile's
  uint64_t number = 0;  // is the run's
  std::string kernel;
  MetricValues measured;
  MetricValues simulated;

  // Is 0.1 if the simulated value is a tenth too high, and nothing unless one above 0 was measured.
  std::optional<double> error(NcuMetric metric) const;
};

struct ErrorSummary {
  NcuMetric metric;
  size_t launches = 0;
  // These three ignore the errors' signs.
  double mean = 0;
  double median = 0;
  double worst = 0;
  double ofSum = 0;
};

// The launches of one kernel that one side has and that were not compared, for the same reason.
struct UnmatchedLaunches {
  std::string kernel;
  std::string reason;
  size_t count = 0;
};

struct ProfileErrors {
  std::string gpuName;
  size_t profiledLaunches = 0;
  NcuMetric headline = NcuMetric::Duration;  // is the cycles if the profile has no times
  std::vector<ComparedLaunch> launches;
  std::vector<ErrorSummary> summaries;
  std::vector<UnmatchedLaunches> unmatched;
  std::vector<std::string> notes;
};

ProfileErrors compareWithProfile(const SimulatedRun& run,
                                 const std::vector<ProfiledLaunch>& profile);

}  // namespace heddle::experiments
