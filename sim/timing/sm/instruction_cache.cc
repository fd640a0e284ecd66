#include "sim/timing/sm/instruction_cache.h"

#include <algorithm>
#include <bit>

namespace heddle::sim {

InstructionCache::Kernel& InstructionCache::find(const std::shared_ptr<const IssuePlan>& plan) {
  const auto found = std::ranges::find(kernels_, plan, &Kernel::plan);
  if (found != kernels_.end()) return *found;
  Bytes held = plan->codeBytes();
  auto kept = kernels_.end();
  while (kept != kernels_.begin() && (held += std::prev(kept)->plan->codeBytes()) <= config_.size)
    --kept;
  kernels_.erase(kernels_.begin(), kept);
  Kernel& kernel = kernels_.emplace_back();
  kernel.plan = plan;
  kernel.arrivals.fill(kNever);
  kernel.missing = ~Pieces{0} >> (IssuePlan::kPieces - plan->pieces);
  return kernel;
}

InstructionCache::Pieces InstructionCache::missing(const std::shared_ptr<const IssuePlan>& plan,
                                                   Cycle now) {
  Kernel& kernel = find(plan);
  for (Pieces rest = kernel.missing; rest != 0; rest &= rest - 1) {
    if (kernel.arrivals[std::countr_zero(rest)] <= now) kernel.missing &= ~(rest & -rest);
  }
  return kernel.missing;
}

Cycle InstructionCache::fetch(const std::shared_ptr<const IssuePlan>& plan, const IssueInfo& first,
                              Cycle now, Cycle latency) {
  std::array<Cycle, IssuePlan::kPieces>& arrivals = find(plan).arrivals;
  const Bytes piecesInMiss = std::max<Bytes>(config_.prefetch / plan->pieceBytes, 1);
  const Cycle missTime = latency * std::max<Bytes>(plan->pieceBytes / config_.prefetch, 1);
  for (unsigned piece = first.piece; piece <= first.lastPiece; ++piece) {
    if (arrivals[piece] == kNever) {
      for (unsigned ahead = piece; ahead < std::min<Bytes>(piece + piecesInMiss, plan->pieces);
           ++ahead)
        arrivals[ahead] = std::min(arrivals[ahead], now + missTime);
    }
    now = std::max(now, arrivals[piece]);
  }
  return now;
}

}  // namespace heddle::sim
