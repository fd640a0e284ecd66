#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "sim/execute/warps/block.h"
#include "sim/execute/warps/processor.h"

namespace heddle::sim {

// Is told of the lines that a warp on this SM has touched in its turn, and of its passes.
using LineListener = std::function<void(const TimingRequest&, unsigned sm)>;

// Runs a cluster's warps in turn, without timing. Its clock counts micro-ops.
class ClusterRunner final : public Processor {
 public:
  struct Turn {
    uint64_t uops = 1 << 21;
    uint64_t warpUops = 1 << 14;  // before the next warp runs
    bool withinLoops = false;     // each warp stops at its Warp::loopEnd
    // Rounds in which a warp may give up its turn by polling before the cluster counts as waiting.
    unsigned pollingRounds = 64;
  };
  // From the most progress to the least.
  enum class Outcome : uint8_t { Finished, Unfinished, Waiting };

  // `uopLimit` bounds the micro-ops of each warp. What kernels print goes to `output`.
  ClusterRunner(const DeviceResources& device, std::optional<uint64_t> uopLimit,
                LineListener listener, std::string& output);

  // This must be the processor of the cluster's warps.
  Outcome run(Cluster& cluster, const Turn& turn);

  void wake(Warp& warp, uint32_t /*participants*/, bool /*remote*/) override {
    woken_.push_back(&warp);
  }
  void wakeFromMbarrier(Warp& warp, bool /*remote*/) override {
    signalled_.push_back(&warp);
    ++mbarrierWakes;
  }

  uint64_t mbarrierWakes = 0;  // While this grows, warps that poll mbarriers are getting on.

 private:
  void run(Warp& warp, const Turn& turn);
  // Runs the warp up to and including its next micro-op that is more than a computation or access.
  void runStretch(Warp& warp);
  void startWoken();
  void finishWaits(const Turn& turn);

  std::optional<uint64_t> uopLimit_;
  LineListener listener_;
  size_t uopCount_ = 0;           // of the running program
  std::vector<Warp*> woken_;      // by the micro-op that has just run
  std::vector<Warp*> signalled_;  // likewise, by the end of an mbarrier's phase
};

}  // namespace heddle::sim
