#pragma once

#include <map>
#include <memory>
#include <vector>

#include "sim/model/device_options.h"
#include "sim/timing/gpu/dispatcher.h"
#include "sim/timing/gpu/sm_array.h"
#include "sim/timing/memory/l2_cache.h"

namespace heddle::sim {

// The whole simulated GPU, which docs/timing.md draws. Time moves in windows that are no longer
// than a round trip to the L2, and each window goes like this:
//
//   1. The Dispatcher hands out blocks.
//   2. Every Sm runs to the window's end, and posts its requests to the Interconnect.
//   3. Every MemoryPartition serves those requests, and posts replies for later windows.
//   4. The resources of finished blocks are freed, and finished launches are reported.
//
// Nothing passes between two SMs or two partitions within a step, except inside a cluster, whose
// SMs one host thread runs. So host threads can share them out without changing any result.
class TimedGpu {
 public:
  TimedGpu(const DeviceResources& device, const DeviceOptions& options);

  bool idle() const { return launches_.empty(); }
  Cycle now() const { return now_ + skipped_; }

  RunningLaunch& start(std::unique_ptr<Grid> grid, Cycle at);
  // Simulates one window. Adds the launches that end in it, and what kernels print, even if it then
  // throws KernelFault. After a fault, the object is of no further use.
  void runWindow(std::vector<LaunchResult>& ended, std::string& printed);
  // Returns how far the first launch in the queue has got.
  Progress progress() const;

  // Adds the clusters on its SMs, for the search for deadlocks. Returns false if a launch is about
  // to begin or a copy to complete, since either may end a wait.
  bool listResidents(Residents& residents);

  // Puts a range of physical addresses in the L2.
  void preload(Address address, uint64_t bytes);

  // The rest serves sampling, which runs work between windows without timing it.

  // Returns whether the launch has begun, and no other has blocks on the SMs.
  bool runsAlone(const RunningLaunch& launch) const;
  std::vector<Placement*> placementsOf(const RunningLaunch& launch) const {
    return dispatcher_.placementsOf(launch);
  }
  // Returns the time without the cycles that sampling has skipped.
  Cycle timedNow() const { return now_; }
  // Lets time pass for the world, while the GPU stays as it is.
  void skip(Cycle cycles) { skipped_ += cycles; }
  void deliverAllSignals() { std::ranges::for_each(sms_.all(), &Sm::deliverAllSignals); }
  // Changes the L2's tags as these would, and fills in what they cost. It saves the old tags in the
  // log, if there is one.
  void warm(std::span<UntimedAccess> accesses, UndoLog* undoLog) { l2_.warm(accesses, undoLog); }
  // Leaves the kernel's code in the SMs that a timed run of the grid would have used.
  void warmCode(const Grid& grid);
  // With DeviceOptions::flushCaches, empties the caches unless a launch is running.
  void flushIfWanted();
  std::shared_ptr<const IssuePlan> planFor(const std::shared_ptr<const Program>& program);
  uint64_t linesAllocatedInL2() const { return l2_.linesAllocated(); }
  // Returns the cycles of work that wait at the busiest L2 slice.
  Cycle l2Backlog() const { return std::max(now_, cycleAtOrAfter(l2_.busyUntil())) - now_; }
  // Returns how long each L2 slice has been busy since the device was made.
  std::vector<Tick> l2Work() const { return l2_.work(); }

 private:
  SmArray::Ties tiesBetweenSms() const;
  Cycle cyclesOf(const RunningLaunch& launch, Cycle until) const;
  void sampleActivity(RunningLaunch& launch) const;
  bool hasEnded(RunningLaunch& launch) const;
  LaunchResult resultOf(RunningLaunch& launch);
  // Returns what the policies have counted since the last call.
  std::vector<PolicyCount> takePolicyCounts();

  const DeviceResources device_;
  const DeviceOptions& options_;
  Arena arena_;
  StepSharing sharing_;
  Interconnect interconnect_;
  SmArray sms_;
  L2Cache l2_;
  Dispatcher dispatcher_;
  std::vector<std::unique_ptr<RunningLaunch>> launches_;  // They are by priority, then by age.
  std::map<std::weak_ptr<const Program>, std::shared_ptr<const IssuePlan>, std::owner_less<>>
      plans_;
  std::vector<Placement*> ending_;  // The warps of these are done, or will be at their `end`.
  const Cycle window_;
  bool hasPolicyCounters_;
  Cycle now_ = 0;
  Cycle skipped_ = 0;  // Sampling has skipped so many cycles since the GPU was last idle.
};

}  // namespace heddle::sim
