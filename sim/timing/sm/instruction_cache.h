#pragma once

#include <array>
#include <memory>
#include <vector>

#include "sim/timing/sm/issue_plan.h"

namespace heddle::sim {

// Which pieces of each kernel's code an SM has fetched. It keeps whole kernels, and drops the one
// that it started longest ago when they no longer fit.
class InstructionCache {
 public:
  using Lines = uint32_t;  // a bit for each

  explicit InstructionCache(const InstructionCacheConfig& config) : config_(config) {}

  void flush() { kernels_.clear(); }

  // The pieces that have not come by `now`.
  Lines missing(const std::shared_ptr<const IssuePlan>& plan, Cycle now);

  // When the code from `first` up to the next branch or memory access is there, if a miss takes
  // `latency`.
  Cycle fetch(const std::shared_ptr<const IssuePlan>& plan, const IssueInfo& first, Cycle now,
              Cycle latency);

  // As if the kernel had run before.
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
  std::vector<Kernel> kernels_;  // newest last
};

}  // namespace heddle::sim
