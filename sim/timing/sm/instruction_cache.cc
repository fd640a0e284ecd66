#include "sim/timing/sm/instruction_cache.h"

#include <algorithm>
#include <bit>

namespace heddle::sim {

InstructionCache::Kernel& InstructionCache::find(const std::shared_ptr<const IssuePlan>& plan) {
  const auto found = std::ranges::find(kernels_, plan, &Kernel::plan);
  if (found != kernels_.end()) return *found;
  Bytes bytes = plan->codeBytes();
  auto kept = kernels_.end();
  while (kept != kernels_.begin() && (bytes += std::prev(kept)->plan->codeBytes()) <= config_.size)
    --kept;
  kernels_.erase(kernels_.begin(), kept);
  Kernel& kernel = kernels_.emplace_back();
  kernel.plan = plan;
  kernel.arrivals.fill(kNever);
  kernel.missing = ~Lines{0} >> (IssuePlan::kMaxCodeLines - plan->codeLines);
  return kernel;
}

InstructionCache::Lines InstructionCache::missing(const std::shared_ptr<const IssuePlan>& plan,
                                                  Cycle now) {
  Kernel& kernel = find(plan);
  // `rest & -rest` is the lowest set bit, and `rest &= rest - 1` clears it.
  for (Lines rest = kernel.missing; rest != 0; rest &= rest - 1) {
    if (kernel.arrivals[std::countr_zero(rest)] <= now) kernel.missing &= ~(rest & -rest);
  }
  return kernel.missing;
}

Cycle InstructionCache::fetch(const std::shared_ptr<const IssuePlan>& plan, const IssueInfo& first,
                              Cycle now, Cycle latency) {
  std::array<Cycle, IssuePlan::kMaxCodeLines>& arrivals = find(plan).arrivals;
  const Bytes linesPerMiss = std::max<Bytes>(config_.prefetch / plan->codeLineBytes, 1);
  const Cycle missTime = latency * std::max<Bytes>(plan->codeLineBytes / config_.prefetch, 1);
  for (unsigned codeLine = first.codeLine; codeLine <= first.lastCodeLine; ++codeLine) {
    if (arrivals[codeLine] == kNever) {
      for (unsigned ahead = codeLine;
           ahead < std::min<Bytes>(codeLine + linesPerMiss, plan->codeLines); ++ahead)
        arrivals[ahead] = std::min(arrivals[ahead], now + missTime);
    }
    now = std::max(now, arrivals[codeLine]);
  }
  return now;
}

}  // namespace heddle::sim
