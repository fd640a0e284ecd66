#pragma once

#include <cstdint>
#include <vector>

#include "sim/model/launch.h"
#include "sim/timing/clock.h"

namespace heddle::sim {

// The statistics that one host thread gathers for a launch. Each thread has its own, so counting
// needs no lock, and TimedGpu adds them up when the launch ends.
struct alignas(64) WorkerStats {
  WarpStateCycles warpStates;
  Counters counters;
  // The launch is not over until the L2 has answered all of its requests.
  uint64_t requestsInFlight = 0;
  Cycle lastReply = 0;
  // For a profile or an observer, these count the warps that have not ended and sum their start
  // cycles. That gives their cycles so far without visiting them.
  uint64_t liveWarps = 0;
  Cycle liveSince = 0;
  std::vector<ExecutionCount> ptxBlocks;
  // A micro-op gets a profile when it first issues, so a short launch of a large kernel costs
  // little. Its number is one more than its index in `profiles`, or 0 until then.
  std::vector<uint32_t> profileNumbers;
  std::vector<UopProfile> profiles;

  bool isProfiled() const { return !profileNumbers.empty(); }
  UopProfile& profileOf(uint32_t uop) {
    uint32_t& number = profileNumbers[uop];
    if (number == 0) {
      profiles.push_back({uop});
      number = profiles.size();
    }
    return profiles[number - 1];
  }
};

}  // namespace heddle::sim
