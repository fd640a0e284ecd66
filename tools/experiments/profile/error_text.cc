#include "tools/experiments/profile/error_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/io/quantity.h"
#include "tools/experiments/text.h"

namespace heddle::experiments {
namespace {

constexpr size_t kMostRows = 30;
constexpr size_t kWidestName = 60;

std::string valueText(NcuMetric metric, double value) {
  if (metric == NcuMetric::Duration) return sim::roughQuantity(1000 * value, sim::Dimension::Time);
  return readableNumber(std::round(value));
}

std::string nameText(const std::string& kernel, bool inFull) {
  const std::string name = onOneLine(kernel);
  return inFull || name.size() <= kWidestName ? name : name.substr(0, kWidestName - 3) + "...";
}

std::string summaryTable(const ProfileErrors& errors) {
  constexpr const char* kRow = "  {:<20} {:>8} {:>10} {:>8} {:>8} {:>10}\n";
  const auto size = [](double error) { return fmt::format("{:.1f}%", 100 * error); };
  std::string text =
      fmt::format(kRow, "", "launches", "mean error", "median", "worst", "of the sum");
  for (const ErrorSummary& summary : errors.summaries) {
    text += fmt::format(kRow, statisticOf(summary.metric), readableNumber(summary.launches),
                        size(summary.mean), size(summary.median), size(summary.worst),
                        fmt::format("{:+.1f}%", 100 * summary.ofSum));
  }
  return text;
}

std::string launchTable(const ProfileErrors& errors, bool inFull) {
  constexpr const char* kRow = "  {:>6} {:>6} {:>13} {:>13} {:>8}  {}\n";
  std::vector<const ComparedLaunch*> shown;
  shown.reserve(errors.launches.size());
  for (const ComparedLaunch& launch : errors.launches) shown.push_back(&launch);
  if (!inFull && shown.size() > kMostRows) {
    std::ranges::stable_sort(shown, std::greater(), [&](const ComparedLaunch* launch) {
      return std::abs(*launch->error(errors.headline));
    });
    shown.resize(kMostRows);
  }
  std::string text = fmt::format(kRow, "ID", "launch", "measured", "simulated", "error", "kernel");
  for (const ComparedLaunch* launch : shown) {
    for (const NcuMetric metric : kComparedMetrics) {
      const std::optional<double> error = launch->error(metric);
      const bool isHeadline = metric == errors.headline;
      if (!error || !(isHeadline || inFull)) continue;
      text += fmt::format(
          kRow, isHeadline ? std::to_string(launch->id) : "",
          isHeadline ? std::to_string(launch->number) : "",
          valueText(metric, *launch->measured[metric]),
          valueText(metric, *launch->simulated[metric]), fmt::format("{:+.1f}%", 100 * *error),
          isHeadline ? nameText(launch->kernel, inFull) : fmt::format("  {}", statisticOf(metric)));
    }
  }
  if (shown.size() == errors.launches.size()) return text;
  return text + fmt::format("  These have the largest errors. --all shows {} more.\n",
                            readableNumber(errors.launches.size() - shown.size()));
}

std::string unmatchedList(const std::vector<UnmatchedLaunches>& unmatched, bool inFull) {
  const size_t shown = inFull ? unmatched.size() : std::min(unmatched.size(), kMostRows);
  std::string text = "Not compared\n";
  for (size_t i = 0; i < shown; ++i) {
    text += fmt::format("  {}, {}: {}\n", nameText(unmatched[i].kernel, inFull),
                        counted(unmatched[i].count, "launch"), unmatched[i].reason);
  }
  if (shown == unmatched.size()) return text;
  return text + fmt::format("  --all shows {} more.\n", readableNumber(unmatched.size() - shown));
}

}  // namespace

std::string describeErrors(const ProfileErrors& errors, bool inFull) {
  std::string text = fmt::format("Matched {} of the profile's {} with the simulated {}.\n",
                                 readableNumber(errors.launches.size()),
                                 counted(errors.profiledLaunches, "launch"), errors.gpuName);
  for (const std::string& note : errors.notes) text += "Note: " + note + "\n";
  if (!errors.launches.empty())
    text += "\n" + summaryTable(errors) + "\n" + launchTable(errors, inFull);
  if (!errors.unmatched.empty()) text += "\n" + unmatchedList(errors.unmatched, inFull);
  return printable(text);
}

}  // namespace heddle::experiments
