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

// Runs a cluster's warps without timing. Its clock counts micro-ops.
//
// A block's warps are divided into crews, which take turns. Within a crew, the warps that are at
// the lowest micro-op form a group, and run in lockstep. So the host decodes a micro-op once for
// all of them, and can overlap their work.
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
  void runAlone(Warp& warp, const Turn& turn);
  void runCrew(std::span<Warp> crew, const Turn& turn);
  // Runs the group up to and including its next micro-op that may part or stop its warps, or up to
  // `meetingPc`, where others wait. Returns a bit for each that polls, by its index in the block.
  uint32_t runStretch(WarpGroup group, uint32_t meetingPc);
  // Runs the group while `takes` accepts its micro-ops. Returns true if it has stopped for another
  // reason: it is at `meetingPc`, or where the lanes of one of its warps reconverge.
  template <class Takes>
  bool runWhile(WarpGroup group, uint32_t meetingPc, Takes takes);
  void startWoken();
  void finishWaits(const Turn& turn);

  std::optional<uint64_t> uopLimit_;
  LineListener listener_;
  size_t uopCount_ = 0;  // of the running program
  size_t crewSize_ = 1;
  bool hasWoken_ = false;              // Warps have gone on since the running crew last looked.
  bool hasPolled_ = false;             // A warp has given up its turn in this round.
  std::vector<WarpRegisters*> woken_;  // by the micro-op that has just run
  std::vector<Warp*> signalled_;       // likewise, by the end of an mbarrier's phase
};

}  // namespace heddle::sim
