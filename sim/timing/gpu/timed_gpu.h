#pragma once

#include <exception>
#include <map>
#include <memory>
#include <vector>

#include "sim/model/device_options.h"
#include "sim/timing/gpu/dispatcher.h"
#include "sim/timing/gpu/gpc_links.h"
#include "sim/timing/host/thread_team.h"
#include "sim/timing/memory/memory_partition.h"

namespace heddle::sim {

// The whole timing model. In each window, blocks are dispatched; then every SM runs alone; then
// every memory partition does. Nothing passes between two SMs or two partitions meanwhile, so host
// threads can share them out without changing any result.
class TimedGpu {
 public:
  TimedGpu(const DeviceResources& device, const DeviceOptions& options);

  bool idle() const { return launches_.empty(); }
  Cycle now() const { return now_ + skipped_; }

  RunningLaunch& start(std::unique_ptr<Grid> grid, Cycle at);
  // Simulates one window. Adds the launches that end in it, and what kernels print, even if it then
  // throws KernelFault. After a fault, the object is of no further use.
  void runWindow(std::vector<LaunchResult>& ended, std::string& printed);
  // Of the oldest launch.
  Progress progress() const;

  // Adds the clusters on its SMs. False if a launch is about to begin, or a copy to complete.
  bool listResidents(Residents& residents) const;

  // Puts a range of physical addresses in the L2.
  void preload(Address address, uint64_t bytes);

  // The rest is for the work that runs between windows, without timing.

  // Whether it has begun, and no other has blocks on the SMs.
  bool runsAlone(const RunningLaunch& launch) const;
  std::vector<Placement*> placementsOf(const RunningLaunch& launch) const {
    return dispatcher_.placementsOf(launch);
  }
  // Of those that have been simulated.
  Cycle timedNow() const { return now_; }
  // Lets time pass for the world, while the GPU stays as it is.
  void skip(Cycle cycles) { skipped_ += cycles; }
  void deliverAllSignals() { std::ranges::for_each(sms_, &Sm::deliverAllSignals); }
  // Changes the L2's tags as these would, and fills in what they cost. It saves the old tags in the
  // log, if there is one.
  void warm(std::span<UntimedAccess> accesses, UndoLog* undoLog);
  // Leaves the kernel's code in the SMs that a timed run of the grid would have used.
  void warmCode(const Grid& grid);
  // With DeviceOptions::flushCaches, empties the caches unless a launch is running.
  void flushIfWanted();
  std::shared_ptr<const IssuePlan> planFor(const std::shared_ptr<const Program>& program);
  uint64_t linesAllocatedInL2() const;
  // The cycles of work that wait at the busiest slice.
  Cycle l2Backlog() const;
  // What each slice has ever been given.
  std::vector<Tick> l2Work() const;

 private:
  bool needsOneThread() const;
  Cycle cyclesOf(const RunningLaunch& launch, Cycle until) const;
  void runSms(Cycle end, std::string& printed);
  void throwFirstFault() const;
  void runPartitions(Tick horizon);
  void sampleActivity(RunningLaunch& launch) const;
  bool hasEnded(RunningLaunch& launch) const;
  LaunchResult resultOf(RunningLaunch& launch) const;

  const DeviceResources device_;
  const DeviceOptions& options_;
  Arena arena_;
  ThreadTeam team_;
  Interconnect interconnect_;
  std::vector<std::unique_ptr<Sm>> sms_;
  std::vector<const WriteLog*> logs_;
  std::vector<MemoryPartition> partitions_;
  Dispatcher dispatcher_;
  std::vector<std::unique_ptr<RunningLaunch>> launches_;  // by priority, then age
  std::map<std::weak_ptr<const Program>, std::shared_ptr<const IssuePlan>, std::owner_less<>>
      plans_;
  std::vector<unsigned> busy_;              // SMs or partitions
  std::vector<std::exception_ptr> faults_;  // likewise
  GpcLinks gpcLinks_;
  const Cycle window_;
  Cycle now_ = 0;
  Cycle skipped_ = 0;  // since it was last idle
};

}  // namespace heddle::sim
