#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/experiments/run/point.h"
#include "tools/experiments/run/processes.h"
#include "tools/experiments/run/store.h"

namespace heddle::experiments {

// Compiles those programs that the store lacks, `jobs` at a time. Returns the cause of each
// failure, by the build's id.
std::map<std::string, std::string> buildPrograms(const std::vector<const Build*>& builds,
                                                 const Store& store, unsigned jobs,
                                                 ProcessPool& pool);

}  // namespace heddle::experiments
