#include "sim/results/run_options.h"

#include <sched.h>

#include <algorithm>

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

}  // namespace heddle::sim
