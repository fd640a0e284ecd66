// What a suite's runs gave when they were last accepted.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "sim/results/model/metrics.h"

namespace heddle::experiments {

using sim::results::Metrics;

class Baseline {
 public:
  // The baseline is empty if there is no such file.
  explicit Baseline(std::string path);

  const Metrics* find(const std::string& run) const;
  void set(const std::string& run, Metrics metrics) { runs_[run] = std::move(metrics); }
  // Returns the runs that were dropped.
  std::vector<std::string> keepOnly(const std::function<bool(const std::string&)>& isWanted);
  void write() const;

 private:
  std::string path_;
  std::map<std::string, Metrics> runs_;
};

}  // namespace heddle::experiments
