#pragma once

#include <cstdint>
#include <limits>

#include "sim/model/config.h"

// Simulated time. SMs count whole cycles. The L2 and DRAM have clocks of their own, and count
// ticks, which are 1,024ths of an SM cycle. So crossing between clock domains is a shift.
namespace heddle::sim {

using Cycle = uint64_t;
using Tick = uint64_t;

inline constexpr Tick kTicksPerCycle = 1024;
// This is later than any event, yet it is safe to add to and to turn into ticks.
inline constexpr uint64_t kNever = uint64_t{1} << 52;
inline constexpr Tick kNeverTick = kNever * kTicksPerCycle;

constexpr Tick ticksOf(Cycle cycles) { return cycles * kTicksPerCycle; }
constexpr Cycle cycleAtOrAfter(Tick tick) { return (tick + kTicksPerCycle - 1) / kTicksPerCycle; }

// Returns value * times / over, rounded to the nearest, without overflow on the way.
constexpr uint64_t scaled(uint64_t value, uint64_t times, uint64_t over) {
  __extension__ using Wide = unsigned __int128;
  return static_cast<uint64_t>((Wide{value} * times + over / 2) / over);
}

// Converts other measures of time to the SMs' cycles and ticks.
class SmClock {
 public:
  explicit SmClock(Hertz rate) : rate_(rate) {}

  Picoseconds timeOf(Cycle cycles) const { return scaled(cycles, kPicosecondsPerSecond, rate_); }
  Cycle cyclesIn(Picoseconds time) const { return scaled(time, rate_, kPicosecondsPerSecond); }
  Tick ticksIn(Picoseconds time) const {
    return scaled(time, ticksOf(rate_), kPicosecondsPerSecond);
  }
  // Returns the length of `cycles / per` cycles of another clock.
  Tick ticksIn(uint64_t cycles, Hertz other, uint64_t per = 1) const {
    return scaled(cycles, ticksOf(rate_), other * per);
  }

 private:
  static constexpr uint64_t kPicosecondsPerSecond = 1'000'000'000'000;

  Hertz rate_;
};

// Returns the L2's clock. Unless the config fixes it, it is interpolated between the two nearest of
// `l2.clock_pairs`. Outside their range, it keeps the last pair's ratio to the SMs' clock.
inline Hertz l2ClockOf(const GpuConfig& config) {
  if (config.l2.clock != 0) return config.l2.clock;
  const std::vector<Hertz>& pairs = config.l2.clockPairs;
  const Hertz sm = config.sm.clock;
  size_t upper = 0;
  while (upper + 2 < pairs.size() && pairs[upper] < sm) upper += 2;
  if (upper == 0 || pairs[upper] < sm) return scaled(sm, pairs[upper + 1], pairs[upper]);
  const Hertz span = pairs[upper] - pairs[upper - 2];
  return scaled(pairs[upper - 1], pairs[upper] - sm, span) +
         scaled(pairs[upper + 1], sm - pairs[upper - 2], span);
}

// A resource that serves one request at a time, such as a port or a link. It needs no queue: each
// request books the next free time, so they are served in the order of the calls.
struct Server {
  // Returns when the service starts.
  Tick reserve(Tick earliest, Tick duration) {
    const Tick start = earliest > freeAt ? earliest : freeAt;
    freeAt = start + duration;
    return start;
  }
  Tick freeAt = 0;
};

}  // namespace heddle::sim
