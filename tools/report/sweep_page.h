// The page of plots that `heddle sweep` writes.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace heddle::sim {

// A sweep's results. All its text is shown as text, whatever it holds.
struct SweepTable {
  struct Row {
    std::string workload;
    // One for each axis, as the user wrote it: "64", "32 MiB" or "loose_round_robin". Empty where
    // the axis does not apply to the workload.
    std::vector<std::string> axisValues;
    // One for each statistic. May be left empty if the point failed.
    std::vector<std::optional<double>> values;
    // Why the point failed. Empty if it did not.
    std::string failure;
  };

  std::string title;
  // The first is the horizontal one when the page opens, and the second gives the lines.
  std::vector<std::string> axes;
  // Keys of the statistics, such as "cycles". The first is shown first.
  std::vector<std::string> statistics;
  std::vector<Row> rows;
};

// One self-contained HTML page.
std::string sweepPage(const SweepTable& table);

}  // namespace heddle::sim
