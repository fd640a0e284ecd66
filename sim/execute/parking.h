#pragma once

#include <cstdint>
#include <vector>

#include "sim/execute/cluster_runner.h"

namespace heddle::sim {

// Decides how long a cluster runs in functional mode. It goes on while its warps get work done, and
// is parked as soon as they all wait for another cluster or for the host. A parked cluster polls
// again at each of its later turns, which is what DeadlockWatch needs to see.
//
// What it decides depends only on the cluster, and not on which others it has seen before.
class Parking {
 public:
  using Outcome = ClusterRunner::Outcome;

  explicit Parking(const Program& program) : program_(program) {}

  Outcome runTurn(ClusterRunner& runner, Cluster& cluster);
  // Whether a cluster that has not finished after so many micro-ops keeps the runner to itself.
  bool goesOnAlone(Outcome outcome, uint64_t uops) const {
    return outcome == Outcome::Unfinished && !program_.mayPollMemory && uops < kMostUopsAlone;
  }

  // The decoder sees no polling in a loop of plain loads, but such a loop may still be waiting.
  static constexpr uint64_t kMostUopsAlone = 1 << 26;

 private:
  // The innermost loop around a micro-op that may be waiting for other threads.
  struct PollingLoop {
    enum class Kind : uint8_t {
      Unknown,
      None,
      Wait,   // It only reads, and nothing but a write by another can end it.
      Lock,   // It is like that, but tries an atomic.
      Other,  // It may do work, or give up after some time or some trips.
    };
    Kind kind = Kind::Unknown;
    bool isAtHead = false;
    uint16_t uops = 0;
  };
  // What a cluster's warps are doing after a round.
  struct Look {
    uint64_t executed = 0;    // by all its warps so far
    uint64_t tripUops = 0;    // for one more trip of each that waits
    bool allWait = true;      // of those that can run
    bool holdsLanes = false;  // A warp that tries a lock has other lanes, which may own it.
    bool mayWait = false;     // A warp has come round a loop of Kind::Other.
  };

  Look lookAt(const Cluster& cluster);
  PollingLoop loopAround(uint32_t pc) const;

  const Program& program_;
  std::vector<PollingLoop> loops_;  // by micro-op, filled in on need
  bool seesOtherThreads_ = false;   // Without that, a loop counts as polling only for its calls.
};

}  // namespace heddle::sim
