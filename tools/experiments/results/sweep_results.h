// A study's outcomes, as a table and as a page of plots.
#pragma once

#include <string>
#include <vector>

#include "tools/experiments/plan/grid.h"

namespace heddle::experiments {

struct SweepResults {
  // Reads the study's `statistics`. Throws InputError.
  explicit SweepResults(const YamlNode& study);

  std::string csv() const;
  std::string page(const std::string& title, bool configsVary) const;

  Grid grid;
  std::vector<Outcome> outcomes;  // of each point

 private:
  std::vector<std::string> columns() const;

  std::vector<std::string> tabled_;
  std::vector<std::string> plotted_;
};

}  // namespace heddle::experiments
