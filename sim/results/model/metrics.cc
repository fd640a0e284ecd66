#include "sim/results/model/metrics.h"

#include <fmt/core.h>

#include "sim/results/model/keys.h"

namespace heddle::sim::results {
namespace {

struct MetricLister {
  Metrics metrics;
  std::string prefix;

  void operator()(std::string_view key, double value) {
    metrics.entries.emplace_back(prefix + std::string(key), value);
  }
  void operator()(std::string_view key, Time time) { (*this)(key, time.nanoseconds()); }
  void operator()(std::string_view key, const RecordedWarpStates& states) {
    prefix = std::string(key) + ".";
    describe(*this, states);
    prefix.clear();
  }
  void optional(std::string_view key, double value) { (*this)(key, value); }
  void each(const auto& names, const auto& tally) {
    for (size_t i = 0; i < names.size(); ++i) {
      if (!tally.lacking[i]) (*this)(names[i].key, tally.values[i]);
    }
  }
};

template <class Model>
Metrics list(const Model& model) {
  MetricLister lister;
  if constexpr (std::same_as<Model, Counts>) {
    describeCounts(lister, model);
  } else if constexpr (std::same_as<Model, Figures>) {
    describeFigures(lister, model);
  } else {
    describe(lister, model);
  }
  if constexpr (std::derived_from<Model, Counts>) {
    for (const auto& [name, value] : model.others) lister(name, value);
  }
  return std::move(lister.metrics);
}

}  // namespace

Metrics metricsOf(const Counts& counts) { return list(counts); }
Metrics metricsOf(const Figures& figures) { return list(figures); }
Metrics metricsOf(const Total& total) { return list(total); }
Metrics metricsOf(const Copies& copies) { return list(copies); }
Metrics metricsOf(const Peaks& peaks) { return list(peaks); }

std::optional<std::string> warpStateIn(std::string_view metric) {
  const size_t dot = metric.find('.');
  if (dot == std::string_view::npos || metric.substr(0, dot) != key::kWarpStates)
    return std::nullopt;
  return std::string(metric.substr(dot + 1));
}

Named<std::string> textsOf(const LaunchShape& shape) {
  Named<std::string> texts;
  const auto add = [&]<class T>(std::string_view key, const T& value) {
    if constexpr (std::same_as<T, Dim3>) {
      texts.entries.emplace_back(key, fmt::format("[{}, {}, {}]", value.x, value.y, value.z));
    } else if constexpr (fmt::is_formattable<T>::value) {
      texts.entries.emplace_back(key, fmt::format("{}", value));
    }
  };
  describe(add, shape);
  return texts;
}

}  // namespace heddle::sim::results
