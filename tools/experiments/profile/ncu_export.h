// Reads the CSV that Nsight Compute exports. Its details page has a row for each metric of each
// launch. Its raw page has a row for each launch, with the units in a row or in the headings.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/experiments/profile/ncu_metrics.h"

namespace heddle::experiments {

struct ProfiledLaunch {
  uint64_t id = 0;
  std::string name;
  // Older versions give only the sizes, which are among the metrics.
  std::optional<sim::Dim3> grid;
  std::optional<sim::Dim3> block;
  MetricValues measured;
};

// Whether the file is meant as such an export, by its suffix or else by its header.
bool isNcuExport(const std::string& path);

// The launches come in the order of their IDs. Throws an InputError that names the line.
std::vector<ProfiledLaunch> readNcuExport(const std::string& path);

}  // namespace heddle::experiments
