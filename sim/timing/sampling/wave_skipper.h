#pragma once

#include <optional>

#include "sim/execute/functional_runner.h"
#include "sim/timing/sampling/gap.h"

namespace heddle::sim {

// Once a launch has run steadily for a wave of blocks or more, this runs later blocks without
// timing. Those on the SMs stand still meanwhile, so timing goes on with full pipelines.
class WaveSkipper {
 public:
  WaveSkipper(SampledLaunch& launch, std::optional<uint64_t> uopLimit);

  bool isSkipping() const { return gap_.has_value(); }
  // Call after each window in which the launch had the GPU to itself. It may begin to skip.
  void observe();
  // Discards the stretch that is being timed.
  void restart();
  // Does some of the skipping. Returns false if its blocks wait, perhaps for timed ones.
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
  uint64_t unjudged_ = 0;  // So many clusters ran since the mix of instructions was judged.
  std::optional<Snapshot> warmUp_;  // The warm-up began here.
  std::optional<Snapshot> from_;    // The stretch began here.
  bool hasQueuedWrites_ = false;
  double clustersPerCycle_ = 0;
  std::optional<Gap> gap_;
  std::optional<FunctionalRunner> round_;
};

}  // namespace heddle::sim
