#pragma once

#include <array>
#include <memory>
#include <vector>

#include "sim/timing/sm/issue_plan.h"

namespace heddle::sim {

// An SM's instruction cache. It knows when each line of a kernel's code arrives, and a miss also
// prefetches the lines after it. It evicts whole kernels, oldest first, so only cold misses occur
// while a kernel runs.
class InstructionCache {
 public:
  using Lines = uint32_t;  // Each line of a kernel's code has a bit.

  explicit InstructionCache(const InstructionCacheConfig& config) : config_(config) {}

  void flush() { kernels_.clear(); }

  // Returns the lines that have not arrived by `now`.
  Lines missing(const std::shared_ptr<const IssuePlan>& plan, Cycle now);

  // Fetches the code from `first` up to the next branch or memory access, and returns when it is
  // there. A miss takes `latency`.
  Cycle fetch(const std::shared_ptr<const IssuePlan>& plan, const IssueInfo& first, Cycle now,
              Cycle latency);

  // Fills in the kernel's code, as if it had run before.
  void fetchAll(const std::shared_ptr<const IssuePlan>& plan) {
    Kernel& kernel = find(plan);
    kernel.arrivals.fill(0);
    kernel.missing = 0;
  }

 private:
  struct Kernel {
    std::shared_ptr<const IssuePlan> plan;
    std::array<Cycle, IssuePlan::kMaxCodeLines> arrivals{};
    Lines missing = 0;
  };
  Kernel& find(const std::shared_ptr<const IssuePlan>& plan);

  const InstructionCacheConfig& config_;
  std::vector<Kernel> kernels_;  // The newest comes last.
};

}  // namespace heddle::sim
