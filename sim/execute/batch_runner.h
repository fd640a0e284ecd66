#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/execute/host/batch_pacer.h"
#include "sim/execute/host/checkpoint.h"
#include "sim/execute/host/core_claims.h"
#include "sim/execute/host/thread_team.h"
#include "sim/execute/warps/grid.h"
#include "sim/model/device_options.h"

namespace heddle::sim {

// Runs a batch of a launch's clusters on several host threads, with exactly the effect of running
// them one after another, or else with none.
//
// The threads write to memory in place, and each notes the bytes that it touches. If none has
// touched what another wrote, their order made no difference. Their printed text and their
// reductions, which they held back, then follow in the clusters' order. Otherwise the writes are
// taken back. So they are if a cluster faults, waits for another, or throws OutOfTurn.
class BatchRunner {
 public:
  struct Done {
    uint64_t clusters = 0;  // from the first of the plan; 0 if the batch was taken back
    uint64_t uops = 0;
    BatchPacer::Seconds busyTime{};  // over all threads
  };

  BatchRunner(const DeviceMemory& memory, const DeviceOptions& options);
  ~BatchRunner();

  unsigned threads() const { return team_.size(); }
  Done run(Grid& grid, const BatchPlan& plan, std::string& printed);
  // The program may have started threads, or gone on without waiting for the device.
  void noteHostRan() { checkpoint_.noteHostRan(); }

 private:
  struct Chunk;
  class Worker;

  void work(Worker& worker, Grid& grid, const BatchPlan& plan);
  Done commit(Grid& grid, std::string& printed) const;

  const DeviceOptions& options_;
  Checkpoint checkpoint_;
  // The workers know the code and the allocations of one launch at a time.
  std::optional<uint64_t> launch_;
  uint64_t memoryGeneration_ = 0;
  std::vector<std::unique_ptr<Worker>> workers_;
  CoreClaims cores_;
  ThreadTeam team_;
  alignas(64) std::atomic<uint64_t> nextCluster_ = 0;
  alignas(64) std::atomic<bool> hasFailed_ = false;
  std::atomic<bool> isFull_ = false;
};

}  // namespace heddle::sim
