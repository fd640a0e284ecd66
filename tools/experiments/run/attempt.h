// Running one point, whether for this command or in a Slurm job.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "tools/experiments/run/point.h"
#include "tools/experiments/run/processes.h"
#include "tools/experiments/run/store.h"

namespace heddle::experiments {

// Writes what `startAttempt` reads, and forgets an earlier failure.
void preparePoint(const Store& store, const Point& point);

// Runs a prepared point in a folder of its own, checks it, and files it as a result or a failure.
// A run that was killed from outside says nothing about the point. It is not filed, and `onEnd` is
// told why; otherwise that text is empty.
void startAttempt(ProcessPool& pool, const Store& store, const std::string& id, unsigned threads,
                  std::function<void(const std::string& killed)> onEnd);

// A result that cannot be read, as after a power cut, is discarded.
std::optional<Outcome> readResult(const Store& store, const std::string& id);
std::optional<Outcome> readFailure(const Store& store, const std::string& id);

}  // namespace heddle::experiments
