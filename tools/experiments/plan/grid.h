// A study's `grid` and `exclude`, and the points that they give.
#pragma once

#include <string>
#include <vector>

#include "tools/experiments/plan/experiment.h"

namespace heddle::experiments {

struct Coordinates {
  Pairing pairing;
  // One for each axis, as written. Empty where the workload lacks the param.
  std::vector<std::string> values;
};

struct Grid {
  std::vector<std::string> axes;
  std::vector<Point> points;             // the last axis varies fastest
  std::vector<Coordinates> coordinates;  // of each point
};

// Throws InputError for a mistake in the study. Values that give no valid GPU are not one, unless
// no point is left.
Grid planGrid(Experiment& study);

}  // namespace heddle::experiments
