#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "sim/model/address_space.h"
#include "sim/timing/clock.h"

namespace heddle::sim {

// An SM's direct-mapped constant cache, and the larger cache behind it, which never evicts. A read
// that misses the first pays `miss_latency`, and one that misses both also goes to memory. Each
// launch finds both empty, except that the second holds its parameters.
class ConstantCache {
 public:
  explicit ConstantCache(const ConstantCacheConfig& config)
      : config_(config), lineShift_(std::countr_zero(config.line)) {}

  // `memoryLatency` is that of a miss in both.
  void reset(Cycle memoryLatency) {
    memoryLatency_ = memoryLatency;
    lines_.assign(config_.size / config_.line, {});
    fetchedAt_.clear();
  }

  // Reads a warp's distinct addresses, one in each cycle, and returns when the last is there.
  Cycle read(std::span<const uint32_t> addresses, Cycle now) {
    Cycle done = 0;
    freeAt_ = std::max(freeAt_, now);
    for (const uint32_t address : addresses) {
      const uint32_t number = address >> lineShift_;
      Line& line = lines_[number % static_cast<uint32_t>(lines_.size())];
      if (line.number != number) line = {number, fill(address) + config_.missLatency};
      done = std::max({done, freeAt_++ + config_.latency, line.filledAt});
    }
    return done;
  }

 private:
  struct Line {
    uint32_t number = ~uint32_t{0};
    Cycle filledAt = 0;
  };

  // Returns when the second cache has the address. Parameters lie past the constant window.
  Cycle fill(uint32_t address) {
    if (address >= kWindowBytes) return freeAt_;
    const uint32_t outer = address >> std::countr_zero(config_.fetchSize);
    if (outer >= fetchedAt_.size()) fetchedAt_.resize(outer + 1, kNever);
    if (fetchedAt_[outer] == kNever) fetchedAt_[outer] = freeAt_ + memoryLatency_;
    return std::max(freeAt_, fetchedAt_[outer]);
  }

  const ConstantCacheConfig& config_;
  unsigned lineShift_;
  Cycle memoryLatency_ = 0;
  Cycle freeAt_ = 0;
  std::vector<Line> lines_;
  std::vector<Cycle> fetchedAt_;  // Each line of the second cache arrives at this time.
};

}  // namespace heddle::sim
