#pragma once

#include <chrono>
#include <cstdint>

#include "sim/device/device.h"

namespace heddle::sim {

// Shows a run's progress on one line of standard error, if that is a terminal. The line appears
// once the run has taken a second.
class ProgressLine {
 public:
  ProgressLine();
  bool onTerminal() const { return onTerminal_; }
  void show(const Progress& progress, uint64_t launchesDone);
  void clear();

 private:
  bool onTerminal_;
  bool visible_ = false;
  std::chrono::steady_clock::time_point start_;
  std::chrono::steady_clock::time_point due_;
};

}  // namespace heddle::sim
