// What is derived from launches: their sums by kernel, and the ratios of those sums.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/results/model/statistics.h"

namespace heddle::sim::results {

Ratios ratiosOf(const Counts& timed, const Peaks& peaks);

// The share of the SMs' cycles in which they held a block.
double activeShareOf(const Figures& timed, const Peaks& peaks);

// The occupancy that a launch could reach at best.
struct ReachableOccupancy {
  double ofWarpSlots = 0;
  bool isLimitedByGrid = false;  // Otherwise the shape's own occupancyLimit is what limits it.
};
ReachableOccupancy reachableOccupancy(const LaunchShape& shape, const Peaks& peaks);

// Two modules may each have a kernel of the same name, and only their profiles tell them apart. A
// report needs them apart, since it shows each kernel's code. The summary and diffs go by name, so
// that they say the same with and without --profile.
enum class Grouping : uint8_t { ByName, ByNameAndProfile };

// Adds up launches by kernel, in memory that does not grow with their number.
class KernelSums {
 public:
  explicit KernelSums(Grouping grouping) : grouping_(grouping) {}

  // Returns the id of the launch's kernel.
  size_t add(const LaunchEntry& launch);
  // Derives the ratios, and orders the kernels by time and then by instructions, the most first.
  std::vector<KernelSum> finish(const Peaks& peaks) &&;

 private:
  Grouping grouping_;
  std::vector<KernelSum> kernels_;
  std::map<std::pair<std::string, std::optional<uint64_t>>, size_t> ids_;
};

}  // namespace heddle::sim::results
