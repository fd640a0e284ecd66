#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "sim/execute/memory/undo_log.h"
#include "sim/timing/sampling/cache_warmer.h"
#include "sim/timing/sampling/steering_parameters.h"

namespace heddle::sim {

// Estimates the launches that repeat earlier ones. A launch of a known kernel and shape first runs
// on trial, without timing. If its instructions and its memory traffic are those of launches that
// were timed, it gets their time. Otherwise the trial is undone, and the launch is timed.
// A launch that is sure to repeat an earlier trial's accesses, all within the L2, needs no trial.
class LaunchSampler {
 public:
  LaunchSampler(TimedGpu& gpu, const DeviceMemory& memory, const DeviceOptions& options)
      : gpu_(gpu), memory_(memory), options_(options), undoLog_(memory) {}

  // Returns whether the launch is worth a trial.
  bool wantsTrial(const Launch& launch);
  // Runs the whole grid, and adds what it prints. If it returns no result, nothing has changed.
  std::optional<LaunchResult> estimate(Grid& grid, std::string& printed);
  // Records a timed launch. `simulatedCycles` are those of its cycles that no gap stood for.
  void learn(const LaunchResult& timed, Cycle simulatedCycles);

 private:
  // What a trial shows of a launch.
  struct Fingerprint {
    std::vector<uint64_t> instructions;  // There is a count for each basic block of the PTX.
    TrafficCounts traffic;

    bool matches(const Fingerprint& other) const;
  };
  // Launches with one fingerprint, and the last of them that was timed.
  struct Group {
    Fingerprint fingerprint;
    uint64_t cycles = 0;
    Counters counters;
    WarpStateCycles warpStates;
    uint32_t skipsLeft = 0;
    uint32_t interval = 0;
  };
  // A trial that did not reach DRAM. Its outcome holds until the L2 or the allocations change.
  struct Trial {
    Fingerprint fingerprint;
    std::pair<uint64_t, uint64_t> memoryState;
  };
  struct History {
    std::vector<Group> groups;
    std::map<std::string, Trial> trials;  // The key holds the steering parameters' values.
    // These two are of the last timed launch.
    uint64_t cycles = 0;
    uint64_t uops = 0;
    bool isWorthTrials = false;
    uint32_t failedTrials = 0;  // So many have failed since the last estimate.
    uint32_t backoffLeft = 0;   // So many launches must pass before the next trial.

    Group* find(const Fingerprint& fingerprint);
  };
  // Launches are compared only if these agree. `historyOf` lists them.
  using Shape = std::tuple<uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t,
                           uint64_t, uint32_t, bool>;

  struct Kernel {
    std::optional<std::vector<KernelParameter>> steeringParameters;
    std::map<Shape, History> histories;
  };

  Kernel& kernelOf(const Launch& launch);
  History& historyOf(const Launch& launch);
  // Returns nothing if data in memory may steer the kernel.
  std::optional<std::string> steeringValuesOf(const Launch& launch);
  std::pair<uint64_t, uint64_t> memoryState() const;
  void reportProgress(const Grid& grid, uint64_t clustersDone) const;
  // Runs the grid for good, if an earlier trial shows that it can be estimated.
  std::optional<LaunchResult> repeatTrial(Grid& grid, const std::string& steeringValues,
                                          std::string& printed);
  // Returns nothing if the grid does not run to its end by itself.
  std::optional<Fingerprint> runTrial(Grid& grid, uint64_t uopBudget, std::string& printed);
  // Takes the result of a grid that has run, with the timing of its group.
  LaunchResult takeEstimate(Grid& grid, const Fingerprint& fingerprint, Group& group);

  TimedGpu& gpu_;
  const DeviceMemory& memory_;
  const DeviceOptions& options_;
  UndoLog undoLog_;
  std::map<std::weak_ptr<const Program>, Kernel, std::owner_less<>> kernels_;
  std::map<uint64_t, Fingerprint> beingTimed_;  // The key is the launch's id.
};

}  // namespace heddle::sim
