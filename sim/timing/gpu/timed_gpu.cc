#include "sim/timing/gpu/timed_gpu.h"

#include <fmt/core.h>

namespace heddle::sim {
namespace {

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

std::vector<const WriteLog*> logsOf(const SmArray& sms) {
  std::vector<const WriteLog*> logs;
  for (const std::unique_ptr<Sm>& sm : sms.all()) logs.push_back(&sm->log);
  return logs;
}

std::vector<Observer*> memoryObservers(const DeviceOptions& options) {
  std::vector<Observer*> observers = options.observers;
  std::erase_if(observers, [](const Observer* one) { return !one->wantsInstructions(); });
  return observers;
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
      sharing_(threadsFor(device.config, options)),
      interconnect_(device.config, sharing_.threads(), !memoryObservers(options).empty()),
      sms_(device_, interconnect_, sharing_, arena_, !options.sample),
      l2_(device.config, interconnect_, logsOf(sms_), sharing_, arena_, memoryObservers(options)),
      dispatcher_(device.config, sms_),
      window_(windowFor(device.config, interconnect_)),
      // A policy's counters could not be extrapolated from a sample as the others are.
      hasPolicyCounters_(!options.sample && !takePolicyCounts().empty()) {}

std::vector<PolicyCount> TimedGpu::takePolicyCounts() {
  std::vector<PolicyCount> counts;
  for (const std::unique_ptr<Sm>& sm : sms_.all()) {
    sm->takeSchedulerCounts(counts);
    sm->loadStore().takePolicyCounts(counts);
  }
  l2_.takePolicyCounts(counts);
  dispatcher_.takePolicyCounts(counts);
  return counts;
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
  l2_.flush();
  for (const std::unique_ptr<Sm>& sm : sms_.all()) sm->code().flush();
}

RunningLaunch& TimedGpu::start(std::unique_ptr<Grid> grid, Cycle at) {
  if (idle()) {
    now_ = std::max(now(), at);
    skipped_ = 0;
    // What copies and untimed launches have made the policies count is no part of this launch.
    if (hasPolicyCounters_) takePolicyCounts();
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
  launch->workerStats.resize(sharing_.threads());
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

SmArray::Ties TimedGpu::tiesBetweenSms() const {
  SmArray::Ties ties = SmArray::Ties::None;
  for (const std::unique_ptr<RunningLaunch>& launch : launches_) {
    if (launch->plan->usesHeap) return SmArray::Ties::Everywhere;
    if (launch->grid->blocksPerCluster > 1) ties = SmArray::Ties::WithinGpcs;
  }
  return ties;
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

LaunchResult TimedGpu::resultOf(RunningLaunch& launch) {
  LaunchResult& result = launch.grid->result;
  for (const WorkerStats& stats : launch.workerStats) {
    result.counters += stats.counters;
    result.warpStates += stats.warpStates;
    for (size_t i = 0; i < stats.ptxBlocks.size(); ++i) {
      result.ptxBlocks[i].warps += stats.ptxBlocks[i].warps;
      result.ptxBlocks[i].threads += stats.ptxBlocks[i].threads;
    }
  }
  if (hasPolicyCounters_) result.policyCounts = takePolicyCounts();
  if (options_.profile) addProfile(launch, result);
  result.counters[Counter::IssuedUops] = result.warpStates[WarpState::Issuing];
  if (const uint64_t written = result.counters[Counter::DramWriteBytes]; written != 0)
    result.counters[Counter::DramQueuedBytes] = std::min(written, l2_.queuedWriteBytes());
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
  sms_.run(now_, end, tiesBetweenSms(), ending_, printed);
  const Tick horizon = ticksOf(end) + interconnect_.latency;
  l2_.advance(horizon);
  l2_.runPrefetcher(horizon, launches_.front()->workerStats.front().counters);
  device_.heap.recycle();
  now_ = end;
  if (!ending_.empty()) dispatcher_.collect(ending_, now_);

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

bool TimedGpu::listResidents(Residents& residents) {
  sms_.wakeAll(now_);
  for (const std::unique_ptr<RunningLaunch>& launch : launches_) {
    if (launch->firstBlockAt >= now_) return false;
    for (Placement* placement : dispatcher_.placementsOf(*launch))
      residents.clusters.push_back(&placement->cluster);
    const Grid& grid = *launch->grid;
    residents.waitingBlocks +=
        (grid.clusterCount() - launch->clustersStarted) * grid.blocksPerCluster;
  }
  return std::ranges::none_of(sms_.all(), &Sm::awaitsSignals);
}

void TimedGpu::preload(Address address, uint64_t bytes) {
  if (bytes == 0 || options_.flushCaches) return;
  l2_.preload(address, bytes);
}

bool TimedGpu::runsAlone(const RunningLaunch& launch) const {
  return launch.clustersStarted != 0 && std::ranges::all_of(launches_, [&](const auto& other) {
           return other.get() == &launch || other->clustersStarted == other->clustersDone;
         });
}

void TimedGpu::warmCode(const Grid& grid) {
  const std::shared_ptr<const IssuePlan> plan = planFor(grid.launch().program);
  // Single blocks go to the SMs in order.
  const std::span sms = sms_.all();
  const uint64_t used = grid.blocksPerCluster == 1 ? grid.clusterCount() : sms.size();
  for (const std::unique_ptr<Sm>& sm : sms.first(std::min(used, sms.size())))
    sm->code().fetchAll(plan);
}

}  // namespace heddle::sim
