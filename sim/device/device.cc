#include "sim/device/device.h"

#include <cstdio>
#include <list>
#include <map>

#include "sim/execute/batch_runner.h"
#include "sim/execute/check/findings.h"
#include "sim/execute/check/grid_checker.h"
#include "sim/execute/deadlock_watch.h"
#include "sim/execute/functional_runner.h"
#include "sim/execute/instructions/matrix/skipped_products.h"
#include "sim/execute/warps/floating_point_scope.h"
#include "sim/timing/gpu/timed_gpu.h"
#include "sim/timing/sampling/block_sampler.h"
#include "sim/timing/sampling/launch_sampler.h"

namespace heddle::sim {
namespace {

constexpr unsigned kWindowsPerReport = 32;
constexpr unsigned kWindowsPerDeadlockLook = 64;
constexpr std::chrono::seconds kPatienceWithFullGpu{10};

struct UntimedLaunch {
  std::unique_ptr<Grid> grid;
  // These two are there once it has begun, and the first only if other launches may be timed.
  std::unique_ptr<CacheWarmer> warmer;
  std::unique_ptr<FunctionalRunner> runner;
};

}  // namespace

struct Device::State {
  State(GpuConfig gpuConfig, DeviceOptions deviceOptions)
      : config(std::move(gpuConfig)),
        options(std::move(deviceOptions)),
        memory(config.dram.size, options.overrunBytes) {
    if (options.functional && options.threads > 1 && !options.check)
      functionalMode.batches = &batches.emplace(memory, options);
  }

  // Made on first need, since a functional run has no use for its caches.
  TimedGpu& timedGpu() {
    if (!gpu) {
      gpu = std::make_unique<TimedGpu>(resources, options);
      launchSampler.emplace(*gpu, memory, options);
    }
    return *gpu;
  }
  bool isTiming() const { return gpu && !gpu->idle(); }
  Picoseconds timedNow() const { return clock.timeOf(gpu->now()); }

  void advance(Picoseconds until, const std::function<bool()>& shouldStop,
               std::vector<LaunchResult>& ended);
  void startTimed(std::unique_ptr<Grid> grid);
  // Estimates the launches that are on trial, or else starts to time them.
  void runTrials();
  void beginUntimed(UntimedLaunch& launch);
  void finishUntimed(LaunchResult result);
  // Returns when the next of them begins, or is estimated to end.
  Picoseconds runUntimed(std::vector<LaunchResult>& ended);
  void runWindow(std::vector<LaunchResult>& ended);
  // Does a share of the sampled launches' untimed work, if they have any that can go on.
  bool skip();
  void lookForDeadlock(Picoseconds until);
  void flushPrinted();

