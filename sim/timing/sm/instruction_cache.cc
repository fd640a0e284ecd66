#include "sim/timing/sm/instruction_cache.h"

#include <algorithm>

namespace heddle::sim {

InstructionCache::Kernel& InstructionCache::enter(const std::shared_ptr<const IssuePlan>& plan,
                                                  uint64_t launch, bool isIdle) {
  auto found = std::ranges::find(kernels_, plan, &Kernel::plan);
  if (found == kernels_.end()) {
    if (isIdle) std::erase_if(kernels_, [&](const auto& old) { return isEvicted(old->lastFill); });
    found = kernels_.insert(kernels_.end(), std::make_unique<Kernel>(Kernel{plan}));
    (*found)->lines.resize(plan->code.lines);
  }
  Kernel& kernel = **found;
  if (std::exchange(kernel.launch, launch) != launch)
    kernel.isResident.assign(plan->code.runs.size(), 0);
  return kernel;
}

Cycle InstructionCache::fetch(Kernel& kernel, const CodeLayout::Run& run, Cycle now,
                              Cycle l2Latency) {
  const size_t end =
      std::min(run.lastLine + 1 + config_.prefetch / config_.line, kernel.lines.size());
  Cycle ready = now;
  for (size_t index = run.firstLine; index < end; ++index) {
    Kernel::Line& line = kernel.lines[index];
    if (isEvicted(line.fill)) {
      const bool isPrefetched = index < capacity_ && (line.fill == 0 || fits(kernel));
      line = {kernel.lastFill = ++fills_, now + (isPrefetched ? config_.missLatency : l2Latency)};
    }
    if (index <= run.lastLine) ready = std::max(ready, line.arrival);
  }
  return ready;
}

void InstructionCache::fetchAll(const std::shared_ptr<const IssuePlan>& plan) {
  Kernel& kernel = enter(plan, ~uint64_t{0} - 1, false);
  for (Kernel::Line& line : kernel.lines) {
    if (isEvicted(line.fill)) line = {kernel.lastFill = ++fills_, 0};
  }
}

}  // namespace heddle::sim
