#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "sim/model/address_space.h"
#include "sim/timing/clock.h"

namespace heddle::sim {

// An SM's set-associative constant cache, and the larger cache behind it, which never evicts. A
// read that misses the first pays `miss_latency`, and one that misses both also goes to memory.
// Each launch finds both empty, except that the second may hold its parameters.
class ConstantCache {
 public:
  explicit ConstantCache(const ConstantCacheConfig& config)
      : config_(config), lineShift_(std::countr_zero(config.line)) {}

  // `memoryLatency` is that of a miss in both.
  void reset(Cycle memoryLatency) {
    memoryLatency_ = memoryLatency;
    lines_.assign(config_.size / config_.line, {});
    fetchedAt_.clear();
    parametersAt_ = config_.preloadsParameters ? 0 : kNever;
  }

  // Reads a warp's distinct addresses, one in each cycle, and returns when the last is there.
  Cycle read(std::span<const uint32_t> addresses, Cycle now) {
    Cycle done = 0;
    freeAt_ = std::max(freeAt_, now);
    for (const uint32_t address : addresses) {
      done = std::max({done, lookUp(address, freeAt_), freeAt_ + config_.latency});
      ++freeAt_;
    }
    return done;
  }

  // Returns when the address is in the first cache. An instruction's constant operand needs no more
  // than that, but its warp stalls until then.
  Cycle lookUp(uint32_t address, Cycle now) {
    const uint32_t number = address >> lineShift_;
    const size_t ways = std::min<size_t>(config_.ways, lines_.size());
    const std::span set(&lines_[number % (lines_.size() / ways) * ways], ways);
    // The most recently used line of a set comes first.
    auto found = std::ranges::find(set, number, &Line::number);
    if (found == set.end()) *--found = {number, fill(address, now) + config_.missLatency};
    std::rotate(set.begin(), found, found + 1);
    const Line& line = set.front();
    return std::max(now, line.filledAt);
  }

 private:
  struct Line {
    uint32_t number = ~uint32_t{0};
    Cycle filledAt = 0;
  };

  // Returns when the second cache has the address. Parameters lie past the constant window.
  Cycle fill(uint32_t address, Cycle now) {
    const uint32_t outer = address >> std::countr_zero(config_.fetchSize);
    const bool isParameter = address >= kWindowBytes;
    if (!isParameter && outer >= fetchedAt_.size()) fetchedAt_.resize(outer + 1, kNever);
    Cycle& arrival = isParameter ? parametersAt_ : fetchedAt_[outer];
    if (arrival == kNever) arrival = now + memoryLatency_;
    return std::max(now, arrival);
  }

  const ConstantCacheConfig& config_;
  unsigned lineShift_;
  Cycle memoryLatency_ = 0;
  Cycle freeAt_ = 0;
  Cycle parametersAt_ = 0;
  std::vector<Line> lines_;
  std::vector<Cycle> fetchedAt_;  // Each line of the second cache arrives at this time.
};

}  // namespace heddle::sim