  const GpuConfig config;
  const DeviceOptions options;
  const SmClock clock{config.sm.clock};
  DeviceMemory memory;
  DeviceHeap heap{memory};
  Findings findings{options.finding};
  const DeviceResources resources{config, memory, heap, options.check ? &findings : nullptr,
                                  options.observers};
  DeadlockWatch deadlockWatch;
  std::unique_ptr<TimedGpu> gpu;
  std::optional<BatchRunner> batches;
  FunctionalMode functionalMode;
  bool onlyAwaitsLaunches = false;  // in this call of `advance`
  std::list<UntimedLaunch> untimed;
  std::map<uint64_t, BlockSampler> blockSamplers;  // by launch
  std::optional<LaunchSampler> launchSampler;      // with the timed GPU
  std::vector<std::unique_ptr<Grid>> onTrial;
  std::multimap<Picoseconds, LaunchResult> finished;  // untimed ones, by when their time ends
  std::string printed;
  Picoseconds now = 0;
  Cycle untimedClock = 0;  // what %clock reads without timing: it counts micro-ops
  uint64_t launches = 0;
  uint64_t windows = 0;
};

void Device::State::flushPrinted() {
  if (printed.empty()) return;
  if (options.print) {
    options.print(printed);
  } else {
    std::fwrite(printed.data(), 1, printed.size(), stdout);
    std::fflush(stdout);  // a kernel that never ends is stopped by a signal
  }
  printed.clear();
}

void Device::State::startTimed(std::unique_ptr<Grid> grid) {
  const uint64_t id = grid->result.id;
  const Cycle at = clock.cyclesIn(grid->result.start);
  RunningLaunch& running = timedGpu().start(std::move(grid), at);
  if (options.sample && BlockSampler::suits(*running.grid))
    blockSamplers.try_emplace(id, *gpu, running, options);
}

void Device::State::runTrials() {
  for (std::unique_ptr<Grid>& grid : std::exchange(onTrial, {})) {
    if (std::optional<LaunchResult> result = launchSampler->estimate(*grid, printed)) {
      flushPrinted();
      finishUntimed(std::move(*result));
    } else {
      startTimed(std::move(grid));
    }
  }
}

void Device::State::beginUntimed(UntimedLaunch& launch) {
  Grid& grid = *launch.grid;
  untimedClock = std::max(untimedClock, clock.cyclesIn(grid.result.start));
  FunctionalRunner::Options whole{
      .endCluster = grid.clusterCount(), .firstCycle = untimedClock, .uopLimit = options.maxCycles};
  if (options.functional) whole.mode = &functionalMode;
  // A timed launch must find in the caches what this one would have left there.
  if (!options.functional && !options.flushCaches) {
    timedGpu().warmCode(grid);
    launch.warmer = std::make_unique<CacheWarmer>(*gpu, config);
    whole.listener = launch.warmer->listener();
  }
  launch.runner = std::make_unique<FunctionalRunner>(grid, std::move(whole), printed);
}

void Device::State::finishUntimed(LaunchResult result) {
  result.duration = clock.timeOf(result.cycles);
  const Picoseconds end = result.start + result.duration;
  finished.emplace(end, std::move(result));
}

Picoseconds Device::State::runUntimed(std::vector<LaunchResult>& ended) {
  Picoseconds next = kForever;
  for (auto launch = untimed.begin(); launch != untimed.end();) {
    Grid& grid = *launch->grid;
    if (grid.result.start > now) {
      next = std::min(next, (launch++)->grid->result.start);
      continue;
    }
    if (!launch->runner) beginUntimed(*launch);
    const bool isAlone = onlyAwaitsLaunches && untimed.size() == 1 && finished.empty();
    const bool done = launch->runner->advance(isAlone) == FunctionalRunner::Outcome::Finished;
    untimedClock = std::max(untimedClock, launch->runner->now());
    flushPrinted();
    if (done) {
      if (launch->warmer) launch->warmer->finish();
      finishUntimed(grid.takeResult());
      launch = untimed.erase(launch);
      // How often it looked at this launch may depend on the number of threads.
      if (options.functional && untimed.empty()) deadlockWatch = {};
      continue;
    }
    if (options.progress)
      options.progress({grid.program().name, launch->runner->clustersDone() * grid.blocksPerCluster,
                        grid.launch().grid.volume(), 0});
    ++launch;
  }
  while (!finished.empty() && finished.begin()->first <= now) {
    ended.push_back(std::move(finished.extract(finished.begin()).mapped()));
  }
  return finished.empty() ? next : std::min(next, finished.begin()->first);
}

bool Device::State::skip() {
  if (!std::ranges::any_of(blockSamplers, [&](auto& entry) { return entry.second.skip(printed); }))
    return false;
  flushPrinted();
  if (options.progress) options.progress(gpu->progress());
  return true;
}

void Device::State::runWindow(std::vector<LaunchResult>& ended) {
  gpu->runWindow(ended, printed);
  flushPrinted();
  // The window runs past the end of a launch, but what follows that launch need not wait for it.
  Picoseconds reached = ended.empty() ? timedNow() : 0;
  for (const LaunchResult& result : ended)
    reached = std::max(reached, result.start + result.duration);
  now = std::max(now, reached);
  if (options.sample) {
    for (const LaunchResult& result : ended) {
      const auto sampler = blockSamplers.extract(result.id);
      const Cycle estimated = sampler ? sampler.mapped().estimatedCycles() : 0;
      launchSampler->learn(result, result.cycles - estimated);
    }
    for (auto& [id, sampler] : blockSamplers) sampler.observe();
  }
  if (++windows % kWindowsPerReport == 0 && options.progress && !gpu->idle())
    options.progress(gpu->progress());
}

// Kernels that poll shared memory can only be released by each other. Other memory can also be
// written by the host, unless that waits here with no deadline and has no other thread.
void Device::State::lookForDeadlock(Picoseconds until) {
  Residents residents;
  if (!finished.empty() || (isTiming() && !gpu->listResidents(residents))) return;
  for (const UntimedLaunch& launch : untimed) {
    if (!launch.runner || launch.runner->isUnhindered()) return;
    launch.runner->listResidents(residents);
  }
  for (const auto& [id, sampler] : blockSamplers) sampler.listResidents(residents);

  using Reach = SpinWatch::Reach;
  const Reach reach = deadlockWatch.look(residents.clusters);
  if (reach == Reach::None) return;
  if (reach != Reach::Shared) {
    if (until != kForever || (options.hostMayWrite && options.hostMayWrite()))
      deadlockWatch.noteOutsideWrite();
    // Blocks that fill the GPU and poll its own memory most likely wait for those that cannot
    // start.
    const bool isFull = residents.waitingBlocks != 0;
    const bool isCertain = deadlockWatch.isUndisturbed() && (reach == Reach::Device || isFull);
    const bool isOverdue =
        reach == Reach::Device && isFull && deadlockWatch.stuckFor() > kPatienceWithFullGpu;
    if (!isCertain && !isOverdue) return;
  }
  deadlockWatch.resolve(residents);
}

void Device::State::advance(Picoseconds until, const std::function<bool()>& shouldStop,
                            std::vector<LaunchResult>& ended) {
  deadlockWatch.noteOutsideWrite();
  if (batches) batches->noteHostRan();
  runTrials();
  do {
    const Picoseconds nextUntimed = runUntimed(ended);
    if (!ended.empty()) return;
    const bool untimedRuns =
        std::ranges::any_of(untimed, [](auto& launch) { return launch.runner != nullptr; });
    if (untimedRuns && !isTiming()) lookForDeadlock(until);
    const Picoseconds next = std::min(until, nextUntimed);
    if (isTiming() && timedNow() <= std::max(now, next)) {
      if (!skip()) {
        runWindow(ended);
        if (ended.empty() && windows % kWindowsPerDeadlockLook == 0) lookForDeadlock(until);
      }
    } else if (next != kForever) {
      now = std::max(now, next);
      if (next == nextUntimed) runUntimed(ended);
    } else if (!untimedRuns) {
      return;
    }
  } while (ended.empty() && now < until && !(shouldStop && shouldStop()));
}

Device::Device(GpuConfig config, DeviceOptions options)
    : state_(std::make_unique<State>(std::move(config), std::move(options))) {}
Device::~Device() = default;

const GpuConfig& Device::config() const { return state_->config; }
const DeviceOptions& Device::options() const { return state_->options; }
DeviceMemory& Device::memory() { return state_->memory; }
Picoseconds Device::now() const { return state_->now; }
bool Device::idle() const {
  return !state_->isTiming() && state_->onTrial.empty() && state_->untimed.empty() &&
         state_->finished.empty();
}
bool Device::setHeapSize(uint64_t bytes) { return state_->heap.resize(bytes); }

void Device::noteWritten(Address address, uint64_t bytes) {
  const Allocation* allocation = state_->memory.find(address);
  if (allocation == nullptr) return;
  state_->memory.noteWritten(address, bytes);
  if (state_->options.functional) return;
  const Stopwatch stopwatch(hostTimes.timing);
  const uint64_t offset = address - allocation->address;
  state_->timedGpu().preload(allocation->physical + offset,
                             std::min(bytes, allocation->size - offset));
}

uint64_t Device::start(Launch launch) {
  State& state = *state_;
  validateLaunch(state.config, launch);
  const bool timed = !state.options.functional && !launch.functional;
  const Picoseconds overhead =
      launch.fromGraph ? state.config.launch.graphOverhead : state.config.launch.overhead;
  auto grid = std::make_unique<Grid>(state.launches, std::move(launch), state.resources);
  if (state.resources.findings != nullptr) attachChecker(*grid, *state.resources.findings);
  if (state.options.skipTensorMath && !state.options.check) skipTensorMath(*grid);
  grid->result.overhead = overhead;
  grid->result.start = state.now + overhead;
  if (!timed) {
    state.untimed.push_back({std::move(grid)});
  } else if (state.options.sample && state.launchSampler &&
             state.launchSampler->wantsTrial(grid->launch())) {
    state.onTrial.push_back(std::move(grid));
  } else {
    const Stopwatch stopwatch(hostTimes.timing);
    state.startTimed(std::move(grid));
  }
  return state.launches++;
}

std::vector<LaunchResult> Device::advance(Picoseconds until,
                                          const std::function<bool()>& shouldStop,
                                          bool watchesMemory) {
  state_->onlyAwaitsLaunches = until == kForever && !watchesMemory;
  const FloatingPointScope arithmetic;
  std::optional<Stopwatch> stopwatch;
  if (!state_->options.functional) stopwatch.emplace(hostTimes.timing);
  std::vector<LaunchResult> ended;
  try {
    state_->advance(until, shouldStop, ended);
  } catch (...) {
    state_->flushPrinted();
    state_->untimed.clear();
    state_->blockSamplers.clear();
    state_->finished.clear();
    state_->launchSampler.reset();
    state_->deadlockWatch = {};
    state_->gpu.reset();
    throw;
  }
  return ended;
}

LaunchResult Device::run(Launch launch) {
  const uint64_t id = start(std::move(launch));
  while (true) {
    for (LaunchResult& result : advance()) {
      if (result.id == id) return std::move(result);
    }
  }
}

}  // namespace heddle::sim
