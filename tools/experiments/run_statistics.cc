#include "tools/experiments/run_statistics.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "sim/config/load.h"
#include "sim/results/stats_json.h"
#include "tools/experiments/yaml_values.h"
#include "tools/report/stats_file.h"

namespace heddle::experiments {
namespace {

using sim::report::Fields;
using sim::report::StatsFile;

constexpr const char* kShapeKeys[] = {
    "grid",          "block",          "cluster", "registers_per_thread", "shared_bytes_per_block",
    "blocks_per_sm", "occupancy_limit"};

double numberOrZero(const Fields& fields, std::string_view key) {
  return fields.has(key) ? fields.number(key) : 0;
}

// What a ratio of this launch counts for among its kernel's launches; nothing for a sum.
std::optional<double> weightOf(std::string_view key, const Fields& launch) {
  if (key == "ipc" || key == "occupancy") return numberOrZero(launch, "active_sm_cycles");
  if (key == "l1_hit_rate")
    return numberOrZero(launch, "l1_hit_sectors") + numberOrZero(launch, "l1_miss_sectors");
  if (key == "l2_hit_rate") return numberOrZero(launch, "l2_read_sectors");
  return std::nullopt;
}

class KernelSum {
 public:
  void add(const Fields& launch) {
    ++kernel_.launches;
    for (const auto& [key, value] : launch.flattened()) {
      if (!value->isNumber()) continue;
      const std::optional<double> weight = weightOf(key, launch);
      Sum& sum = sums_[key];
      sum.value += value->number * weight.value_or(1);
      sum.weight += weight.value_or(0);
    }
    if (launch.number("cycles") <= longest_) return;
    longest_ = launch.number("cycles");
    kernel_.name = launch.text("name");
    kernel_.shape = {};
    for (const char* key : kShapeKeys) {
      if (launch.has(key)) kernel_.shape.entries.emplace_back(key, launch.find(key)->shown());
    }
  }

  // A launch's other numbers, such as its start, make no sense as sums.
  KernelStatistics finish(const Statistics& total) const {
    KernelStatistics kernel = kernel_;
    for (const auto& [key, unused] : total.entries) {
      const auto sum = sums_.find(key);
      if (sum == sums_.end()) continue;
      const auto [value, weight] = sum->second;
      kernel.statistics.entries.emplace_back(key, weight > 0 ? value / weight : value);
    }
    return kernel;
  }

 private:
  struct Sum {
    double value = 0;
    double weight = 0;
  };

  KernelStatistics kernel_;
  std::map<std::string, Sum> sums_;
  double longest_ = -1;
};

RunStatistics totalsOf(const StatsFile& file) {
  const Fields top = file.top();
  RunStatistics run;
  top.object("total").number("cycles");
  for (const auto& [key, value] : top.object("total").flattened()) {
    if (value->isNumber()) run.total.entries.emplace_back(key, value->number);
  }
  if (top.has("config")) {
    for (const auto& [key, value] : top.object("config").flattened())
      run.config.entries.emplace_back(key, value->shown());
  }
  if (top.has("partial") && top.flag("partial")) run.partialReason = top.text("partial_reason");
  if (top.has("faults")) run.faults = top.texts("faults");
  if (top.has("refusals")) run.refusals = top.texts("refusals");
  if (top.has("devices")) run.startedGpu = top.number("devices") > 0;
  if (top.has("host")) run.wallSeconds = numberOrZero(top.object("host"), "wall_seconds");
  return run;
}

void skipLaunch(const Fields& /*launch*/) {}

// Asks the writer itself, so a new statistic needs no line here.
std::vector<std::string> askForNames() {
  const sim::RunOptions options{.config = sim::loadConfig("h100")};
  std::stringstream json;
  sim::StatsJson(options, [&](std::string_view part) { json << part; }).finish({});
  const RunStatistics empty = totalsOf(StatsFile(json, "an empty run", skipLaunch));
  std::vector<std::string> names{"cycles", "time_ns"};
  for (const auto& [name, unused] : empty.total.entries) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

}  // namespace

RunStatistics readRunStatistics(const std::string& path) {
  std::vector<KernelSum> kernels;
  std::map<std::string, size_t> positions;
  RunStatistics run = totalsOf(StatsFile(path, [&](const Fields& launch) {
    const auto [position, isNew] = positions.try_emplace(launch.text("name"), kernels.size());
    if (isNew) kernels.emplace_back();
    kernels[position->second].add(launch);
  }));
  for (const KernelSum& kernel : kernels) run.kernels.push_back(kernel.finish(run.total));
  return run;
}

RunStatistics readRunTotals(const std::string& path) {
  return totalsOf(StatsFile(path, skipLaunch));
}

const std::vector<std::string>& statisticNames() {
  static const std::vector<std::string> names = askForNames();
  return names;
}

void requireStatistic(const YamlNode& where, const std::string& name) {
  const std::vector<std::string>& known = statisticNames();
  if (std::ranges::count(known, name) > 0) return;
  const std::string nested = "warp_states." + name;
  const std::string hint = std::ranges::count(known, nested) > 0
                               ? "; did you mean '" + nested + "'?"
                               : suggestFrom(name, known);
  where.fail(fmt::format("'{}' is not a statistic{}", name,
                         hint.empty() ? "; they are the numbers in the 'total' of --stats" : hint));
}

}  // namespace heddle::experiments
