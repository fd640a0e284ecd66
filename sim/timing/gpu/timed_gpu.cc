#include "sim/timing/gpu/timed_gpu.h"

#include <fmt/core.h>

#include "sim/model/gpc_layout.h"
#include "sim/model/sectors.h"

namespace heddle::sim {
namespace {

// This only tunes the host. With fewer SMs or partitions at work, threads cost more than they save.
constexpr size_t kLeastForThreads = 8;
// A profile samples a launch at most this often each time that it has grown by a factor of e.
constexpr Cycle kActivitySamples = 512;
// Shorter windows would cost the host much and change little.
constexpr Cycle kShortestWindow = 32;

// Returns the length of a window. Nothing that an SM does has an effect sooner: neither does a
// reply come back, nor does a new block take the place of one that ends.
Cycle windowFor(const GpuConfig& config, const Interconnect& interconnect) {
  return std::min({interconnect.roundTrip(), SubCore::kLongestWindow,
                   std::max<Cycle>(config.launch.blockLatency, kShortestWindow)});
}

unsigned threadsFor(const GpuConfig& config, const DeviceOptions& options) {
  // Observers, and the checker's record of global memory, are shared between SMs.
  return options.check || !options.observers.empty()
             ? 1
             : std::clamp(options.threads, 1U, config.sm.count);
}

std::vector<std::unique_ptr<Sm>> makeSms(const DeviceResources& device, unsigned threads,
                                         Interconnect& interconnect, Arena& arena) {
  const GpcLayout layout(device.config.sm);
  std::vector<std::unique_ptr<Sm>> sms;
  for (const unsigned gpc : layout.gpcOfEachSm()) {
    const unsigned index = sms.size();
    const unsigned thread = (layout.count() % threads == 0 ? gpc : index) % threads;
    sms.push_back(std::make_unique<Sm>(device, SmPlace{index, gpc, thread}, interconnect, arena));
  }
  return sms;
}

// Calls visit(index) for each of `busy`, on the host thread threadOf(index) if `mayUseThreads`.
// What a call throws is kept in faults[index].
template <class ThreadOf, class Visit>
void forEachBusy(ThreadTeam& team, const std::vector<unsigned>& busy, bool mayUseThreads,
                 std::vector<std::exception_ptr>& faults, ThreadOf threadOf, Visit visit) {
  const auto tryVisit = [&](unsigned index) {
    try {
      visit(index);
    } catch (...) {
      faults[index] = std::current_exception();
    }
  };
  if (!mayUseThreads || team.size() == 1 || busy.size() < kLeastForThreads) {
    std::ranges::for_each(busy, tryVisit);
    return;
  }
  team.run([&](unsigned thread) {
    for (const unsigned index : busy) {
      if (threadOf(index) == thread) tryVisit(index);
    }
  });
}

void addProfile(RunningLaunch& launch, LaunchResult& result) {
  WorkerStats& sum = launch.workerStats.front();
  for (const WorkerStats& stats : std::span(launch.workerStats).subspan(1)) {
    for (const UopProfile& profile : stats.profiles) {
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
          issues * (info.busy[use] + (use == 0 ? info.wgmmaCycles : 0));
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
      faults_(std::max<size_t>(sms_.size(), interconnect_.partitions())),
      gpcLinks_(device.config),
      window_(windowFor(device.config, interconnect_)) {
  for (const std::unique_ptr<Sm>& sm : sms_) logs_.push_back(&sm->log);
  partitions_.reserve(interconnect_.partitions());
  for (unsigned i = 0; i < interconnect_.partitions(); ++i) {
    partitions_.emplace_back(device.config, i, i % team_.size(), interconnect_, logs_, arena_);
  }
}

std::shared_ptr<const IssuePlan> TimedGpu::planFor(const std::shared_ptr<const Program>& program) {
  if (const auto found = plans_.find(program); found != plans_.end()) return found->second;
  // Looking at each plan for each new kernel would take quadratic time.
  if (std::has_single_bit(plans_.size())) {
    std::erase_if(plans_, [](const auto& entry) { return entry.first.expired(); });
  }
  return plans_[program] = std::make_shared<IssuePlan>(planIssue(*program, device_.config));
}

void TimedGpu::flushIfWanted() {
  if (!options_.flushCaches || !idle()) return;
  std::ranges::for_each(partitions_, &MemoryPartition::flush);
  for (const std::unique_ptr<Sm>& sm : sms_) sm->code().flush();
}

RunningLaunch& TimedGpu::start(std::unique_ptr<Grid> grid, Cycle at) {
  if (idle()) {
    now_ = std::max(now(), at);
    skipped_ = 0;
  }
  flushIfWanted();
  auto launch = std::make_unique<RunningLaunch>();
  const Program& program = grid->program();
  launch->plan = planFor(grid->launch().program);
  // The last window may have run past the end of the launch that this one follows.
  launch->start = launch->end = std::max(now() - std::min(now_, window_), at) - skipped_;
  launch->skippedBefore = skipped_;
  launch->l2WorkBefore = l2Work();
  const GpuConfig& config = device_.config;
  const SmClock clock(config.sm.clock);
  // A profiler that flushes the caches launches each of a graph's kernels by itself.
  const bool hidesSetup = grid->launch().fromGraph && !options_.flushCaches;
  launch->firstBlockAt = launch->start + config.launch.startCycles +
                         (hidesSetup ? 0 : clock.cyclesIn(config.launch.setup));
  launch->coldMissLatency = interconnect_.roundTrip() + config.sm.fetchLatency +
                            (options_.flushCaches ? meanDramCycles(config) : 0);
  launch->workerStats.resize(team_.size());
  for (WorkerStats& stats : launch->workerStats) {
    stats.ptxBlocks.resize(program.ptxBlocks.size());
    if (options_.profile) stats.profileNumbers.resize(program.uops.size());
  }
  const int priority = grid->launch().priority;
  launch->grid = std::move(grid);
  const auto later = std::ranges::find_if(
      launches_, [&](const auto& other) { return other->grid->launch().priority > priority; });
  return **launches_.insert(later, std::move(launch));
}

// A cluster's SMs are in one GPC, and so on one thread only if the threads divide the GPCs.
bool TimedGpu::needsOneThread() const {
  const bool splitsGpcs = GpcLayout(device_.config.sm).count() % team_.size() != 0;
  return std::ranges::any_of(launches_, [&](const auto& launch) {
    return launch->plan->usesHeap || (splitsGpcs && launch->grid->blocksPerCluster > 1);
  });
}

void TimedGpu::runSms(Cycle end, std::string& printed) {
  busy_.clear();
  for (const std::unique_ptr<Sm>& sm : sms_) {
    if (sm->hasWork()) busy_.push_back(sm->index());
  }
  forEachBusy(
      team_, busy_, !needsOneThread(), faults_,
      [&](unsigned sm) { return sms_[sm]->place().thread; },
      [&](unsigned sm) { sms_[sm]->run(now_, end); });
  for (const unsigned sm : busy_) {
    sms_[sm]->log.commitUnsent();
    if (!sms_[sm]->printed.empty()) printed += std::exchange(sms_[sm]->printed, {});
  }
  throwFirstFault();
}

void TimedGpu::throwFirstFault() const {
  for (const unsigned index : busy_) {
    if (faults_[index]) std::rethrow_exception(faults_[index]);
  }
}

void TimedGpu::runPartitions(Tick horizon) {
  busy_.clear();
  for (unsigned i = 0; i < partitions_.size(); ++i) {
    if (partitions_[i].hasWork(horizon)) busy_.push_back(i);
  }
  forEachBusy(
      team_, busy_, true, faults_, [&](unsigned partition) { return partition % team_.size(); },
      [&](unsigned partition) { partitions_[partition].advance(horizon); });
  throwFirstFault();
}

bool TimedGpu::hasEnded(RunningLaunch& launch) const {
  if (launch.clustersDone < launch.grid->clusterCount()) return false;
  for (const WorkerStats& stats : launch.workerStats) {
    if (stats.requestsInFlight != 0) return false;
    launch.end = std::max(launch.end, stats.lastReply);
  }
  return launch.end <= now_;
}

Cycle TimedGpu::cyclesOf(const RunningLaunch& launch, Cycle until) const {
  return until - std::min(until, launch.start) + skipped_ - launch.skippedBefore;
}

LaunchResult TimedGpu::resultOf(RunningLaunch& launch) const {
  LaunchResult& result = launch.grid->result;
  for (const WorkerStats& stats : launch.workerStats) {
    result.counters += stats.counters;
    result.warpStates += stats.warpStates;
    for (size_t i = 0; i < stats.ptxBlocks.size(); ++i) {
      result.ptxBlocks[i].warps += stats.ptxBlocks[i].warps;
      result.ptxBlocks[i].threads += stats.ptxBlocks[i].threads;
    }
  }
  if (options_.profile) addProfile(launch, result);
  result.counters[Counter::IssuedUops] = result.warpStates[WarpState::Issuing];
  if (const uint64_t written = result.counters[Counter::DramWriteBytes]; written != 0) {
    uint64_t queued = 0;
    for (const MemoryPartition& partition : partitions_) queued += partition.queuedWriteBytes();
    result.counters[Counter::DramQueuedBytes] = std::min(written, queued);
  }
  std::vector<Tick> work = l2Work();
  std::ranges::transform(work, launch.l2WorkBefore, work.begin(), std::minus());
  result.counters[Counter::L2BusiestCycles] = std::ranges::max(work) / ticksOf(1);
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
  int64_t liveCycles = 0;  // This is signed, because a warp's start may lie ahead.
  for (const WorkerStats& stats : launch.workerStats) {
    counters += stats.counters;
    launch.grid->countInstructions(stats.ptxBlocks, counters);
    counters[Counter::IssuedUops] += stats.warpStates[WarpState::Issuing];
    liveCycles += static_cast<int64_t>(stats.liveWarps * now_ - stats.liveSince);
  }
  counters[Counter::WarpCycles] += std::max<int64_t>(liveCycles, 0);
  samples.push_back({cycles, activitiesIn(counters)});
}

void TimedGpu::runWindow(std::vector<LaunchResult>& ended, std::string& printed) {
  const Cycle end = now_ + window_;
  for (const std::unique_ptr<RunningLaunch>& launch : launches_) {
    if (launch->firstBlockAt >= end) continue;
    // A later launch gets only the room that the earlier ones have no use for.
    if (!dispatcher_.dispatch(*launch, now_, end)) break;
  }
  runSms(end, printed);
  gpcLinks_.apportion(sms_, busy_, now_, end);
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

bool TimedGpu::listResidents(Residents& residents) const {
  for (const std::unique_ptr<RunningLaunch>& launch : launches_) {
    if (launch->firstBlockAt >= now_) return false;
    for (Placement* placement : dispatcher_.placementsOf(*launch))
      residents.clusters.push_back(&placement->cluster);
    const Grid& grid = *launch->grid;
    residents.waitingBlocks +=
        (grid.clusterCount() - launch->clustersStarted) * grid.blocksPerCluster;
  }
  return std::ranges::none_of(sms_, &Sm::awaitsSignals);
}

void TimedGpu::preload(Address address, uint64_t bytes) {
  if (bytes == 0 || options_.flushCaches) return;
  const Address end = address + bytes;
  // Anything before the last two cachefuls would be evicted anyway.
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

void TimedGpu::warm(std::span<UntimedAccess> accesses, UndoLog* undoLog) {
  const auto lineOf = [&](size_t i) { return static_cast<LineNumber>(accesses[i].access.line); };
  interconnect_.forEachHome(accesses.size(), lineOf, [&](size_t i, Interconnect::Home home) {
    accesses[i].home = home;
    partitions_[home.partition].prefetchTags(home.slice, lineOf(i), accesses[i].sm);
  });
  for (UntimedAccess& access : accesses) partitions_[access.home.partition].warm(access, undoLog);
}

void TimedGpu::warmCode(const Grid& grid) {
  const std::shared_ptr<const IssuePlan> plan = planFor(grid.launch().program);
  // Single blocks go to the SMs in order.
  const uint64_t sms = grid.blocksPerCluster == 1 ? grid.clusterCount() : sms_.size();
  for (const std::unique_ptr<Sm>& sm : std::span(sms_).first(std::min(sms, sms_.size())))
    sm->code().fetchAll(plan);
}

uint64_t TimedGpu::linesAllocatedInL2() const {
  uint64_t lines = 0;
  for (const MemoryPartition& partition : partitions_) lines += partition.linesAllocated();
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
