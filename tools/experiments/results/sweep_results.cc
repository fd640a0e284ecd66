#include "tools/experiments/results/sweep_results.h"

#include <algorithm>
#include <set>

#include "sim/config/keys.h"
#include "sim/results/json/statistics_file.h"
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

// The rates at which a `lex` or `parse` workload takes its text: in the kernels' own time, and with
// the launches and the copies to and from the host.
const std::string kRate = "gb_per_s";
const std::string kWholeRate = "gb_per_s_with_copies";

void addRate(Metrics& metrics, const std::string& name, const Point& point, double nanoseconds) {
  if (point.textBytes && nanoseconds > 0)
    metrics.entries.emplace_back(name, static_cast<double>(*point.textBytes) / nanoseconds);
}

Metrics metricsOfPoint(const Point& point, const Outcome& outcome) {
  if (!outcome.failure.empty()) return {};
  const sim::results::Total& total = outcome.total;
  Metrics metrics = metricsOf(total);
  addRate(metrics, kRate, point, total.time.nanoseconds());
  if (total.launches.timed == 0) return metrics;
  addRate(
      metrics, kWholeRate, point,
      total.time.nanoseconds() + total.overhead.nanoseconds() + total.copies.time.nanoseconds());
  return metrics;
}

void appendNumbers(std::vector<std::string>& cells, const Metrics& metrics,
                   const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const std::optional<double> value = metrics.find(name);
    cells.push_back(value ? exactNumber(*value) : "");
  }
}

}  // namespace

SweepResults::SweepResults(const YamlNode& study, Grid planned)
    : grid(std::move(planned)),
      tabled_(statisticNames()),
      plotted_(std::begin(kUsuallyPlotted), std::end(kUsuallyPlotted)) {
  if (readsText()) {
    tabled_.insert(tabled_.end(), {kRate, kWholeRate});
    plotted_.insert(plotted_.begin(), {kRate, kWholeRate});
  }
  std::set<std::string> found;
  for (const Point& point : grid.points)
    found.insert(point.gpu->policyCounters.begin(), point.gpu->policyCounters.end());
  const std::vector<std::string> counters(found.begin(), found.end());
  tabled_.insert(tabled_.end(), counters.begin(), counters.end());
  plotted_.insert(plotted_.end(), counters.begin(), counters.end());
  std::vector<std::string> chosen;
  // The counters of a GPU that cannot be made are unknown, and its points will say what is wrong.
  const bool knowsCounters = std::ranges::all_of(
      grid.points, [](const Point& point) { return point.gpu->problem.empty(); });
  for (const YamlNode& name : itemsOf(study, "statistics")) {
    if (name.scalar() != kRate && name.text != kWholeRate &&
        (knowsCounters || !sim::policyKeyAbove(name.text)))
      requireStatistic(name, name.text, counters);
    if (std::ranges::count(chosen, name.text) == 0) chosen.push_back(name.text);
  }
  if (!chosen.empty()) tabled_ = plotted_ = chosen;
}

bool SweepResults::readsText() const {
  return std::ranges::any_of(grid.points,
                             [](const Point& point) { return point.textBytes.has_value(); });
}

size_t SweepResults::estimatedPoints() const {
  return std::ranges::count_if(
      outcomes, [](const Outcome& outcome) { return outcome.total.launches.estimated != 0; });
}

size_t SweepResults::pointsWithoutTensorMath() const {
  return std::ranges::count_if(grid.points, [](const Point& point) {
    const std::vector<std::string>& command = point.task.command;
    return std::ranges::find(command, "--skip-tensor-math") < std::ranges::find(command, "--");
  });
}

// The workload, the config and the axes come before `others`.
std::string SweepResults::header(std::vector<std::string> others) const {
  others.insert(others.begin(), {"workload", "config"});
  std::vector<std::string> axes = grid.axes;
  for (std::string& axis : axes) {
    if (std::ranges::count(others, axis) > 0) axis.insert(0, "param.");
  }
  others.insert(others.begin() + 2, axes.begin(), axes.end());
  return csvRow(others);
}

std::vector<std::string> SweepResults::placeOf(size_t point) const {
  const auto& [pairing, values] = grid.coordinates[point];
  std::vector<std::string> cells{pairing.workload->name(), pairing.config->name};
  cells.insert(cells.end(), values.begin(), values.end());
  return cells;
}

std::string SweepResults::csv() const {
  // Estimates are marked, whichever statistics the study asks for.
  std::vector<std::string> names = tabled_;
  if (estimatedPoints() != 0 && std::ranges::count(names, "estimated_launches") == 0)
    names.emplace_back("estimated_launches");
  std::vector<std::string> columns{"status"};
  columns.insert(columns.end(), names.begin(), names.end());
  columns.insert(columns.end(), {"result", "cause"});
  std::string text = header(columns);
  for (size_t i = 0; i < outcomes.size(); ++i) {
    std::vector<std::string> cells = placeOf(i);
    cells.emplace_back(outcomes[i].failure.empty() ? "passed" : "failed");
    appendNumbers(cells, metricsOfPoint(grid.points[i], outcomes[i]), names);
    cells.push_back(outcomes[i].folder.empty() ? "" : grid.points[i].id);
    cells.push_back(onOneLine(outcomes[i].failure));
    text += csvRow(cells);
  }
  return text;
}

std::string SweepResults::kernelCsv() const {
  const Metrics ofKernels = metricsOf(sim::results::Figures());
  std::vector<std::string> names = tabled_;
  std::erase_if(names, [&](const std::string& name) {
    return name != kRate && !ofKernels.find(name) && !sim::policyKeyAbove(name);
  });
  std::vector<std::string> columns{"kernel", std::string(key::kLaunches)};
  columns.insert(columns.end(), names.begin(), names.end());
  std::string text = header(columns);
  for (size_t i = 0; i < outcomes.size(); ++i) {
    if (!outcomes[i].failure.empty()) continue;
    for (const sim::results::KernelSum& kernel :
         sim::results::readStatistics(outcomes[i].folder + "/stats.json").kernels) {
      std::vector<std::string> cells = placeOf(i);
      cells.insert(cells.end(), {kernel.name, std::to_string(kernel.launches.all)});
      Metrics metrics = metricsOf(kernel.all);
      addRate(metrics, kRate, grid.points[i], kernel.all.time.nanoseconds());
      appendNumbers(cells, metrics, names);
      text += csvRow(cells);
    }
  }
  return text;
}

std::string SweepResults::page(const std::string& title, bool configsVary) const {
  std::string heading = title;
  if (estimatedPoints() != 0) heading += " (with times estimated from samples)";
  if (pointsWithoutTensorMath() != 0) heading += " (without tensor math: results are not valid)";
  sim::SweepTable table{.title = heading, .axes = grid.axes, .statistics = plotted_};
  const bool showsConfig = configsVary || grid.axes.empty();
  if (showsConfig) table.axes.emplace_back("config");
  for (size_t i = 0; i < outcomes.size(); ++i) {
    const auto& [pairing, values] = grid.coordinates[i];
    sim::SweepTable::Row& row = table.rows.emplace_back();
    row = {
        .workload = pairing.workload->name(), .axisValues = values, .failure = outcomes[i].failure};
    if (showsConfig) row.axisValues.push_back(pairing.config->name);
    if (!row.failure.empty()) continue;
    const Metrics metrics = metricsOfPoint(grid.points[i], outcomes[i]);
    for (const std::string& name : plotted_) row.values.push_back(metrics.find(name));
  }
  return sim::sweepPage(table);
}

}  // namespace heddle::experiments
