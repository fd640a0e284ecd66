#pragma once

#include <memory>
#include <vector>

#include "sim/timing/clock.h"
#include "sim/timing/sm/issue_plan.h"

namespace heddle::sim {

// An SM's instruction cache, which evicts its lines in the order in which they came.
//
// A launch prefetches a cacheful of the kernel's code into a level close to the SMs. So a line's
// first miss takes only `miss_latency`, and later ones, or those past that much code, go to the L2.
// Each fetch also asks for the lines after it, which hides the misses of straight code as long as
// they take less time than running `prefetch` bytes of it.
class InstructionCache {
 public:
  // What the cache holds of one kernel.
  struct Kernel {
    struct Line {
      uint64_t fill = 0;  // It came with this fill of the cache, counted from 1.
      Cycle arrival = 0;
    };
    std::shared_ptr<const IssuePlan> plan;
    std::vector<Line> lines;
    uint64_t lastFill = 0;
    uint64_t launch = ~uint64_t{0};
    // This only tunes the host. It marks the runs that will hit for the rest of `launch`.
    std::vector<uint8_t> isResident;
  };

  explicit InstructionCache(const InstructionCacheConfig& config)
      : config_(config), capacity_(config.size / config.line) {}

  void flush() { kernels_.clear(); }

  // Returns the kernel's entry. Older ones are dropped only if `isIdle` says that no warp uses
  // them.
  Kernel& enter(const std::shared_ptr<const IssuePlan>& plan, uint64_t launch, bool isIdle);
  // Returns when the run's code is there. A miss that goes to the L2 takes `l2Latency`.
  Cycle fetch(Kernel& kernel, const CodeLayout::Run& run, Cycle now, Cycle l2Latency);
  bool fits(const Kernel& kernel) const { return kernel.lines.size() <= capacity_; }
  // Fills in the kernel's code, as if it had run before.
  void fetchAll(const std::shared_ptr<const IssuePlan>& plan);

 private:
  bool isEvicted(uint64_t fill) const { return fill == 0 || fills_ - fill > capacity_; }

  const InstructionCacheConfig& config_;
  const uint64_t capacity_;  // This counts lines.
  uint64_t fills_ = 0;
  std::vector<std::unique_ptr<Kernel>> kernels_;
};

}  // namespace heddle::sim
