#pragma once

#include <map>
#include <memory>
#include <tuple>

#include "sim/launch.h"

namespace heddle::sim {

// Stops timing a kernel that keeps being launched in the same shape and taking the same time. It
// times one again at growing intervals, and at once if the instruction count changes.
class LaunchSampler {
 public:
  // Whether this launch can be estimated from earlier ones.
  bool skips(const Launch& launch);
  void learn(const LaunchResult& timed);
  // Fills in the timing of a skipped launch, which has run without it.
  void estimate(LaunchResult& untimed);

 private:
  struct History {
    uint64_t cycles = 0;
    Counters counters;
    WarpStateCycles warpStates;
    uint64_t instructions = 0;  // that go with those figures in an untimed run, if known
    uint32_t skipsLeft = 0;
    uint32_t interval = 0;
  };
  using Shape = std::tuple<uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t>;

  History& historyOf(const Launch& launch);

  std::map<std::weak_ptr<const Program>, std::map<Shape, History>, std::owner_less<>> histories_;
};

}  // namespace heddle::sim
