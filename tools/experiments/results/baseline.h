// What a suite's runs gave when they were last accepted.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tools/experiments/run_statistics.h"

namespace heddle::experiments {

class Baseline {
 public:
  // Empty if there is no such file.
  explicit Baseline(std::string path);

  const Statistics* find(const std::string& run) const;
  void set(const std::string& run, Statistics statistics) { runs_[run] = std::move(statistics); }
  // Returns the runs that were dropped.
  std::vector<std::string> keepOnly(const std::function<bool(const std::string&)>& isWanted);
  void write() const;

 private:
  std::string path_;
  std::map<std::string, Statistics> runs_;
};

}  // namespace heddle::experiments
