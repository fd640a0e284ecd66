#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <unordered_map>

namespace heddle::sim {

struct Program;

// Which clusters a batch may run, and how the threads share them out.
struct BatchPlan {
  uint64_t firstCluster = 0;
  uint64_t endCluster = 0;
  uint64_t chunkClusters = 1;  // A thread takes this many at a time.
  // Once a thread has worked this long, none takes more, and the batch ends short of `endCluster`.
  std::chrono::duration<double> duration = std::chrono::duration<double>::max();
  uint64_t uopLimit = UINT64_MAX;  // A batch that needs this many fails.
};

// Tunes a launch's batches to the host: it says when one is worth trying, and how large. It goes by
// the wall clock, which it may, since a batch gives the same results as running in order.
class BatchPacer {
 public:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  // How a kernel's batches have fared, over all its launches.
  struct History {
    Clock::time_point nextTry;
    unsigned setbacks = 0;
    unsigned batches = 0;  // since the last setback
    Seconds gain{};        // of the latest, over running in order
  };
  using Histories = std::unordered_map<const Program*, History>;

  // How far the launch has come.
  struct Position {
    uint64_t cluster = 0;
    uint64_t uops = 0;
  };

  BatchPacer(History& history, unsigned threads, Position start);

  // This is cheap enough to ask before each cluster.
  bool mayWantBatch(uint64_t uops) const { return uops >= nextLook_; }
  std::optional<BatchPlan> plan(Position now, uint64_t endCluster, uint64_t uopLimit);
  // The batch that was just planned has ended here. If it failed, that is where it began.
  void noteEnd(Position now, Seconds busyTime);

 private:
  void backOff(Seconds lost);

  History& history_;
  unsigned threads_;
  Position mark_;  // where the present batch, or stretch of clusters in order, began
  Clock::time_point markTime_ = Clock::now();
  uint64_t nextLook_;
  Seconds uopTimeInOrder_{};
  Seconds clusterTime_{};
  double clusterUops_ = 0;
  unsigned batches_ = 0;  // in a row
};

}  // namespace heddle::sim
