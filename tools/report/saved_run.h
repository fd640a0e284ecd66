// A --stats file, with the launches of each kernel added up.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::sim::report {

// Zero if there is nothing to divide by.
inline double share(double part, double whole) { return whole > 0 ? part / whole : 0; }

// Statistics by their key. One that is absent is 0.
struct Figures {
  std::map<std::string, double, std::less<>> values;

  double operator[](std::string_view key) const {
    const auto found = values.find(key);
    return found == values.end() ? 0 : found->second;
  }
  Figures& operator+=(const Figures& other) {
    for (const auto& [key, value] : other.values) values[key] += value;
    return *this;
  }
};

struct Gpu {
  std::string name;
  Figures peaks;
  double maxBlocks = 0;  // these three are an SM's
  double registers = 0;
  double sharedBytes = 0;
  double registerGranule = 0;
  double startUpNs = 0;  // of a launch's own time, before its first block
  double blockIntervalNs = 0;
  std::vector<std::array<std::string, 2>> settings;  // "sm.count", "132"
};

struct LaunchShape {
  std::array<double, 3> grid{};
  std::array<double, 3> block{};
  double registersPerThread = 0;
  bool registersAreExact = false;
  double sharedBytesPerBlock = 0;
  double blocksPerSm = 0;
  double maxOccupancy = 0;
  std::string occupancyLimit;
  double timeNs = 0;

  double blocks() const { return grid[0] * grid[1] * grid[2]; }
  double threadsPerBlock() const { return block[0] * block[1] * block[2]; }
};

struct Instruction {
  std::string function;
  std::string ptx;
  std::vector<std::string> labels;
  uint64_t ptxLine = 0;
  std::optional<size_t> source;
  uint64_t sourceLine = 0;
  // Also "needed_sectors": what its loads and stores would take if the threads' data were adjacent.
  Figures counts;
  Figures warpStates;
};

struct Profile {
  std::string ptxFile;
  std::vector<Instruction> instructions;
};

struct Source {
  std::string path;
  std::optional<std::string> text;
};

struct Kernel {
  std::string name;  // in the PTX
  uint64_t launches = 0;
  uint64_t timedLaunches = 0;
  uint64_t estimatedLaunches = 0;
  // Of the timed launches, or of all if none was timed.
  Figures counts;
  Figures warpStates;
  Figures unitCycles;
  LaunchShape longest;
  std::optional<size_t> profile;
};

struct TimedLaunch {
  size_t kernel = 0;
  uint64_t number = 0;
  double startNs = 0;
  double timeNs = 0;
  double overheadNs = 0;
};

struct Activity {
  double intervalNs = 0;
  std::map<std::string, std::vector<double>> columns;
};

struct SavedRun {
  Gpu gpu;
  std::vector<Kernel> kernels;  // the longest first
  std::vector<TimedLaunch> timedLaunches;
  Figures total;
  std::optional<std::string> partialReason;
  std::vector<Profile> profiles;
  std::vector<Source> sources;
  std::optional<Activity> activity;
};

// "-" is standard input. Throws InputError.
SavedRun readSavedRun(const std::string& path);

}  // namespace heddle::sim::report
