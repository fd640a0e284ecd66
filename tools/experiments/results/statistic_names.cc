#include "tools/experiments/results/statistic_names.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/results/model/metrics.h"

namespace heddle::experiments {

namespace key = sim::results::key;

const std::vector<std::string>& statisticNames() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all{std::string(key::kCycles), std::string(key::kTime)};
    for (const auto& [name, value] : metricsOf(sim::results::Total()).entries) {
      if (name != key::kCycles && name != key::kTime) all.push_back(name);
    }
    return all;
  }();
  return names;
}

void requireStatistic(const YamlNode& where, const std::string& name,
                      const std::vector<std::string>& policyCounters) {
  std::vector<std::string> known = statisticNames();
  known.insert(known.end(), policyCounters.begin(), policyCounters.end());
  if (std::ranges::count(known, name) > 0) return;
  const auto state = std::ranges::find_if(
      known, [&](const std::string& each) { return sim::results::warpStateIn(each) == name; });
  const std::string hint =
      state != known.end() ? "; did you mean '" + *state + "'?" : suggestFrom(name, known);
  where.fail(fmt::format("'{}' is not a statistic{}", name,
                         hint.empty() ? "; they are the numbers in the 'total' of --stats" : hint));
}

}  // namespace heddle::experiments
