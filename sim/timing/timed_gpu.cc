#include "sim/timing/timed_gpu.h"

#include <fmt/core.h>

#include "sim/exec/binding.h"
#include "sim/timing/sectors.h"

namespace heddle::sim {
namespace {

// With fewer SMs or partitions at work, handing them out costs more than it saves.
constexpr size_t kLeastToShare = 8;
// A profile samples a launch at most this often each time that it has grown by a factor of e.
constexpr Cycle kActivitySamples = 512;

unsigned threadsFor(const GpuConfig& config, const DeviceOptions& options) {
  // Observers, and the checker's record of global memory, are shared between SMs.
  return options.check || !options.observers.empty()
             ? 1
             : std::clamp(options.threads, 1U, config.sm.count);
}

std::vector<std::unique_ptr<Sm>> makeSms(const DeviceResources& device, unsigned threads,
                                         Interconnect& interconnect, Arena& arena) {
  std::vector<std::unique_ptr<Sm>> sms(device.config.sm.count);
  for (unsigned i = 0; i < sms.size(); ++i)
    sms[i] = std::make_unique<Sm>(device, i, i % threads, interconnect, arena);
  return sms;
}

// Calls visit(index) for each of `busy`, on the thread that the index belongs to if `shares`.
template <class Visit>
void forEachBusy(ThreadTeam& team, const std::vector<unsigned>& busy, bool shares, Visit visit) {
  if (!shares || team.size() == 1 || busy.size() < kLeastToShare) {
    std::ranges::for_each(busy, visit);
    return;
  }
  team.run([&](unsigned thread) {
    for (const unsigned index : busy) {
      if (index % team.size() == thread) visit(index);
    }
  });
}

void addProfile(RunningLaunch& launch, LaunchResult& result) {
  LaunchShare& sum = launch.shares.front();
  for (const LaunchShare& share : std::span(launch.shares).subspan(1)) {
    for (const UopProfile& profile : share.profiles) {
      sum.profileOf(profile.uop).states += profile.states;
      sum.profileOf(profile.uop).counters += profile.counters;
    }
  }
  result.uops.reserve(sum.profiles.size());
  for (const uint32_t number : sum.profileNumbers) {
    if (number == 0) continue;
    UopProfile& profile = result.uops.emplace_back(sum.profiles[number - 1]);
    const uint64_t issues = profile.counters[Counter::IssuedUops] =
        profile.states[WarpState::Issuing];
    const IssueInfo& info = launch.plan->uops[profile.uop];
    for (size_t use = 0; use < info.units.size(); ++use) {
      if (info.units[use] >= kMaxUnits) continue;
      result.unitCycles[info.units[use]] +=
          issues * (info.busy[use] + (use == 0 ? info.matrixCycles : 0));
    }
  }
}

}  // namespace

TimedGpu::TimedGpu(const DeviceResources& device, const DeviceOptions& options)
    : device_(device),
      options_(options),
      team_(threadsFor(device.config, options)),
      interconnect_(device.config, team_.size()),
      sms_(makeSms(device_, team_.size(), interconnect_, arena_)),
      dispatcher_(device.config, sms_),
      faults_(sms_.size()),
      gpcPortsInUse_(gpcCount(device.config)) {
  if (const Bytes rate = device.config.interconnect.gpcBytesPerCycle; rate != 0) {
    const Tick sector =
        SmClock(device.config.sm.clock).ticksIn(kSectorBytes, l2ClockOf(device.config));
    gpcSectorTime_ = static_cast<double>(sector) / static_cast<double>(rate);
  }
  for (const std::unique_ptr<Sm>& sm : sms_) logs_.push_back(&sm->log);
  partitions_.reserve(interconnect_.partitions());
  for (unsigned i = 0; i < interconnect_.partitions(); ++i) {
    partitions_.emplace_back(device.config, i, i % team_.size(), interconnect_, logs_, arena_);
  }
}

std::shared_ptr<const IssuePlan> TimedGpu::planFor(const std::shared_ptr<const Program>& program) {
  if (const auto found = plans_.find(program); found != plans_.end()) return found->second;
  std::erase_if(plans_, [](const auto& entry) { return entry.first.expired(); });
  return plans_[program] = std::make_shared<IssuePlan>(planIssue(*program, device_.config));
}

RunningLaunch& TimedGpu::start(std::unique_ptr<Grid> grid, Cycle at) {
  if (idle()) {
    now_ = std::max(now(), at);
    skipped_ = 0;
    if (options_.flushCaches) {
      std::ranges::for_each(partitions_, &MemoryPartition::flush);
      std::ranges::for_each(sms_, &Sm::flushCode);
    }
  }
  auto launch = std::make_unique<RunningLaunch>();
  const Program& program = grid->program();
  launch->plan = planFor(grid->launch().program);
  launch->start = launch->end = std::max(now(), at) - skipped_;
  launch->skippedBefore = skipped_;
  const GpuConfig& config = device_.config;
  const SmClock clock(config.sm.clock);
  launch->firstBlockAt = launch->start + config.launch.startCycles +
                         (grid->launch().fromGraph ? 0 : clock.cyclesIn(config.launch.setup));
  launch->coldLatency = interconnect_.roundTrip() + config.l1.latency +
                        (options_.flushCaches ? meanDramCycles(config) : 0);
  launch->shares.resize(team_.size());
  for (LaunchShare& share : launch->shares) {
    share.ptxBlocks.resize(program.ptxBlocks.size());
    if (options_.profile) share.profileNumbers.resize(program.uops.size());
  }
  const Handler allocates = bindIntrinsic(Intrinsic::Malloc).handler;
  const Handler frees = bindIntrinsic(Intrinsic::Free).handler;
  launch->usesHeap = std::ranges::any_of(program.uops, [&](const Uop& uop) {
    return uop.handler == allocates || uop.handler == frees;
  });
  const int priority = grid->launch().priority;
  launch->grid = std::move(grid);
  const auto later = std::ranges::find_if(
      launches_, [&](const auto& other) { return other->grid->launch().priority > priority; });
  return **launches_.insert(later, std::move(launch));
}

// A cluster's SMs are in one GPC, and so on one thread only if the threads divide the GPCs.
bool TimedGpu::needsOneThread() const {
  const bool splitsGpcs = gpcCount(device_.config) % team_.size() != 0;
  return std::ranges::any_of(launches_, [&](const auto& launch) {
    return launch->usesHeap || (splitsGpcs && launch->grid->blocksPerCluster > 1);
  });
}

void TimedGpu::runSms(Cycle end, std::string& printed) {
  busy_.clear();
  for (const std::unique_ptr<Sm>& sm : sms_) {
    if (sm->hasWork()) busy_.push_back(sm->index());
  }
  forEachBusy(team_, busy_, !needsOneThread(), [&](unsigned sm) {
    try {
      sms_[sm]->run(now_, end);
    } catch (...) {
      faults_[sm] = std::current_exception();
    }
  });
  for (const unsigned sm : busy_) {
    if (!sms_[sm]->printed.empty()) printed += std::exchange(sms_[sm]->printed, {});
  }
  for (const unsigned sm : busy_) {
    if (faults_[sm]) std::rethrow_exception(faults_[sm]);
  }
}

// SMs run alone within a window, so each gets the share of its GPC's link that the last one shows.
void TimedGpu::shareGpcLinks() {
  if (gpcSectorTime_ == 0) return;
  std::ranges::fill(gpcPortsInUse_, 0);
  const size_t gpcs = gpcPortsInUse_.size();
  for (const unsigned sm : busy_) gpcPortsInUse_[sm % gpcs] += sms_[sm]->loadStore().replyPortUse();
  for (const unsigned sm : busy_) {
    sms_[sm]->loadStore().slowReplies(
        static_cast<Tick>(gpcPortsInUse_[sm % gpcs] * gpcSectorTime_));
  }
}

void TimedGpu::runPartitions(Tick horizon) {
  busy_.clear();
  for (unsigned i = 0; i < partitions_.size(); ++i) {
    if (partitions_[i].hasWork(horizon)) busy_.push_back(i);
  }
  forEachBusy(team_, busy_, true,
              [&](unsigned partition) { partitions_[partition].advance(horizon); });
}

bool TimedGpu::hasEnded(RunningLaunch& launch) const {
  if (launch.clustersDone < launch.grid->clusterCount()) return false;
  for (const LaunchShare& share : launch.shares) {
    if (share.requestsInFlight != 0) return false;
    launch.end = std::max(launch.end, share.lastReply);
  }
  return launch.end <= now_;
}

Cycle TimedGpu::cyclesOf(const RunningLaunch& launch, Cycle until) const {
  return until - std::min(until, launch.start) + skipped_ - launch.skippedBefore;
}

LaunchResult TimedGpu::resultOf(RunningLaunch& launch) const {
  LaunchResult& result = launch.grid->result;
  for (const LaunchShare& share : launch.shares) {
    result.counters += share.counters;
    result.warpStates += share.warpStates;
    for (size_t i = 0; i < share.ptxBlocks.size(); ++i) {
      result.ptxBlocks[i].warps += share.ptxBlocks[i].warps;
      result.ptxBlocks[i].threads += share.ptxBlocks[i].threads;
    }
  }
  if (options_.profile) addProfile(launch, result);
  result.counters[Counter::IssuedUops] = result.warpStates[WarpState::Issuing];
  const SmClock clock(device_.config.sm.clock);
  result.timed = true;
  result.estimated = skipped_ != launch.skippedBefore;
  result.cycles = cyclesOf(launch, launch.end);
  result.start = clock.timeOf(launch.start + launch.skippedBefore);
  result.duration = clock.timeOf(result.cycles);
  return launch.grid->takeResult();
}

void TimedGpu::sampleActivity(RunningLaunch& launch) const {
  std::vector<ActivitySample>& samples = launch.grid->result.activity;
  const Cycle cycles = cyclesOf(launch, now_);
  if (cycles <= (samples.empty() ? 0 : samples.back().cycles + cycles / kActivitySamples)) return;
  Counters counters;
  counters[Counter::ActiveSmCycles] = dispatcher_.uncountedSmCycles(launch, now_);
  int64_t liveCycles = 0;  // a warp's start may lie ahead
  for (const LaunchShare& share : launch.shares) {
    counters += share.counters;
    counters[Counter::IssuedUops] += share.warpStates[WarpState::Issuing];
    liveCycles += static_cast<int64_t>(share.liveWarps * now_ - share.liveSince);
  }
  counters[Counter::WarpCycles] += std::max<int64_t>(liveCycles, 0);
  samples.push_back({cycles, activitiesIn(counters)});
}

void TimedGpu::runWindow(std::vector<LaunchResult>& ended, std::string& printed) {
  const Cycle end = now_ + std::min(interconnect_.roundTrip(), SubCore::kLongestWindow);
  for (const std::unique_ptr<RunningLaunch>& launch : launches_) {
    if (launch->firstBlockAt >= end) continue;
    // A later launch gets only the room that the earlier ones have no use for.
    if (!dispatcher_.dispatch(*launch, now_, end)) break;
  }
  runSms(end, printed);
  shareGpcLinks();
  runPartitions(ticksOf(end) + interconnect_.latency);
  device_.heap.recycle();
  now_ = end;
  dispatcher_.collect(now_);

  std::erase_if(launches_, [&](const std::unique_ptr<RunningLaunch>& launch) {
    if (!hasEnded(*launch)) return false;
    ended.push_back(resultOf(*launch));
    return true;
  });
  for (const std::unique_ptr<RunningLaunch>& launch : launches_) {
    if (options_.profile) sampleActivity(*launch);
    if (!options_.maxCycles || cyclesOf(*launch, now_) <= *options_.maxCycles) continue;
    throw KernelFault(
        FaultKind::CycleLimit,
        fmt::format("kernel {} was stopped after {} cycles:{}", launch->grid->kernelName(),
                    *options_.maxCycles, dispatcher_.describe(*launch)));
  }
}

Progress TimedGpu::progress() const {
  const RunningLaunch& launch = *launches_.front();
  const Grid& grid = *launch.grid;
  return {grid.program().name, launch.clustersDone * grid.blocksPerCluster,
          grid.launch().grid.volume(), cyclesOf(launch, now_)};
}

void TimedGpu::preload(Address address, uint64_t bytes) {
  if (bytes == 0 || options_.flushCaches) return;
  const Address end = address + bytes;
  // What comes before the last cacheful would be evicted anyway.
  address = end - std::min(bytes, 2 * device_.config.l2.size);
  const auto lineOf = [&](size_t i) { return static_cast<LineNumber>(address / kLineBytes + i); };
  interconnect_.forEachHome((end - 1) / kLineBytes - address / kLineBytes + 1, lineOf,
                            [&](size_t i, Interconnect::Home home) {
                              partitions_[home.partition].preload(home.slice, lineOf(i),
                                                                  kAllSectors);
                            });
}

bool TimedGpu::runsAlone(const RunningLaunch& launch) const {
  return launch.clustersStarted != 0 && std::ranges::all_of(launches_, [&](const auto& other) {
           return other.get() == &launch || other->clustersStarted == other->clustersDone;
         });
}

void TimedGpu::warm(std::span<const UntimedAccess> accesses) {
  const auto lineOf = [&](size_t i) { return static_cast<LineNumber>(accesses[i].access.line); };
  std::vector<Interconnect::Home> homes(accesses.size());
  interconnect_.forEachHome(accesses.size(), lineOf, [&](size_t i, Interconnect::Home home) {
    homes[i] = home;
    partitions_[home.partition].prefetchTags(home.slice, lineOf(i), accesses[i].sm);
  });
  for (size_t i = 0; i < accesses.size(); ++i)
    partitions_[homes[i].partition].warm(homes[i].slice, accesses[i].access, accesses[i].sm);
}

uint64_t TimedGpu::linesBroughtToL2() const {
  uint64_t lines = 0;
  for (const MemoryPartition& partition : partitions_) lines += partition.linesBrought();
  return lines;
}

Cycle TimedGpu::l2Backlog() const {
  Cycle until = now_;
  for (const MemoryPartition& partition : partitions_)
    until = std::max(until, cycleAtOrAfter(partition.busyUntil()));
  return until - now_;
}

std::vector<Tick> TimedGpu::l2Work() const {
  std::vector<Tick> work;
  for (const MemoryPartition& partition : partitions_) partition.listWork(work);
  return work;
}

}  // namespace heddle::sim
