#include "sim/timing/sm/sm_watcher.h"

#include "sim/execute/warps/block.h"

namespace heddle::sim {
namespace {

WarpId idOf(const Warp& warp) {
  const Block& block = *warp.block;
  return {{block.grid->result.id, block.smIndex, block.index}, warp.index, warp.slot};
}

UopProfile* profileOfNext(const TimedWarp& warp) {
  return warp.stats->isProfiled() ? &warp.stats->profileOf(warp.next - warp.plan) : nullptr;
}

}  // namespace

SmWatcher::SmWatcher(const DeviceResources& device)
    : config_(device.config), observers_(device.observers) {
  std::ranges::copy_if(observers_, std::back_inserter(ofInstructions_),
                       &Observer::wantsInstructions);
}

void SmWatcher::started(const TimedWarp& warp) const {
  ++warp.stats->liveWarps;
  warp.stats->liveSince += warp.startedAt;
  for (Observer* observer : observers_) observer->warpStarted(idOf(*warp.warp), warp.startedAt);
}

void SmWatcher::issued(const TimedWarp& warp, const WarpStateCycles& states, Cycle now) {
  const Program& program = warp.warp->block->grid->program();
  const auto uop = static_cast<uint32_t>(warp.next - warp.plan);
  const UopInfo& info = program.info[uop];
  const bool isFree = info.machineOp == UopInfo::kFree;
  issue_.emplace(Issue{
      idOf(*warp.warp), now, warp.warp->active, program, uop, program.origins[info.firstOrigin],
      isFree ? std::string_view() : config_.machineOps[info.machineOp].name, states});
  for (Observer* observer : ofInstructions_) observer->issued(*issue_);
}

void SmWatcher::accessed(const TimedWarp& warp, const Counters& counters, Processor& sm) {
  warp.stats->counters += counters;
  if (UopProfile* profile = profileOfNext(warp)) profile->counters += counters;
  if (!issue_) return;
  lines_.clear();
  for (const LineAccess& access : sm.request.lines)
    lines_.push_back({access.line * kLineBytes, access.sectors, access.kind});
  for (Observer* observer : ofInstructions_)
    observer->accessed(*issue_, {sm.laneAccesses, lines_, counters});
  sm.laneAccesses.clear();
}

void SmWatcher::ended(const TimedWarp& warp, Cycle end) const {
  --warp.stats->liveWarps;
  warp.stats->liveSince -= warp.startedAt;
  if (UopProfile* profile = profileOfNext(warp))
    profile->states[warp.stallReason] += end - warp.stalledSince;
  for (Observer* observer : observers_) observer->warpEnded(idOf(*warp.warp), end);
}

}  // namespace heddle::sim
