#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/experiments/plan/experiment.h"
#include "tools/heddle/commands.h"

namespace heddle::cli {

// The options that `suite` and `sweep` share.
class ExperimentArguments {
 public:
  void declare(Options& options);
  // Throws UsageError.
  experiments::ExperimentOptions read() const;
  bool onlyList() const { return list_; }

 private:
  PluginOptions plugins_;
  experiments::ExperimentOptions plain_;  // those that need no reading
  std::vector<std::string> settings_;
  std::vector<std::string> params_;
  std::map<std::string, std::string> slurm_;
  std::string executor_ = "local";
  uint64_t jobs_ = 0;
  bool list_ = false;
};

}  // namespace heddle::cli
