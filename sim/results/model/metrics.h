// The model's numbers by name. This is for the places where a user picks one by typing its key, as
// in a suite or a sweep, and for those that go through them all, as a diff does.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sim/results/model/statistics.h"

namespace heddle::sim::results {

// The keys that code refers to. The others are in keys.h and counters.h.
namespace key {
inline constexpr std::string_view kFormat = "format";
inline constexpr std::string_view kConfig = "config";
inline constexpr std::string_view kKernels = "kernels";
inline constexpr std::string_view kTotal = "total";
inline constexpr std::string_view kLaunches = "launches";
inline constexpr std::string_view kStart = "start_ns";
inline constexpr std::string_view kCycles = "cycles";
inline constexpr std::string_view kTime = "time_ns";
inline constexpr std::string_view kOverhead = "launch_overhead_ns";
inline constexpr std::string_view kIpc = "ipc";
inline constexpr std::string_view kOccupancy = "occupancy";
inline constexpr std::string_view kL1HitRate = "l1_hit_rate";
inline constexpr std::string_view kL2HitRate = "l2_hit_rate";
inline constexpr std::string_view kWarpStates = "warp_states";

constexpr std::string_view of(Counter counter) {
  return kCounterNames[static_cast<size_t>(counter)].key;
}
constexpr std::string_view of(WarpState state) {
  return kWarpStateNames[static_cast<size_t>(state)].key;
}
}  // namespace key

// Each has the name and the unit that it has in a file. Those that the file lacked are left out.
using Metrics = Named<double>;

Metrics metricsOf(const Counts& counts);
Metrics metricsOf(const Figures& figures);
Metrics metricsOf(const Total& total);
Metrics metricsOf(const Copies& copies);
Metrics metricsOf(const Peaks& peaks);

// Gives "barrier" for the metric "warp_states.barrier", and nothing for one that is no warp state.
std::optional<std::string> warpStateIn(std::string_view metric);

// Each member as people would write it, such as "[32, 8, 1]" for "block".
Named<std::string> textsOf(const LaunchShape& shape);

}  // namespace heddle::sim::results
