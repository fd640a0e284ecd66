// A study's outcomes, as a table and as a page of plots.
#pragma once

#include <string>
#include <vector>

#include "tools/experiments/plan/grid.h"

namespace heddle::experiments {

struct SweepResults {
  // Reads the study's `statistics`. Throws InputError.
  SweepResults(const YamlNode& study, Grid planned);

  // Whether any workload is of the kind `lex` or `parse`.
  bool readsText() const;
  size_t estimatedPoints() const;
  size_t pointsWithoutTensorMath() const;
  std::string csv() const;
  // A row for each kernel of each point that passed.
  std::string kernelCsv() const;
  std::string page(const std::string& title, bool configsVary) const;

  Grid grid;
  std::vector<Outcome> outcomes;  // of each point

 private:
  std::string header(std::vector<std::string> others) const;
  std::vector<std::string> placeOf(size_t point) const;

  std::vector<std::string> tabled_;
  std::vector<std::string> plotted_;
};

}  // namespace heddle::experiments
