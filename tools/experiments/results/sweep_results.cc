#include "tools/experiments/results/sweep_results.h"

#include <algorithm>

#include "sim/results/model/metrics.h"
#include "tools/experiments/results/csv.h"
#include "tools/experiments/results/statistic_names.h"
#include "tools/experiments/text.h"
#include "tools/report/sweep_page.h"

namespace heddle::experiments {
namespace {

namespace key = sim::results::key;
using sim::results::Metrics;

constexpr std::string_view kUsuallyPlotted[] = {key::kCycles,
                                                key::kTime,
                                                key::kIpc,
                                                key::kOccupancy,
                                                key::kL1HitRate,
                                                key::kL2HitRate,
                                                key::of(sim::Counter::DramReadBytes)};

}  // namespace

SweepResults::SweepResults(const YamlNode& study)
    : tabled_(statisticNames()), plotted_(std::begin(kUsuallyPlotted), std::end(kUsuallyPlotted)) {
  std::vector<std::string> chosen;
  for (const YamlNode& name : itemsOf(study, "statistics")) {
    requireStatistic(name, name.scalar());
    if (std::ranges::count(chosen, name.text) == 0) chosen.push_back(name.text);
  }
  if (!chosen.empty()) tabled_ = plotted_ = chosen;
}

std::vector<std::string> SweepResults::columns() const {
  std::vector<std::string> names{"workload", "config", "status"};
  names.insert(names.end(), tabled_.begin(), tabled_.end());
  names.insert(names.end(), {"result", "cause"});
  std::vector<std::string> axes = grid.axes;
  for (std::string& axis : axes) {
    if (std::ranges::count(names, axis) > 0) axis.insert(0, "param.");
  }
  names.insert(names.begin() + 2, axes.begin(), axes.end());
  return names;
}

std::string SweepResults::csv() const {
  std::string text = csvRow(columns());
  for (size_t i = 0; i < outcomes.size(); ++i) {
    const auto& [pairing, values] = grid.coordinates[i];
    const bool passed = outcomes[i].failure.empty();
    std::vector<std::string> cells{pairing.workload->name(), pairing.config->name};
    cells.insert(cells.end(), values.begin(), values.end());
    cells.emplace_back(passed ? "passed" : "failed");
    const Metrics metrics = passed ? metricsOf(outcomes[i].total) : Metrics();
    for (const std::string& name : tabled_) {
      const std::optional<double> value = metrics.find(name);
      cells.push_back(value ? exactNumber(*value) : "");
    }
    cells.push_back(outcomes[i].folder.empty() ? "" : grid.points[i].id);
    cells.push_back(onOneLine(outcomes[i].failure));
    text += csvRow(cells);
  }
  return text;
}

std::string SweepResults::page(const std::string& title, bool configsVary) const {
  sim::SweepTable table{.title = title, .axes = grid.axes, .statistics = plotted_};
  const bool showsConfig = configsVary || grid.axes.empty();
  if (showsConfig) table.axes.emplace_back("config");
  for (size_t i = 0; i < outcomes.size(); ++i) {
    const auto& [pairing, values] = grid.coordinates[i];
    sim::SweepTable::Row& row = table.rows.emplace_back();
    row = {
        .workload = pairing.workload->name(), .axisValues = values, .failure = outcomes[i].failure};
    if (showsConfig) row.axisValues.push_back(pairing.config->name);
    if (!row.failure.empty()) continue;
    const Metrics metrics = metricsOf(outcomes[i].total);
    for (const std::string& name : plotted_) row.values.push_back(metrics.find(name));
  }
  return sim::sweepPage(table);
}

}  // namespace heddle::experiments
