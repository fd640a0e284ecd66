#include "sim/results/recording/host_meter.h"

#include <sys/resource.h>

#include <algorithm>
#include <utility>

namespace heddle::sim {
namespace {

using std::chrono::nanoseconds;

constexpr std::chrono::microseconds kBetweenReadings{200};

nanoseconds durationOf(const timeval& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

}  // namespace

nanoseconds HostMeter::cpuTime() {
  const Clock::time_point now = Clock::now();
  if (now - readAt_ < kBetweenReadings) return cpuTimeRead_ + (now - readAt_);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  peakMemoryBytes_ = static_cast<uint64_t>(usage.ru_maxrss) * 1024;
  readAt_ = now;
  return cpuTimeRead_ = durationOf(usage.ru_utime) + durationOf(usage.ru_stime);
}

void HostMeter::startSimulating() { simulatingSince_ = cpuTime(); }

void HostMeter::stopSimulating() {
  untaken_ += cpuTime() - *std::exchange(simulatingSince_, std::nullopt);
}

uint64_t HostMeter::takeNanoseconds() {
  const nanoseconds now = cpuTime();
  if (simulatingSince_) untaken_ += now - *std::exchange(simulatingSince_, now);
  // A reading can lie a little before the estimate that it replaces.
  const nanoseconds taken = std::max(untaken_, nanoseconds::zero());
  untaken_ -= taken;
  return taken.count();
}

}  // namespace heddle::sim
