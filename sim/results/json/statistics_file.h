// The file that `heddle run --stats` writes. docs/statistics.md describes it.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "sim/results/model/sums.h"

namespace heddle::sim::results {

using LaunchVisitor = std::function<void(const LaunchEntry&)>;

// The launches are not in `statistics`. Instead `forEachLaunch` is called once, to pass them on.
void writeStatistics(const Statistics& statistics, const GpuConfig& config,
                     const std::function<void(const LaunchVisitor&)>& forEachLaunch,
                     const std::function<void(std::string_view text)>& write);

// The path "-" is standard input. `onLaunch` is given each launch and the id of its KernelSum. A
// damaged file or a newer format is an InputError that names the place.
Statistics readStatistics(
    const std::string& path, Grouping grouping = Grouping::ByName,
    const std::function<void(const LaunchEntry&, size_t kernelId)>& onLaunch = {});

// The same, but quicker, since it skips the launches and leaves `kernels` empty.
Statistics readStatisticsWithoutKernels(const std::string& path);

}  // namespace heddle::sim::results
