#pragma once

#include <atomic>
#include <thread>

#include "sim/io/blocked_signals.h"
#include "sim/results/run_record.h"

namespace heddle::cli {

// While this lives, a signal that stops a simulation in this process first reports the finished
// launches. It must be made before any other thread, so that they leave the signals to it.
class ReportOnSignal {
 public:
  explicit ReportOnSignal(sim::RunReport& report);
  ReportOnSignal(const ReportOnSignal&) = delete;
  ReportOnSignal& operator=(const ReportOnSignal&) = delete;
  ~ReportOnSignal();

  // Before this there is nothing to report, and an earlier statistics file stays.
  void noteStarted() { started_ = true; }

 private:
  void watch(sim::RunReport& report) const;

  sim::BlockedSignals watched_;
  sim::BlockedSignals brokenPipe_;
  std::atomic<bool> started_ = false;
  std::atomic<bool> leaving_ = false;
  std::thread watcher_;
};

}  // namespace heddle::cli
