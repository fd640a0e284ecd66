#pragma once

#include <cstddef>
#include <span>

#include "sim/timing/policies/policy.h"

namespace heddle::sim {

// A request in a channel's queue. Times are in ticks, which are 1,024ths of an SM cycle.
struct DramCandidate {
  uint64_t arrival = 0;
  uint64_t readyAt = 0;  // Its data could start to move then, if it were served next.
  uint32_t row = 0;      // Rows are numbered over all the banks.
  unsigned bank = 0;
  unsigned sectors = 0;  // This is a count, and not a mask.
  bool isWrite = false;
  bool rowIsOpen = false;
};

// Each DRAM channel has one, as `dram.policy` says.
class DramPolicy : public Policy {
 public:
  static constexpr PolicyKind kKind = PolicyKind::Dram;

  // Returns the index of the request that is served next. The requests are all reads or all
  // writes, have all arrived, and are listed oldest first. The data bus is free at `now`.
  virtual size_t choose(std::span<const DramCandidate> requests, uint64_t now) = 0;
};

}  // namespace heddle::sim
