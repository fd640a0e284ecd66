#pragma once

#include <memory>
#include <vector>

#include "sim/execute/warps/block.h"
#include "sim/timing/sm/issue_plan.h"
#include "sim/timing/worker_stats.h"

namespace heddle::sim {

class Sm;

// A launch on the timed GPU.
struct RunningLaunch {
  std::unique_ptr<Grid> grid;
  std::shared_ptr<const IssuePlan> plan;
  std::vector<WorkerStats> workerStats;  // There is one for each host thread.
  Cycle start = 0;
  Cycle firstBlockAt = 0;
  Cycle coldMissLatency = 0;  // An SM's first read of a constant takes this long.
  Cycle end = 0;              // Its last block so far ended then.
  uint64_t clustersStarted = 0;
  uint64_t clustersDone = 0;
  std::vector<Tick> l2WorkBefore;  // Each slice had worked for so long when it started.
  Cycle skippedBefore = 0;         // Sampling had skipped so many cycles when it started.
  bool pausesDispatch = false;     // Sampling keeps its blocks from the dispatcher for now.
};

// A cluster while it is on SMs. One host thread runs them all.
struct Placement {
  Cluster cluster;
  std::vector<Sm*> sms;  // There is one for each block.
  RunningLaunch* launch = nullptr;
  Cycle start = 0;
  Cycle end = 0;  // Its last warp so far ended then.
  uint32_t warpsLeft = 0;
  uint32_t firstSm = 0;  // This is the number of `sms[0]`, which spares the host a cache miss.
};

}  // namespace heddle::sim
