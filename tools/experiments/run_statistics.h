// A file from `heddle run --stats`, read back.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "frontend/yaml/yaml.h"

namespace heddle::experiments {

// Values by name, in the order of the file. Nested names are joined, as in "warp_states.barrier".
template <class Value>
struct Named {
  std::vector<std::pair<std::string, Value>> entries;

  std::optional<Value> find(const std::string& name) const {
    for (const auto& [key, value] : entries) {
      if (key == name) return value;
    }
    return std::nullopt;
  }
  Value operator[](const std::string& name) const { return find(name).value_or(Value()); }
};

using Statistics = Named<double>;

// All launches of one kernel.
struct KernelStatistics {
  std::string name;  // in PTX
  uint64_t launches = 0;
  Statistics statistics;     // sums, and ratios of sums
  Named<std::string> shape;  // grid, registers and so on, of the longest launch
};

struct RunStatistics {
  Named<std::string> config;
  std::vector<KernelStatistics> kernels;  // in order of their first launch
  Statistics total;
  std::string partialReason;  // empty for a whole run
  std::vector<std::string> faults;
  std::vector<std::string> refusals;
  bool startedGpu = true;  // false if no process of a program did
  double wallSeconds = 0;
};

// Memory use does not grow with the number of launches. Throws InputError.
RunStatistics readRunStatistics(const std::string& path);

// The same without the kernels, which is quicker.
RunStatistics readRunTotals(const std::string& path);

// The names in the `total` of a run by this version of Heddle, with cycles and time first.
const std::vector<std::string>& statisticNames();

// Refuses a name that is not among those.
void requireStatistic(const YamlNode& where, const std::string& name);

}  // namespace heddle::experiments
