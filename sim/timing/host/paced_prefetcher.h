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
    if (!items.empty())
      waiting_.emplace_back() = {first & -kHostLineBytes, first + items.size_bytes()};
  }

  // Prefetches the next few lines. What was added last comes first.
  void step() {
    if (waiting_.empty()) return;
    Range& range = waiting_.back();
    prefetchOnHost<kStepBytes>(reinterpret_cast<const void*>(range.next));
    if ((range.next += kStepBytes) >= range.end) waiting_.pop_back();
  }
  // Prefetches as much of the rest as the processor takes, and forgets the remainder.
  void finish() {
    for (unsigned steps = 0; steps < kLastSteps && !waiting_.empty(); ++steps) step();
    waiting_.clear();
  }

 private:
  static constexpr size_t kStepBytes = 3 * kHostLineBytes;
  static constexpr unsigned kLastSteps = 16;

  struct Range {
    uintptr_t next;
    uintptr_t end;
  };
  std::vector<Range> waiting_;
};

}  // namespace heddle::sim
