#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "sim/model/prefetch.h"

namespace heddle::sim {

// Prefetches more memory than the host's processor would take at once. A loop that has other work
// to do calls `step` on each trip.
class PacedPrefetcher {
 public:
  template <class T>
  void add(std::span<T> items) {
    const auto first = reinterpret_cast<uintptr_t>(items.data());
    if (items.empty()) return;
    if (count_ == waiting_.size()) waiting_.resize(2 * count_ + 16);
    waiting_[count_++] = {first & -kHostLineBytes, first + items.size_bytes()};
  }

  // Prefetches the next few lines. What was added last comes first.
  void step() {
    if (count_ == 0) return;
    Range& range = waiting_[count_ - 1];
    prefetchOnHost<kStepBytes>(reinterpret_cast<const void*>(range.next));
    // The processor could not predict a branch here.
    count_ -= (range.next += kStepBytes) >= range.end;
  }
  // Prefetches as much of the rest as the processor takes, and forgets the remainder.
  void finish() {
    for (unsigned steps = 0; steps < kLastSteps && count_ != 0; ++steps) step();
    count_ = 0;
  }

 private:
  static constexpr size_t kStepBytes = 3 * kHostLineBytes;
  static constexpr unsigned kLastSteps = 16;

  struct Range {
    uintptr_t next;
    uintptr_t end;
  };
  std::vector<Range> waiting_;  // Only the first `count_` are in use.
  uint32_t count_ = 0;
};

}  // namespace heddle::sim
