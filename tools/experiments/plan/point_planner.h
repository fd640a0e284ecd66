#pragma once

#include <memory>

#include "tools/experiments/plan/workload.h"
#include "tools/experiments/run/point.h"
#include "tools/experiments/run/store.h"

namespace heddle::experiments {

// Throws an InputError that names the place, if a file is missing or a param is wrong.
Point planPoint(const Workload& workload, Params params, std::shared_ptr<const Gpu> gpu,
                const Store& store, Fingerprint::Cache& cache);

}  // namespace heddle::experiments
