#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sim/execute/warps/processor.h"
#include "sim/timing/sm/sub_core.h"

namespace heddle::sim {

// Tells the profile and the observers what an SM does. It stands for no hardware, and a plain run
// never calls it.
class SmWatcher {
 public:
  explicit SmWatcher(const DeviceResources& device);

  void started(const TimedWarp& warp) const;
  // `states` are the warp's cycles since it last issued.
  void issued(const TimedWarp& warp, const WarpStateCycles& states, Cycle now);
  // Reports the accesses and the counters of the micro-op that was just issued.
  void accessed(const TimedWarp& warp, const Counters& counters, Processor& sm);
  void ended(const TimedWarp& warp, Cycle end) const;

 private:
  const GpuConfig& config_;
  std::span<Observer* const> observers_;
  std::vector<Observer*> ofInstructions_;
  std::optional<Issue> issue_;
  std::vector<LineRequest> lines_;
};

}  // namespace heddle::sim
