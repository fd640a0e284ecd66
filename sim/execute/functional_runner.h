#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/execute/cluster_runner.h"
#include "sim/execute/host/batch_pacer.h"
#include "sim/execute/parking.h"
#include "sim/execute/resident_cluster.h"

namespace heddle::sim {

class BatchRunner;

// What the launches of a device that times nothing have in common. Where some are timed, the order
// of the others' accesses shows in the caches, so they neither park clusters nor use threads.
struct FunctionalMode {
  BatchRunner* batches = nullptr;  // only with several threads
  BatchPacer::Histories histories;
  std::unique_ptr<ResidentCluster> spare;  // A small launch takes less time than making one.
};

// Runs some of a launch's clusters for their results alone. It keeps to one at a time, whose state
// then stays in the host's cache, and starts more only while those that it has do not finish.
class FunctionalRunner {
 public:
  using Outcome = ClusterRunner::Outcome;

  struct Options {
    uint64_t firstCluster = 0;
    uint64_t endCluster = 0;
    uint64_t firstCycle = 0;
    std::optional<uint64_t> uopLimit;  // for each warp
    LineListener listener;
    UndoLog* undoLog = nullptr;      // needs a listener
    FunctionalMode* mode = nullptr;  // excludes one
  };
  FunctionalRunner(Grid& grid, Options options, std::string& printed);

  // Does a bounded share of the work. Waiting means that all its clusters have been polling.
  // The share is the same for any number of threads, unless the launch `isAlone`, which says that
  // nothing else will act on the device before it ends.
  Outcome advance(bool isAlone = false);
  // Whether it has seen no sign of a wait, so that it would be too early to look for a deadlock.
  bool isUnhindered() const { return isUnhindered_; }
  uint64_t clustersDone() const { return clustersDone_; }
  void listResidents(Residents& residents) const;
  uint64_t now() const { return runner_.now; }

 private:
  void admit();
  void startNext(ResidentCluster& resident);
  // Runs clusters that are next in order on several threads, while that is worth it.
  void runBatches(uint64_t shareEnd, bool isAlone);
  // Lets the resident's next cluster take its place, if there is one.
  void replaceFinished(uint64_t shareEnd, bool isAlone);

  Grid& grid_;
  FunctionalMode* mode_;
  ClusterRunner runner_;
  Parking parking_;
  std::optional<BatchPacer> pacer_;
  uint64_t nextCluster_;
  uint64_t endCluster_;
  uint64_t clustersDone_ = 0;
  uint64_t lastStart_ = 0;  // when the latest cluster began
  bool isUnhindered_;
  size_t turn_ = 0;
  Outcome best_ = Outcome::Waiting;  // of the turns in this round
  std::vector<std::unique_ptr<ResidentCluster>> residents_;
};

}  // namespace heddle::sim
