#include "tools/experiments/profile/ncu_metrics.h"

#include <map>
#include <string>

#include "sim/io/quantity.h"
#include "sim/results/model/metrics.h"

namespace heddle::experiments {
namespace {

using enum NcuMetric;
using Factors = std::map<std::string, double, std::less<>>;

std::optional<double> lookUp(const Factors& factors, std::string_view name) {
  const auto found = factors.find(name);
  return found == factors.end() ? std::nullopt : std::optional(found->second);
}

std::optional<double> nanosecondsIn(std::string_view unit) {
  static const Factors kPrefixes{{"n", 1},      {"u", 1e3}, {"µ", 1e3}, {"μ", 1e3},
                                 {"\xb5", 1e3}, {"m", 1e6}, {"", 1e9}};
  for (const std::string_view second : {"second", "sec", "s"}) {
    if (unit.ends_with(second))
      return lookUp(kPrefixes, unit.substr(0, unit.size() - second.size()));
  }
  return std::nullopt;
}

// Nsight Compute's prefixes are decimal, even for bytes.
std::optional<double> multipleOf(std::string_view base, std::string_view unit) {
  static const Factors kPrefixes{{"", 1}, {"k", 1e3}, {"m", 1e6}, {"g", 1e9}, {"t", 1e12}};
  if (!unit.ends_with(base)) return std::nullopt;
  return lookUp(kPrefixes, unit.substr(0, unit.size() - base.size()));
}

std::optional<double> hertzIn(std::string_view unit) {
  constexpr std::string_view kCyclesPer = "cycle/";
  if (!unit.starts_with(kCyclesPer)) return multipleOf("hz", unit);
  const std::optional<double> nanoseconds = nanosecondsIn(unit.substr(kCyclesPer.size()));
  return nanoseconds ? std::optional(1e9 / *nanoseconds) : std::nullopt;
}

}  // namespace

std::optional<NcuMetric> findNcuMetric(std::string_view name) {
  static const std::map<std::string_view, NcuMetric> kNames{
      {"gpu__time_duration.sum", Duration},
      {"gpu__time_duration.avg", Duration},
      {"gpu__time_duration.max", Duration},
      {"duration", Duration},
      {"gpc__cycles_elapsed.max", Cycles},
      {"sm__cycles_elapsed.max", Cycles},
      {"elapsed cycles", Cycles},
      {"cycles", Cycles},
      {"smsp__inst_executed.sum", Instructions},
      {"sm__inst_executed.sum", Instructions},
      {"executed instructions", Instructions},
      {"dram__bytes_read.sum", DramReadBytes},
      {"dram__bytes_write.sum", DramWriteBytes},
      {"launch__registers_per_thread", Registers},
      {"registers per thread", Registers},
      {"# registers", Registers},
      {"gpc__cycles_elapsed.avg.per_second", SmClock},
      {"sm__cycles_elapsed.avg.per_second", SmClock},
      {"sm frequency", SmClock},
      {"dram__cycles_elapsed.avg.per_second", DramClock},
      {"dram frequency", DramClock},
      {"memory frequency", DramClock},
      {"launch__sm_count", SmCount},
      {"# sms", SmCount},
      {"launch__grid_size", GridSize},
      {"grid size", GridSize},
      {"launch__block_size", BlockSize},
      {"block size", BlockSize}};
  const auto found = kNames.find(name);
  return found == kNames.end() ? std::nullopt : std::optional(found->second);
}

std::optional<double> worthOfUnit(NcuMetric metric, std::string_view unit) {
  const std::string name = sim::lowerCase(unit);
  switch (metric) {
    case Duration:
      return nanosecondsIn(name);
    case SmClock:
    case DramClock:
      return hertzIn(name);
    case DramReadBytes:
    case DramWriteBytes:
      return multipleOf("byte", name);
    case Cycles:
      return name.empty() ? 1 : multipleOf("cycle", name);
    case Instructions:
      return name.empty() ? 1 : multipleOf("inst", name);
    default:
      return 1;
  }
}

std::string_view statisticOf(NcuMetric metric) {
  namespace key = sim::results::key;
  switch (metric) {
    case Duration:
      return key::kTime;
    case Cycles:
      return key::kCycles;
    case Instructions:
      return key::of(sim::Counter::IssuedUops);
    case DramReadBytes:
      return key::of(sim::Counter::DramReadBytes);
    case DramWriteBytes:
      return key::of(sim::Counter::DramWriteBytes);
    default:
      return "registers_per_thread";
  }
}

MetricValues simulatedValues(const sim::results::LaunchEntry& launch) {
  MetricValues values;
  values[Duration] = launch.time.nanoseconds();
  values[Cycles] = static_cast<double>(launch.cycles);
  values[Instructions] = launch[sim::Counter::IssuedUops];
  values[DramReadBytes] = launch[sim::Counter::DramReadBytes];
  values[DramWriteBytes] = launch[sim::Counter::DramWriteBytes];
  values[Registers] = static_cast<double>(launch.shape.registersPerThread);
  values[GridSize] = static_cast<double>(launch.shape.grid.volume());
  values[BlockSize] = static_cast<double>(launch.shape.block.volume());
  return values;
}

}  // namespace heddle::experiments
