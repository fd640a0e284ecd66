#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "sim/timing/gpu/sm_array.h"
#include "sim/timing/policies/block_scheduler.h"

namespace heddle::sim {

// The block scheduler, which hands a launch's blocks to the SMs. Single blocks go round the SMs in
// turn, unless the config names another policy. A cluster goes to the next GPC with room, and there
// to the emptiest SMs. An SM takes a block if it has the threads, registers, barriers and shared
// memory for it. Blocks start `launch.block_interval` apart, and no sooner than
// `launch.block_latency` after the block that they replace has ended. It works between windows.
class Dispatcher {
 public:
  Dispatcher(const GpuConfig& config, SmArray& sms);

  // Frees the resources of the clusters that ended before `now`, and takes them off the list.
  void collect(std::vector<Placement*>& ending, Cycle now);
  // Starts as many of the launch's clusters as fit in the window. Returns true if none is left.
  bool dispatch(RunningLaunch& launch, Cycle start, Cycle end);

  // Returns the launch's clusters that are on SMs.
  std::vector<Placement*> placementsOf(const RunningLaunch& launch) const;

  // An SM's active cycles are counted when the launch leaves it. Returns those not yet counted.
  Cycle uncountedSmCycles(const RunningLaunch& launch, Cycle now) const;

  // Says where the warps of a few of the launch's clusters are, for an error message.
  std::string describe(const RunningLaunch& launch) const;

  void takePolicyCounts(std::vector<PolicyCount>& counts) { policy_.takeCounts(counts); }

 private:
  class View;
  struct ResidentLaunch {
    const RunningLaunch* launch = nullptr;
    uint32_t blocks = 0;
    Cycle since = 0;
    Cycle until = 0;
  };
  // The resources that an SM has given to its blocks.
  struct SmUsage {
    uint32_t blocks = 0;
    uint32_t warps = 0;
    uint32_t registers = 0;
    uint32_t barriers = 0;
    Bytes shared = 0;
    Bytes carveout = 0;
    uint64_t lastLaunch = ~uint64_t{0};
    std::vector<ResidentLaunch> launches;
    std::deque<Cycle> freedAt;  // Blocks that have yet to be replaced ended at these times.
  };

  // Returns how many more of the launch's blocks the SM can take.
  uint32_t room(unsigned sm, const RunningLaunch& launch) const;
  // Fills `chosen_` with an SM for each block of a cluster. Returns false if there is no room.
  bool chooseSms(const RunningLaunch& launch);
  bool askPolicy(const RunningLaunch& launch);
  void allocate(unsigned sm, Placement& placement);
  void release(unsigned sm, const Placement& placement);
  void retire(Placement& placement);

  const GpuConfig& config_;
  SmArray& array_;
  std::span<const std::unique_ptr<Sm>> sms_;
  std::vector<std::vector<unsigned>> gpcs_;  // This lists the SMs of each GPC.
  HostedPolicy<BlockScheduler> policy_;      // This is empty for `round_robin`.
  Tick interval_;
  Tick freeAt_ = 0;
  unsigned cursor_ = 0;  // The search for room goes on from this SM or GPC.
  std::vector<SmUsage> usages_;
  IndexSet withFreedRoom_;  // No other SM has anything in `freedAt`.
  std::vector<unsigned> chosen_;
  std::vector<std::unique_ptr<Placement>> placements_;
  std::vector<Placement*> sparePlacements_;
};

}  // namespace heddle::sim
