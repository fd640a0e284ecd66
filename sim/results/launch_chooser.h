#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "sim/results/run_options.h"

namespace heddle::sim {

// Follows the launches of one GPU, to say which of them are timed and when the run has had enough.
class LaunchChooser {
 public:
  explicit LaunchChooser(const RunOptions& options) : options_(options) {}

  // Call this once for each launch as it starts, with its kernel's PTX name.
  bool timesNext(const std::string& kernel);

  void noteEnded(bool timed) { timedAndEnded_ += timed ? 1 : 0; }
  // Whether as many timed launches have ended as --stop-after asks for.
  bool hasEnough() const { return options_.stopAfter && timedAndEnded_ >= *options_.stopAfter; }

 private:
  bool isChosenByName(const std::string& kernel) const;

  const RunOptions& options_;
  uint64_t launches_ = 0;
  uint64_t timedAndEnded_ = 0;
  std::unordered_map<std::string, uint64_t> launchesOf_;  // only with --time-first
};

}  // namespace heddle::sim
