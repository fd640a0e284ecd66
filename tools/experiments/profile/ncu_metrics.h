// The metrics of Nsight Compute that a comparison uses, and their units.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "sim/results/model/statistics.h"

namespace heddle::experiments {

// Times are held in nanoseconds, clocks in hertz, and sizes in bytes.
enum class NcuMetric : uint8_t {
  Duration,
  Cycles,
  Instructions,
  DramReadBytes,
  DramWriteBytes,
  Registers,
  // Those above are compared launch by launch. Those below describe the GPU and the launch.
  SmClock,
  DramClock,
  SmCount,
  GridSize,
  BlockSize,
  Count
};

inline constexpr std::array kComparedMetrics{NcuMetric::Duration,       NcuMetric::Cycles,
                                             NcuMetric::Instructions,   NcuMetric::DramReadBytes,
                                             NcuMetric::DramWriteBytes, NcuMetric::Registers};

struct MetricValues {
  std::array<std::optional<double>, static_cast<size_t>(NcuMetric::Count)> values;

  std::optional<double>& operator[](NcuMetric metric) {
    return values[static_cast<size_t>(metric)];
  }
  std::optional<double> operator[](NcuMetric metric) const {
    return values[static_cast<size_t>(metric)];
  }
};

// It takes a metric's own name, or its label on the details page, in lower case.
std::optional<NcuMetric> findNcuMetric(std::string_view name);

// What one of this unit is worth, such as 1,000 for "usecond". Gives nothing for a unit that does
// not suit the metric.
std::optional<double> worthOfUnit(NcuMetric metric, std::string_view unit);

// The key of the statistic that one of kComparedMetrics is compared with.
std::string_view statisticOf(NcuMetric metric);
MetricValues simulatedValues(const sim::results::LaunchEntry& launch);

}  // namespace heddle::experiments
