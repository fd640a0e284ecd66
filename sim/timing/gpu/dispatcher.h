#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "sim/timing/sm/sm.h"

namespace heddle::sim {

// Gives blocks to SMs as far as their threads, registers, barriers and shared memory allow, at a
// limited rate. It works between windows.
class Dispatcher {
 public:
  Dispatcher(const GpuConfig& config, std::span<const std::unique_ptr<Sm>> sms);

  // Frees the resources of clusters that ended before `now`.
  void collect(Cycle now);
  // Starts as many of the launch's clusters as can start in the window. True if none is left.
  bool dispatch(RunningLaunch& launch, Cycle start, Cycle end);

  // The launch's clusters that are on SMs.
  std::vector<Placement*> placementsOf(const RunningLaunch& launch) const;

  // An SM's active cycles are counted when the launch leaves it. These are the others so far.
  Cycle uncountedSmCycles(const RunningLaunch& launch, Cycle now) const;

  // Where the warps of a few of the launch's clusters are.
  std::string describe(const RunningLaunch& launch) const;

 private:
  struct ResidentLaunch {
    const RunningLaunch* launch = nullptr;
    uint32_t blocks = 0;
    Cycle since = 0;
    Cycle until = 0;
  };
  // What an SM has given out.
  struct SmUsage {
    uint32_t blocks = 0;
    uint32_t warps = 0;
    uint32_t registers = 0;
    uint32_t barriers = 0;
    Bytes shared = 0;
    Bytes carveout = 0;
    uint64_t lastLaunch = ~uint64_t{0};
    std::vector<ResidentLaunch> launches;
    std::deque<Cycle> freedAt;  // of slots that no block has taken again
  };

  // How many more of the launch's blocks the SM can take.
  uint32_t room(unsigned sm, const RunningLaunch& launch) const;
  bool chooseSms(const RunningLaunch& launch);
  void allocate(unsigned sm, Placement& placement);
  void release(unsigned sm, const Placement& placement);

  const GpuConfig& config_;
  std::span<const std::unique_ptr<Sm>> sms_;
  std::vector<std::vector<unsigned>> gpcs_;  // the SMs of each
  Tick interval_;
  Tick freeAt_ = 0;
  unsigned cursor_ = 0;
  std::vector<SmUsage> usages_;
  std::vector<unsigned> chosen_;
  std::vector<std::unique_ptr<Placement>> placements_;
  std::vector<Placement*> sparePlacements_;
  std::vector<Placement*> ending_;
};

}  // namespace heddle::sim
