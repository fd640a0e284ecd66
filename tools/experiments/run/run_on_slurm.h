#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tools/experiments/run/processes.h"
#include "tools/experiments/run/run_points.h"

namespace heddle::experiments {

// Called once for each point, as it ends.
using OutcomeSink = std::function<void(const std::string& id, Outcome)>;

// Takes up the tasks of an earlier command that are still queued or running, and submits again
// those that are cancelled or killed.
void runOnSlurm(const std::vector<std::string>& ids, const Store& store, const Execution& execution,
                ProcessPool& pool, const OutcomeSink& sink);

}  // namespace heddle::experiments
