#include "sim/timing/gpu/dispatcher.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/model/gpc_layout.h"

namespace heddle::sim {
namespace {

constexpr unsigned kDescribedClusters = 4;
// This only tunes the host, which prefetches what it needs of so many ending clusters.
constexpr size_t kPlacementsAhead = 6;

uint32_t registersOfBlock(const Grid& grid) {
  const uint32_t granule = grid.config().sm.registerGranule;
  return (grid.result.occupancy.registersPerThread + granule - 1) / granule * granule * kWarpSize *
         grid.warpsPerBlock;
}

}  // namespace

Dispatcher::Dispatcher(const GpuConfig& config, SmArray& sms)
    : config_(config),
      array_(sms),
      sms_(sms.all()),
      gpcs_(GpcLayout(config.sm).count()),
      policy_("launch.block_scheduler", config.launch.blockScheduler),
      interval_(
          std::max(SmClock(config.sm.clock).ticksIn(config.launch.blockInterval), kTicksPerCycle)),
      usages_(sms_.size()) {
  for (const std::unique_ptr<Sm>& sm : sms_) gpcs_[sm->place().gpc].push_back(sm->index());
}

uint32_t Dispatcher::room(unsigned sm, const RunningLaunch& launch) const {
  const SmUsage& usage = usages_[sm];
  const Grid& grid = *launch.grid;
  const Occupancy& occupancy = grid.result.occupancy;
  if (usage.blocks == 0) return occupancy.blocksPerSm;
  const auto resident = std::ranges::find(usage.launches, &launch, &ResidentLaunch::launch);
  const uint32_t own = resident == usage.launches.end() ? 0 : resident->blocks;
  if (own == occupancy.blocksPerSm ||
      (own == usage.blocks && usage.carveout >= occupancy.carveout)) {
    return occupancy.blocksPerSm - own;
  }
  const uint32_t barriers = config_.sm.barriers == 0 ? 0 : grid.program().barriers;
  // The split between L1 and shared memory changes only on an empty SM.
  return std::min<uint64_t>(
      {occupancy.blocksPerSm - own, config_.sm.maxBlocks - usage.blocks,
       (config_.sm.maxThreads / kWarpSize - usage.warps) / grid.warpsPerBlock,
       (config_.sm.registers - usage.registers) / std::max(registersOfBlock(grid), 1U),
       barriers == 0 ? kNever : (config_.sm.barriers - usage.barriers) / barriers,
       occupancy.sharedPerBlock == 0 ? kNever
                                     : (usage.carveout - usage.shared) / occupancy.sharedPerBlock});
}

class Dispatcher::View final : public SmsView {
 public:
  View(const Dispatcher& dispatcher, const RunningLaunch& launch)
      : dispatcher_(dispatcher), launch_(launch) {}

  unsigned count() const override { return dispatcher_.sms_.size(); }
  unsigned room(unsigned sm) const override { return dispatcher_.room(checked(sm), launch_); }
  unsigned residentBlocks(unsigned sm) const override {
    return dispatcher_.usages_[checked(sm)].blocks;
  }
  unsigned gpcOf(unsigned sm) const override { return dispatcher_.sms_[checked(sm)]->place().gpc; }

 private:
  unsigned checked(unsigned sm) const {
    if (sm < count()) return sm;
    throw InputError(fmt::format("it asked about SM {} of {}", sm, count()));
  }

