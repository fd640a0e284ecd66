#pragma once

#include <string>
#include <vector>

#include "tools/experiments/run/point.h"
#include "tools/experiments/run/slurm_commands.h"
#include "tools/experiments/run/store.h"

namespace heddle::experiments {

struct Execution {
  bool onSlurm = false;
  unsigned jobs = 0;   // at a time; 0 for the executor's default
  bool fresh = false;  // kept results are run again
  SlurmSettings slurm;
};

// Returns an outcome for each point, and runs only those that the store has no result for. Shows
// progress on standard error. SIGINT, SIGTERM and SIGHUP end this process.
std::vector<Outcome> runPoints(const std::vector<Point>& points, const Store& store,
                               const Execution& execution);

}  // namespace heddle::experiments
