#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace heddle::sim {

// Measures what simulating costs the host. Asking Linux for the process's CPU time and memory takes
// longer than a small launch does, so it asks at most a few times in a millisecond.
class HostMeter {
 public:
  void startSimulating();
  void stopSimulating();
  // The CPU time that simulating has taken since the last call.
  uint64_t takeNanoseconds();
  uint64_t peakMemoryBytes() const { return peakMemoryBytes_; }

 private:
  using Clock = std::chrono::steady_clock;

  // Between two readings, the process is taken to keep one core busy.
  std::chrono::nanoseconds cpuTime();

  Clock::time_point readAt_;
  std::chrono::nanoseconds cpuTimeRead_{};
  uint64_t peakMemoryBytes_ = 0;
  std::optional<std::chrono::nanoseconds> simulatingSince_;
  std::chrono::nanoseconds untaken_{};
};

}  // namespace heddle::sim
