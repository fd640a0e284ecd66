#include "sim/timing/sm/l1_policies.h"

#include <fmt/core.h>

#include "sim/execute/warps/block.h"
#include "sim/timing/policies/registry.h"
#include "sim/timing/sm/sub_core.h"

namespace heddle::sim {

bool L1Policies::areNeeded(const GpuConfig& config, const Interconnect& interconnect) {
  return interconnect.carriesDescriptions() ||
         config.l1.replacement.name != builtInPolicy(PolicyKind::Replacement) ||
         config.l1.prefetcher.name != builtInPolicy(PolicyKind::Prefetcher) ||
         config.sm.translation.name != builtInPolicy(PolicyKind::Translation);
}

L1Policies::L1Policies(const GpuConfig& config, unsigned sm, Interconnect& interconnect)
    : prefetcher("l1.prefetcher", config.l1.prefetcher),
      interconnect_(interconnect),
      translation_("sm.translation", config.sm.translation),
      current_{.sm = sm} {}

void L1Policies::arrives(const LineAccess& access, size_t index, const TimedWarp* warp, Cycle now,
                         CacheTags& l1) {
  current_ = {.line = access.line,
              .cycle = now,
              .sectors = access.sectors,
              .kind = warp != nullptr ? access.kind : AccessKind::Prefetch,
              .sm = current_.sm};
  if (warp != nullptr) {
    const Block& block = *warp->warp->block;
    const Dim3& grid = block.grid->launch().grid;
    current_.warp = warp->warp->slot;
    current_.instruction = warp->next - warp->plan;
    current_.lineIndex = index;
    current_.block = (uint64_t{block.index.z} * grid.y + block.index.y) * grid.x + block.index.x;
    current_.launch = block.grid->result.id;
  }
  l1.describe(current_);
  if (!prefetcher.policy || current_.kind != AccessKind::Load) return;
  prefetcher.tell(current_, PrefetchUnit::noteLoad(l1.peek(access.line), access.sectors));
}

Tick L1Policies::departs(const LineAccess& access, uint32_t mshr, Tick leaves) {
  current_.sectors = access.sectors;
  current_.cycle = leaves / kTicksPerCycle;
  if (interconnect_.carriesDescriptions()) interconnect_.describe(mshr, current_);
  return translation_ ? translate(access.write != WriteLog::kNone, leaves) : leaves;
}

Tick L1Policies::translate(bool isOrdered, Tick leaves) {
  const Cycle delay = translation_.ask(&AddressTranslation::translate, current_);
  if (delay > AddressTranslation::kLongestDelay) {
    translation_.refuse(fmt::format("held up a request for {} cycles, but the most is {}", delay,
                                    AddressTranslation::kLongestDelay));
  }
  // The L2 commits writes in order of arrival. So they keep their order, and no two requests of an
  // SM may arrive at the same tick.
  Tick done = std::max(leaves + ticksOf(delay), isOrdered ? lastWrite_ + 1 : 0);
  translatedAt_.erase(translatedAt_.begin(), translatedAt_.lower_bound(leaves));
  while (!translatedAt_.insert(done).second) ++done;
  if (isOrdered) lastWrite_ = done;
  return done;
}

void L1Policies::takeCounts(std::vector<PolicyCount>& counts) {
  prefetcher.policy.takeCounts(counts);
  translation_.takeCounts(counts);
}

}  // namespace heddle::sim