  const Dispatcher& dispatcher_;
  const RunningLaunch& launch_;
};

bool Dispatcher::askPolicy(const RunningLaunch& launch) {
  unsigned firstWithRoom = 0;
  while (firstWithRoom < sms_.size() && room(firstWithRoom, launch) == 0) ++firstWithRoom;
  if (firstWithRoom == sms_.size()) return false;
  const Grid& grid = *launch.grid;
  const Dim3& extent = grid.launch().grid;
  const NextBlock block{grid.result.id,
                        launch.clustersStarted,
                        extent.x,
                        extent.y,
                        extent.z,
                        grid.result.occupancy.blocksPerSm,
                        cycleAtOrAfter(freeAt_)};
  const unsigned sm = policy_.ask(&BlockScheduler::choose, block, View(*this, launch));
  if (sm == BlockScheduler::kWait) {
    if (sparePlacements_.size() == placements_.size())
      policy_.refuse("chose to wait while the GPU is empty");
    return false;
  }
  if (sm >= sms_.size()) policy_.refuseChoice("SM", sm, sms_.size());
  if (room(sm, launch) == 0) policy_.refuse(fmt::format("chose SM {}, which has no room", sm));
  chosen_.assign(1, sm);
  return true;
}

bool Dispatcher::chooseSms(const RunningLaunch& launch) {
  const unsigned count = sms_.size();
  const uint32_t needed = launch.grid->blocksPerCluster;
  if (needed == 1) {
    if (policy_ && !launch.grid->launch().cooperative) return askPolicy(launch);
    for (unsigned tried = 0; tried < count; ++tried) {
      const unsigned sm = std::exchange(cursor_, cursor_ + 1 == count ? 0 : cursor_ + 1);
      if (room(sm, launch) == 0) continue;
      chosen_.assign(1, sm);
      return true;
    }
    return false;
  }
  std::vector<uint32_t> rooms;
  for (size_t tried = 0; tried < gpcs_.size(); ++tried) {
    const std::vector<unsigned>& gpc = gpcs_[cursor_ % gpcs_.size()];
    cursor_ = (cursor_ + 1) % gpcs_.size();
    rooms.clear();
    for (const unsigned sm : gpc) rooms.push_back(room(sm, launch));
    chosen_.clear();
    while (chosen_.size() < needed) {
      const auto emptiest = std::ranges::max_element(rooms);
      if (*emptiest == 0) break;
      --*emptiest;
      chosen_.push_back(gpc[emptiest - rooms.begin()]);
    }
    if (chosen_.size() == needed) return true;
  }
  return false;
}

void Dispatcher::allocate(unsigned sm, Placement& placement) {
  SmUsage& usage = usages_[sm];
  const Grid& grid = *placement.launch->grid;
  const Occupancy& occupancy = grid.result.occupancy;
  // A kernel starts with an empty L1, since other SMs may have written to what it holds.
  if (usage.blocks == 0 &&
      (usage.lastLaunch != grid.result.id || usage.carveout != occupancy.carveout)) {
    usage.carveout = occupancy.carveout;
    usage.lastLaunch = grid.result.id;
    array_.resetCaches(sm, usage.carveout, placement.launch->coldMissLatency);
  }
  ++usage.blocks;
  usage.warps += grid.warpsPerBlock;
  usage.registers += registersOfBlock(grid);
  usage.barriers += grid.program().barriers;
  usage.shared += occupancy.sharedPerBlock;
  auto resident = std::ranges::find(usage.launches, placement.launch, &ResidentLaunch::launch);
  if (resident == usage.launches.end())
    resident =
        usage.launches.insert(resident, {.launch = placement.launch, .since = placement.start});
  ++resident->blocks;
  resident->since = std::min(resident->since, placement.start);
}

void Dispatcher::release(unsigned sm, const Placement& placement) {
  SmUsage& usage = usages_[sm];
  RunningLaunch& launch = *placement.launch;
  --usage.blocks;
  usage.warps -= launch.grid->warpsPerBlock;
  usage.registers -= registersOfBlock(*launch.grid);
  usage.barriers -= launch.grid->program().barriers;
  usage.shared -= launch.grid->result.occupancy.sharedPerBlock;
  if (launch.clustersStarted < launch.grid->clusterCount()) {
    usage.freedAt.push_back(placement.end);
    withFreedRoom_.add(sm);
  }
  const auto resident = std::ranges::find(usage.launches, &launch, &ResidentLaunch::launch);
  resident->until = std::max(resident->until, placement.end);
  if (--resident->blocks != 0) return;
  launch.workerStats[0].counters[Counter::ActiveSmCycles] += resident->until - resident->since;
  usage.launches.erase(resident);
}

void Dispatcher::retire(Placement& placement) {
  RunningLaunch& launch = *placement.launch;
  for (size_t rank = 0; rank < placement.sms.size(); ++rank) {
    Block& block = *placement.cluster.blocks[rank];
    for (Observer* observer : launch.grid->device.observers) {
      observer->blockEnded({launch.grid->result.id, block.smIndex, block.index}, placement.start,
                           placement.end);
    }
    const unsigned sm = rank == 0 ? placement.firstSm : placement.sms[rank]->index();
    array_.release(sm, block);
    release(sm, placement);
  }
  launch.end = std::max(launch.end, placement.end);
  ++launch.clustersDone;
  placement.launch = nullptr;
  sparePlacements_.push_back(&placement);
}

void Dispatcher::collect(std::vector<Placement*>& ending, Cycle now) {
  auto kept = ending.begin();
  pipelineOnHost<kPlacementsAhead>(
      std::span(ending), [](const Placement* placement) { prefetchObject(*placement); },
      [&](const Placement* placement) {
        prefetchOnHost(static_cast<const void*>(placement->cluster.blocks.data()));
        prefetchOnHost(static_cast<const void*>(placement->sms.data()));
        prefetchObject(usages_[placement->firstSm]);
        array_.prefetchOrders(placement->firstSm);
      },
      [&](const Placement* placement) {
        prefetchOnHost(usages_[placement->firstSm].launches.data());
      },
      [&](Placement* placement) {
        if (placement->end < now) return retire(*placement);
        *kept++ = placement;
      });
  ending.erase(kept, ending.end());
}

bool Dispatcher::dispatch(RunningLaunch& launch, Cycle start, Cycle end) {
  Grid& grid = *launch.grid;
  if (launch.clustersStarted == grid.clusterCount()) return true;
  if (launch.pausesDispatch) return false;
  // Each launch spreads from the first SM, so that its time does not depend on the last one's size.
  if (launch.clustersStarted == 0 && sparePlacements_.size() == placements_.size()) cursor_ = 0;
  freeAt_ = std::max(freeAt_, ticksOf(std::max(start, launch.firstBlockAt)));
  for (; launch.clustersStarted < grid.clusterCount(); ++launch.clustersStarted) {
    if (freeAt_ >= ticksOf(end) || !chooseSms(launch)) return false;
    if (sparePlacements_.empty())
      sparePlacements_.push_back(placements_.emplace_back(std::make_unique<Placement>()).get());
    Placement& placement = *sparePlacements_.back();
    sparePlacements_.pop_back();
    placement.launch = &launch;
    placement.cluster.start(grid, launch.clustersStarted);
    placement.cluster.blocks.resize(chosen_.size());
    placement.warpsLeft = placement.cluster.liveWarps;
    placement.start = cycleAtOrAfter(freeAt_);
    freeAt_ += interval_ * chosen_.size();
    for (const unsigned sm : chosen_) {
      std::deque<Cycle>& freedAt = usages_[sm].freedAt;
      if (freedAt.empty()) continue;
      placement.start = std::max(placement.start, freedAt.front() + config_.launch.blockLatency);
      freedAt.pop_front();
    }
    placement.end = placement.start;
    placement.sms.clear();
    placement.firstSm = chosen_.front();
    for (const unsigned sm : chosen_) {
      allocate(sm, placement);
      array_.admit(sm, placement, placement.sms.size());
      placement.sms.push_back(sms_[sm].get());
    }
    // Its blocks can reach each other from the start.
    if (chosen_.size() > 1) {
      for (const unsigned sm : chosen_) array_.carryOutOrders(sm);
      for (Sm* sm : placement.sms) sm->startArrivals(start);
    }
  }
  withFreedRoom_.forEach([&](unsigned sm) { usages_[sm].freedAt.clear(); });
  withFreedRoom_.clear();
  return true;
}

Cycle Dispatcher::uncountedSmCycles(const RunningLaunch& launch, Cycle now) const {
  Cycle cycles = 0;
  for (const SmUsage& usage : usages_) {
    const auto resident = std::ranges::find(usage.launches, &launch, &ResidentLaunch::launch);
    if (resident != usage.launches.end()) cycles += now - std::min(now, resident->since);
  }
  return cycles;
}

std::vector<Placement*> Dispatcher::placementsOf(const RunningLaunch& launch) const {
  std::vector<Placement*> found;
  for (const std::unique_ptr<Placement>& placement : placements_) {
    if (placement->launch == &launch && placement->warpsLeft != 0) found.push_back(placement.get());
  }
  return found;
}

std::string Dispatcher::describe(const RunningLaunch& launch) const {
  std::string text;
  unsigned count = 0;
  for (const Placement* placement : placementsOf(launch)) {
    if (++count <= kDescribedClusters) text += placement->cluster.describeWarps();
  }
  if (count > kDescribedClusters) {
    text += "\n  and " +
            std::to_string((count - kDescribedClusters) * launch.grid->blocksPerCluster) +
            " more blocks are running";
  }
  return text;
}

}  // namespace heddle::sim
