// Which launch of a run is which launch of a profile.
#pragma once

#include <string>
#include <vector>

#include "tools/experiments/profile/ncu_export.h"

namespace heddle::experiments {

struct SimulatedLaunch {
  uint64_t number = 0;
  size_t kernel = 0;  // is an index in SimulatedRun::kernelNames
  bool timed = false;
  sim::Dim3 grid;
  sim::Dim3 block;
  MetricValues simulated;
};

struct SimulatedRun : sim::results::Statistics {
  std::vector<std::string> kernelNames;   // are those in the PTX
  std::vector<SimulatedLaunch> launches;  // are in the order in which they started
};

// Throws InputError.
SimulatedRun readSimulatedRun(const std::string& path);

struct LaunchPair {
  const ProfiledLaunch* profiled = nullptr;
  const SimulatedLaunch* simulated = nullptr;  // is null if the run has no match
  std::string whyUnmatched;
};

struct LaunchPairs {
  std::vector<LaunchPair> pairs;  // has one for each launch of the profile, in its order
  // Whether the run timed more launches of some kernel and shape than the profile has. The profile
  // does not say which of them it took, so it is taken to have the first ones.
  bool assumesFirstLaunches = false;
};

LaunchPairs pairLaunches(const SimulatedRun& run, const std::vector<ProfiledLaunch>& profile);

}  // namespace heddle::experiments
