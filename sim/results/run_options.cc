#include "sim/results/run_options.h"

#include <fnmatch.h>
#include <sched.h>

#include <algorithm>

#include "sim/model/kernel_name.h"

namespace heddle::sim {

unsigned usableCores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  return static_cast<unsigned>(CPU_COUNT(&allowed));
}

bool contains(const std::vector<NumberRange>& ranges, uint64_t number) {
  return std::ranges::any_of(ranges, [&](const NumberRange& range) {
    return number >= range.first && number <= range.last;
  });
}

std::vector<std::string> RunOptions::outputPaths() const {
  std::vector<std::string> paths{statsPath, reportPath, trace.path};
  std::erase(paths, "");
  return paths;
}

bool RunOptions::times(const std::string& kernel, uint64_t number) const {
  if (functional) return false;
  if (timedKernels.empty() && timedLaunches.empty()) return true;
  if (contains(timedLaunches, number)) return true;
  if (timedKernels.empty()) return false;
  for (const std::string& name : kernelNames(kernel)) {
    for (const std::string& pattern : timedKernels) {
      if (pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0) return true;
    }
  }
  return false;
}

}  // namespace heddle::sim
