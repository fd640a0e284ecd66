// The numbers that an instruction, a launch, a kernel and a whole run have in common.
#pragma once

#include <bitset>
#include <compare>
#include <cstdint>
#include <map>
#include <string>

#include "sim/model/config.h"
#include "sim/model/counters.h"

namespace heddle::sim::results {

inline constexpr double kBytesPerSector = 32;

// Gives 0 if there is nothing to divide by.
inline double share(double part, double whole) { return whole > 0 ? part / whole : 0; }

// Simulated time. It is held in whole picoseconds, so that sums are exact.
struct Time {
  Picoseconds picoseconds = 0;

  double nanoseconds() const { return static_cast<double>(picoseconds) / 1e3; }
  double seconds() const { return static_cast<double>(picoseconds) / 1e12; }
  void operator+=(Time other) { picoseconds += other.picoseconds; }
  auto operator<=>(const Time&) const = default;
};

// A tally as a file gives it. A file that is older than one of the counters lacks that counter,
// which then reads as 0 but is left out of comparisons and tables.
template <class Key, size_t kSize>
struct RecordedTally : Tally<Key, kSize> {
  std::bitset<kSize> lacking;

  bool has(Key key) const { return !lacking[static_cast<size_t>(key)]; }
  void operator+=(const RecordedTally& other) {
    Tally<Key, kSize>::operator+=(other);
    lacking |= other.lacking;
  }
};
using RecordedCounters = RecordedTally<Counter, kCounterNames.size()>;
using RecordedWarpStates = RecordedTally<WarpState, kWarpStateNames.size()>;

// What some work counted. Index it with a Counter or a WarpState to get a number for arithmetic.
struct Counts {
  RecordedCounters counters;
  RecordedWarpStates warpStates;
  // The policies' counters, and the numbers in a file that another build added.
  std::map<std::string, double> others;

  double operator[](Counter counter) const { return static_cast<double>(counters[counter]); }
  double operator[](WarpState state) const { return static_cast<double>(warpStates[state]); }

  // These two are of global and local loads and stores together.
  double requests() const {
    return (*this)[Counter::LoadRequests] + (*this)[Counter::StoreRequests];
  }
  double sectors() const { return (*this)[Counter::LoadSectors] + (*this)[Counter::StoreSectors]; }
  double l1Lookups() const {
    return (*this)[Counter::L1HitSectors] + (*this)[Counter::L1MissSectors];
  }
  // A write that is still queued when its launch ends has not used the DRAM's bandwidth yet.
  double dramBytesMoved() const {
    return (*this)[Counter::DramReadBytes] + (*this)[Counter::DramWriteBytes] -
           (*this)[Counter::DramQueuedBytes];
  }
  double threadsPerWarp() const {
    return share((*this)[Counter::ThreadInstructions], (*this)[Counter::WarpInstructions]);
  }

  void operator+=(const Counts& other) {
    counters += other.counters;
    warpStates += other.warpStates;
    for (const auto& [name, value] : other.others) others[name] += value;
  }
};

struct Ratios {
  double ipc = 0;
  double occupancy = 0;
  double l1HitRate = 0;
  double l2HitRate = 0;
};

// What one launch did, or several together.
struct Figures : Counts {
  uint64_t cycles = 0;
  Time time;      // is the kernel's own, and covers the same span as `cycles`
  Time overhead;  // is the launch cost, which comes before that
  Ratios ratios;

  // Ratios cannot be added, so this leaves them alone. LaunchSum derives them from the sums.
  void operator+=(const Figures& other) {
    Counts::operator+=(other);
    cycles += other.cycles;
    time += other.time;
    overhead += other.overhead;
  }
};

}  // namespace heddle::sim::results
