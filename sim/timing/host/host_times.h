#pragma once

#include <chrono>

namespace heddle::sim {

// The elapsed time that timing has taken on the host. Together, the two say how far more threads
// can speed a run up.
struct HostTimes {
  std::chrono::nanoseconds timing{};
  std::chrono::nanoseconds parallel{};  // This part is in steps that host threads can share.
};
// Each thread counts the calls that it makes to a device, until the run's recorder takes the sums.
inline thread_local HostTimes hostTimes;

// Adds the time until the end of its scope to a sum.
class Stopwatch {
 public:
  explicit Stopwatch(std::chrono::nanoseconds& sum) : sum_(sum) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() { sum_ += std::chrono::steady_clock::now() - start_; }

 private:
  std::chrono::nanoseconds& sum_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace heddle::sim
