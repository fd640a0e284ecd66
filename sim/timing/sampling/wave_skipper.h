#pragma once

#include <optional>

#include "sim/execute/functional_runner.h"
#include "sim/timing/sampling/gap.h"

namespace heddle::sim {

// Once a launch has run steadily for a wave of blocks or more, runs blocks that have not started
// without timing. Those on the SMs stand still meanwhile, so timing goes on with full pipelines.
class WaveSkipper {
 public:
  WaveSkipper(SampledLaunch& launch, std::optional<uint64_t> uopLimit);

  bool isSkipping() const { return gap_.has_value(); }
  // Call after each window in which the launch had the GPU to itself. It may begin to skip.
  void observe();
  // The stretch that is being timed no longer counts.
  void restart();
  // Does a share of the skipping. False if its blocks wait, perhaps for timed ones.
  bool skip(std::string& printed);
  void listResidents(Residents& residents) const {
    if (round_) round_->listResidents(residents);
  }

 private:
  uint64_t skippableClusters() const;
  uint64_t worthSampling() const;
  bool awaitsWrites(const Snapshot& now);
  uint64_t clustersIn(Cycle cycles) const;
  uint64_t clustersInPart() const;
  void beginRound(std::string& printed);

  SampledLaunch& launch_;
  std::optional<uint64_t> uopLimit_;
  uint64_t wave_;
  uint64_t nextSnapshot_;
  uint64_t skipped_ = 0;
  uint64_t unjudged_ = 0;           // clusters since the mix of instructions was judged
  std::optional<Snapshot> warmUp_;  // its start
  std::optional<Snapshot> from_;
  bool hasQueuedWrites_ = false;
  double clustersPerCycle_ = 0;
  std::optional<Gap> gap_;
  std::optional<FunctionalRunner> round_;
};

}  // namespace heddle::sim
