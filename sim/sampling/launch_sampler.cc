#include "sim/sampling/launch_sampler.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace heddle::sim {
namespace {

constexpr double kTolerance = 0.03;
constexpr uint32_t kFirstInterval = 16;
constexpr uint32_t kLongestInterval = 1024;

bool agree(uint64_t a, uint64_t b) {
  return std::abs(static_cast<double>(a) - static_cast<double>(b)) <=
         kTolerance * static_cast<double>(b);
}

}  // namespace

LaunchSampler::History& LaunchSampler::historyOf(const Launch& launch) {
  const Dim3& grid = launch.grid;
  const Dim3& block = launch.block;
  return histories_[launch.program]
                   [{grid.x, grid.y, grid.z, block.x, block.y, block.z, launch.dynamicSharedBytes}];
}

bool LaunchSampler::skips(const Launch& launch) {
  History& history = historyOf(launch);
  if (history.skipsLeft == 0) return false;
  --history.skipsLeft;
  return true;
}

void LaunchSampler::learn(const LaunchResult& timed) {
  History& history = historyOf(timed.launch);
  const bool repeats =
      agree(timed.cycles, history.cycles) &&
      agree(timed.counters[Counter::WarpInstructions], history.counters[Counter::WarpInstructions]);
  const uint32_t interval =
      repeats ? std::clamp(4 * history.interval, kFirstInterval, kLongestInterval) : 0;
  // How often a loop polls depends on timing.
  const uint64_t instructions = !timed.launch.program->mayPollMemory
                                    ? timed.counters[Counter::WarpInstructions]
                                    : (repeats ? history.instructions : 0);
  history = {timed.cycles, timed.counters, timed.warpStates, instructions, interval, interval};
}

void LaunchSampler::estimate(LaunchResult& untimed) {
  History& history = historyOf(untimed.launch);
  const uint64_t now = untimed.counters[Counter::WarpInstructions];
  if (history.instructions == 0) history.instructions = now;
  const uint64_t then = history.instructions;
  const double growth = then == 0 ? 1 : static_cast<double>(now) / static_cast<double>(then);
  const auto scaled = [&](uint64_t value) {
    return static_cast<uint64_t>(std::llround(growth * static_cast<double>(value)));
  };
  untimed.cycles = scaled(history.cycles);
  for (size_t i = 0; i < history.counters.values.size(); ++i) {
    // What the untimed run counted is exact.
    if (untimed.counters.values[i] == 0)
      untimed.counters.values[i] = scaled(history.counters.values[i]);
  }
  auto& states = untimed.warpStates.values;
  std::ranges::transform(history.warpStates.values, states.begin(), scaled);
  untimed.counters[Counter::WarpCycles] =
      std::accumulate(states.begin(), states.end(), uint64_t{0});
  untimed.timed = untimed.estimated = true;
  if (!agree(now, then)) history.skipsLeft = history.interval = 0;
}

}  // namespace heddle::sim
