#include "sim/results/launch_chooser.h"

#include <fnmatch.h>

#include "sim/model/kernel_name.h"

namespace heddle::sim {

bool LaunchChooser::timesNext(const std::string& kernel) {
  if (options_.functional) return false;
  const bool isLate = options_.timeFirst && ++launchesOf_[kernel] > *options_.timeFirst;
  if (contains(options_.timedLaunches, launches_++)) return true;
  if (isLate) return false;
  if (!options_.timedKernels.empty()) return isChosenByName(kernel);
  return options_.timeFirst || options_.timedLaunches.empty();
}

bool LaunchChooser::isChosenByName(const std::string& kernel) const {
  for (const std::string& name : kernelNames(kernel)) {
    for (const std::string& pattern : options_.timedKernels) {
      if (pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0) return true;
    }
  }
  return false;
}

}  // namespace heddle::sim
