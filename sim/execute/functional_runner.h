#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/execute/cluster_runner.h"

namespace heddle::sim {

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
    UndoLog* undoLog = nullptr;  // needs a listener
  };
  FunctionalRunner(Grid& grid, Options options, std::string& printed);

  // Does a bounded share of the work. Waiting means that all its clusters have been polling.
  Outcome advance();
  uint64_t clustersDone() const { return clustersDone_; }
  void listResidents(Residents& residents) const;
  uint64_t now() const { return runner_.now; }

 private:
  struct Resident {
    Cluster cluster;
    std::vector<std::unique_ptr<Block>> blocks;
  };

  void admit();
  void startNext(Resident& resident);

  Grid& grid_;
  ClusterRunner runner_;
  uint64_t nextCluster_;
  uint64_t endCluster_;
  uint64_t clustersDone_ = 0;
  size_t turn_ = 0;
  Outcome best_ = Outcome::Waiting;  // of the turns in this round
  std::vector<std::unique_ptr<Resident>> residents_;
};

}  // namespace heddle::sim
