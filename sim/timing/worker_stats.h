#pragma once

#include <cstdint>
#include <vector>

#include "sim/model/launch.h"
#include "sim/timing/clock.h"

namespace heddle::sim {

// The part of a launch's statistics that one host thread adds to.
struct alignas(64) WorkerStats {
  WarpStateCycles warpStates;
  Counters counters;
  uint64_t requestsInFlight = 0;
  Cycle lastReply = 0;
  // Only in a watched SM: the warps that have not ended, and the sum of their starts.
  uint64_t liveWarps = 0;
  Cycle liveSince = 0;
  std::vector<ExecutionCount> ptxBlocks;
  // A short launch of a large kernel pays only for the micro-ops that it issues.
  std::vector<uint32_t> profileNumbers;  // by micro-op, from 1; empty unless profiled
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
