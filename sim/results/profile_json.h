#pragma once

#include <string>
#include <vector>

#include "sim/results/activity.h"
#include "sim/results/kernel_profile.h"

namespace heddle::sim {

// The parts that --profile adds to the statistics.
class ProfileJson {
 public:
  std::string kernel(const KernelListing& listing, const std::vector<InstructionProfile>& profile,
                     uint64_t launches);
  // The source files that those kernels name, as they are now.
  std::string sources() const;

  static std::string activity(const ActivityTimeline& timeline);

 private:
  size_t sourceIndex(const std::string& path);

  std::vector<std::string> sources_;
};

}  // namespace heddle::sim
