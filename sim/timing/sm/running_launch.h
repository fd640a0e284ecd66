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
  std::vector<WorkerStats> workerStats;  // by host thread
  Cycle start = 0;
  Cycle firstBlockAt = 0;
  Cycle coldMissLatency = 0;  // of code and constants that an SM has not read before
  Cycle end = 0;              // of its last block so far
  uint64_t clustersStarted = 0;
  uint64_t clustersDone = 0;
  Cycle skippedBefore = 0;      // the cycles that the GPU had skipped at its start
  bool pausesDispatch = false;  // back from the dispatcher
};

// A cluster while it is on SMs. One host thread runs them all.
struct Placement {
  Cluster cluster;
  std::vector<Sm*> sms;  // one for each block
  RunningLaunch* launch = nullptr;
  Cycle start = 0;
  Cycle end = 0;  // of its last warp so far
  uint32_t warpsLeft = 0;
};

}  // namespace heddle::sim
