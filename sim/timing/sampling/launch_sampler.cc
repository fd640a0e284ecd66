#include "sim/timing/sampling/launch_sampler.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sim/execute/functional_runner.h"

namespace heddle::sim {
namespace {

constexpr double kTolerance = 0.03;
constexpr uint32_t kFirstInterval = 16;
constexpr uint32_t kLongestInterval = 1024;
constexpr size_t kMostGroups = 64;
constexpr size_t kMostTrialsKept = 256;
// After this many trials in vain, only one launch in several gets one.
constexpr uint32_t kMostFailedTrials = 2 * kMostGroups;
constexpr uint32_t kBackoffLaunches = 15;
// A trial that goes on for this many times the work of the last timed launch may never end.
constexpr uint64_t kLongestTrial = 16;
constexpr uint64_t kLeastUopBudget = 1 << 22;
// If less of a launch than this is simulated, timing it is as quick as a trial.
constexpr double kLeastSimulatedFraction = 0.125;

double distance(uint64_t a, uint64_t b) { return static_cast<double>(a > b ? a - b : b - a); }

bool agree(uint64_t a, uint64_t b) { return distance(a, b) <= kTolerance * static_cast<double>(b); }

double sum(const std::vector<uint64_t>& values) {
  return static_cast<double>(std::accumulate(values.begin(), values.end(), uint64_t{0}));
}

Cycle startCycleOf(const Grid& grid) {
  return SmClock(grid.config().sm.clock).cyclesIn(grid.result.start);
}

}  // namespace

bool LaunchSampler::Fingerprint::matches(const Fingerprint& other) const {
  // What a hash decides, such as a miss, varies by about the square root of its count.
  const auto alike = [](uint64_t a, uint64_t b) {
    const auto least = static_cast<double>(std::min(a, b));
    return distance(a, b) <= kTolerance * least + 2 * std::sqrt(least);
  };
  return std::ranges::equal(traffic.values, other.traffic.values, alike) &&
         std::inner_product(instructions.begin(), instructions.end(), other.instructions.begin(),
                            0.0, std::plus(), distance) <= kTolerance * sum(instructions);
}

LaunchSampler::Group* LaunchSampler::History::find(const Fingerprint& fingerprint) {
  const auto found = std::ranges::find_if(
      groups, [&](const Group& group) { return group.fingerprint.matches(fingerprint); });
  return found == groups.end() ? nullptr : &*found;
}

LaunchSampler::Kernel& LaunchSampler::kernelOf(const Launch& launch) {
  const auto [kernel, isNew] = kernels_.try_emplace(launch.program);
  if (isNew) kernel->second.steeringParameters = findSteeringParameters(*launch.program);
  return kernel->second;
}

LaunchSampler::History& LaunchSampler::historyOf(const Launch& launch) {
  const Dim3& grid = launch.grid;
  const Dim3& block = launch.block;
  return kernelOf(launch)
      .histories[{grid.x, grid.y, grid.z, block.x, block.y, block.z, launch.dynamicSharedBytes,
                  launch.cluster.value_or(Dim3{}).volume(),
                  launch.carveoutPercent.value_or(UINT32_MAX), launch.fromGraph}];
}

std::optional<std::string> LaunchSampler::steeringValuesOf(const Launch& launch) {
  const auto& parameters = kernelOf(launch).steeringParameters;
  if (!parameters) return std::nullopt;
  std::string values;
  for (const KernelParameter& parameter : *parameters) {
    values.append(reinterpret_cast<const char*>(&launch.parameters[parameter.offset]),
                  parameter.size);
  }
  return values;
}

std::pair<uint64_t, uint64_t> LaunchSampler::memoryState() const {
  return {options_.flushCaches ? 0 : gpu_.linesAllocatedInL2(), memory_.generation()};
}

void LaunchSampler::reportProgress(const Grid& grid, uint64_t clustersDone) const {
  if (!options_.progress) return;
  options_.progress(
      {grid.program().name, clustersDone * grid.blocksPerCluster, grid.launch().grid.volume(), 0});
}

bool LaunchSampler::wantsTrial(const Launch& launch) {
  History& history = historyOf(launch);
  // Neither the checker's records nor the heap's can be undone.
  if (!history.isWorthTrials || options_.check || gpu_.planFor(launch.program)->usesHeap)
    return false;
  if (history.backoffLeft == 0) return true;
  --history.backoffLeft;
  return false;
}

std::optional<LaunchSampler::Fingerprint> LaunchSampler::runTrial(Grid& grid, uint64_t uopBudget,
                                                                  std::string& printed) {
  gpu_.flushIfWanted();
  CacheWarmer warmer(gpu_, grid.config(), &undoLog_);
  Fingerprint fingerprint;
  const Cycle firstCycle = startCycleOf(grid);
  try {
    FunctionalRunner runner(grid,
                            {.endCluster = grid.clusterCount(),
                             .firstCycle = firstCycle,
                             .uopLimit = options_.maxCycles,
                             .listener = warmer.listener(),
                             .undoLog = &undoLog_},
                            printed);
    for (uint64_t before = firstCycle; runner.advance() != FunctionalRunner::Outcome::Finished;) {
      if (runner.now() - firstCycle > uopBudget ||
          std::exchange(before, runner.now()) == runner.now())
        return std::nullopt;
      reportProgress(grid, runner.clustersDone());
    }
    fingerprint.traffic = warmer.finish();
  } catch (const UndoLog::Refusal&) {
    return std::nullopt;
  } catch (const KernelFault&) {
    // It may have waited for another launch. The timed run meets any true fault again.
    return std::nullopt;
  }
  for (size_t i = 0; i < grid.result.ptxBlocks.size(); ++i) {
    fingerprint.instructions.push_back(grid.result.ptxBlocks[i].warps *
                                       grid.program().ptxBlocks[i].instructionCount);
  }
  return fingerprint;
}

std::optional<LaunchResult> LaunchSampler::repeatTrial(Grid& grid,
                                                       const std::string& steeringValues,
                                                       std::string& printed) {
  History& history = historyOf(grid.launch());
  const auto trial = history.trials.find(steeringValues);
  if (trial == history.trials.end() || trial->second.memoryState != memoryState())
    return std::nullopt;
  Group* const group = history.find(trial->second.fingerprint);
  if (group == nullptr || group->skipsLeft == 0) return std::nullopt;
  // It ends as the trial did, since nothing in memory can change its course.
  FunctionalRunner runner(
      grid, {.endCluster = grid.clusterCount(), .firstCycle = startCycleOf(grid)}, printed);
  while (runner.advance() != FunctionalRunner::Outcome::Finished)
    reportProgress(grid, runner.clustersDone());
  return takeEstimate(grid, trial->second.fingerprint, *group);
}

std::optional<LaunchResult> LaunchSampler::estimate(Grid& grid, std::string& printed) {
  const std::optional<std::string> steeringValues = steeringValuesOf(grid.launch());
  if (steeringValues) {
    if (auto result = repeatTrial(grid, *steeringValues, printed)) return result;
  }

  History& history = historyOf(grid.launch());
  std::string printedOnTrial;
  std::optional<Fingerprint> fingerprint =
      runTrial(grid, kLongestTrial * history.uops + kLeastUopBudget, printedOnTrial);
  Group* const group = fingerprint ? history.find(*fingerprint) : nullptr;
  if (group != nullptr && group->skipsLeft != 0) {
    history.failedTrials = 0;
    undoLog_.forget();
    printed += printedOnTrial;
    const TrafficCounts& traffic = fingerprint->traffic;
    const bool missed = traffic[Traffic::DramReadSectors] + traffic[Traffic::DramWriteSectors] != 0;
    if (steeringValues && (!missed || options_.flushCaches)) {
      if (history.trials.size() == kMostTrialsKept) history.trials.clear();
      history.trials[*steeringValues] = {*fingerprint, memoryState()};
    }
    return takeEstimate(grid, *fingerprint, *group);
  }

  undoLog_.undo();
  std::ranges::fill(grid.result.ptxBlocks, ExecutionCount{});
  if (++history.failedTrials > kMostFailedTrials || !fingerprint)
    history.backoffLeft = kBackoffLaunches;
  if (fingerprint) beingTimed_[grid.result.id] = std::move(*fingerprint);
  return std::nullopt;
}

LaunchResult LaunchSampler::takeEstimate(Grid& grid, const Fingerprint& fingerprint, Group& group) {
  --group.skipsLeft;
  gpu_.warmCode(grid);
  LaunchResult result = grid.takeResult();
  const double growth = std::max(sum(fingerprint.instructions), 1.0) /
                        std::max(sum(group.fingerprint.instructions), 1.0);
  const auto scaled = [&](uint64_t value) {
    return static_cast<uint64_t>(std::llround(growth * static_cast<double>(value)));
  };
  result.cycles = scaled(group.cycles);
  for (size_t i = 0; i < group.counters.values.size(); ++i) {
    // What the untimed run counted is exact.
    if (result.counters.values[i] == 0)
      result.counters.values[i] = scaled(group.counters.values[i]);
  }
  auto& states = result.warpStates.values;
  std::ranges::transform(group.warpStates.values, states.begin(), scaled);
  result.counters[Counter::WarpCycles] = std::accumulate(states.begin(), states.end(), uint64_t{0});
  result.timed = result.estimated = true;
  return result;
}

void LaunchSampler::learn(const LaunchResult& timed, Cycle simulatedCycles) {
  History& history = historyOf(timed.launch);
  const uint64_t lastCycles = std::exchange(history.cycles, timed.cycles);
  history.uops = timed.counters[Counter::IssuedUops];
  history.isWorthTrials = static_cast<double>(simulatedCycles) >=
                          kLeastSimulatedFraction * static_cast<double>(timed.cycles);
  auto tried = beingTimed_.extract(timed.id);
  if (!tried) return;
  Group* group = history.find(tried.mapped());
  if (group == nullptr) {
    if (history.groups.size() == kMostGroups) history.groups.erase(history.groups.begin());
    group = &history.groups.emplace_back(Group{.cycles = lastCycles});
  }
  const uint32_t interval = agree(timed.cycles, group->cycles)
                                ? std::clamp(4 * group->interval, kFirstInterval, kLongestInterval)
                                : 0;
  *group = {std::move(tried.mapped()), timed.cycles, timed.counters,
            timed.warpStates,          interval,     interval};
}

}  // namespace heddle::sim
