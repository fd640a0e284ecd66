// The results of a run, as the summary, reports, diffs, suites and sweeps all see them. keys.h
// gives each member its key in the JSON file, and docs/statistics.md says what each means.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/model/launch.h"
#include "sim/results/model/figures.h"
#include "sim/results/model/named.h"
#include "sim/results/model/peaks.h"

namespace heddle::sim::results {

inline constexpr uint64_t kFormat = 1;

// The sizes of the code that was timed, beside those of the machine code in the program's cubin.
struct CubinComparison {
  uint64_t codeBytes = 0;
  uint64_t frameBytes = 0;
  uint64_t decodedCodeBytes = 0;
  uint64_t decodedFrameBytes = 0;
  bool differs = false;  // so much that the kernel's time should be distrusted
};

// How a launch was laid out, and how many of its blocks fit on an SM.
struct LaunchShape {
  Dim3 grid;
  Dim3 block;
  Dim3 cluster;
  uint64_t registersPerThread = 0;
  std::string registersFrom;
  uint64_t sharedBytesPerBlock = 0;
  uint64_t blocksPerSm = 0;
  double maxOccupancy = 0;
  std::string occupancyLimit;
  std::optional<CubinComparison> cubin;

  static constexpr const char* kFromCubin = "cubin";
  static constexpr const char* kFromDecoder = "decoder";
};

struct LaunchEntry : Figures {
  uint64_t number = 0;
  std::string name;
  std::string demangledName;
  std::string ptxTarget;
  bool timed = false;
  bool estimated = false;
  LaunchShape shape;
  Time start;
  std::optional<uint64_t> profile;  // is an index in Statistics::profiles
  std::optional<Named<uint64_t>> unitCycles;
};

struct LaunchCount {
  uint64_t all = 0;
  uint64_t timed = 0;
  uint64_t estimated = 0;  // are among the timed ones
};

// The one rule for adding up launches. Counts cover every launch. Ratios, and whatever else is set
// against time, cover only the timed launches, and are ratios of sums and not means of ratios.
struct LaunchSum {
  LaunchCount launches;
  Figures all;
  Figures timed;

  void add(const LaunchEntry& launch);
  // Call this after the last launch. It gives `all` and `timed` the same ratios.
  void deriveRatios(const Peaks& peaks);
  const Figures& timedOrAll() const { return launches.timed > 0 ? timed : all; }
};

// All the launches of one kernel.
struct KernelSum : LaunchSum {
  std::string name;  // is the one in the PTX
  size_t id = 0;     // counts the kernels in the order in which they first came
  std::optional<uint64_t> profile;
  // These two are of the longest launch, or of the first of those that are equally long.
  LaunchShape longest;
  Time longestTime;
  // Only some launches say how long each execution unit was busy, so their cycles are kept too.
  std::map<std::string, uint64_t> unitCycles;
  uint64_t cyclesWithUnits = 0;
};

struct Copies {
  uint64_t count = 0;
  Time time;
  uint64_t hostToDeviceBytes = 0;
  uint64_t deviceToHostBytes = 0;
  uint64_t deviceToDeviceBytes = 0;
  uint64_t filledBytes = 0;

  uint64_t bytes() const {
    return hostToDeviceBytes + deviceToHostBytes + deviceToDeviceBytes + filledBytes;
  }
};

struct Total : Figures {
  LaunchCount launches;
  Copies copies;
};

// A PTX instruction, with its share of the kernel's counts.
struct ProfiledInstruction : Counts {
  std::string function;
  uint64_t ptxLine = 0;
  std::string ptx;
  std::vector<std::string> labels;
  std::optional<uint64_t> source;  // is an index in Statistics::sources
  uint64_t sourceLine = 0;
};

struct Profile {
  std::string name;
  std::string demangledName;
  std::string ptxFile;
  uint64_t launches = 0;
  std::vector<ProfiledInstruction> instructions;
};

struct SourceFile {
  std::string path;
  std::optional<std::string> text;
};

// What the GPU did in equal intervals of time. Those in which no launch ran are left out.
struct ActivitySeries {
  uint64_t intervalNs = 0;
  std::vector<uint64_t> startNs;
  // Each Activity has an amount for each interval, unless the file is older than that Activity.
  std::array<std::optional<std::vector<uint64_t>>, kActivityNames.size()> amounts;
};

// What the simulation cost on the machine that ran it.
struct HostCost {
  std::string heddleVersion;
  uint64_t threads = 0;
  double simulationCpuSeconds = 0;
  double timingSeconds = 0;
  double parallelSeconds = 0;
  double cpuSeconds = 0;
  double wallSeconds = 0;
  uint64_t peakMemoryBytes = 0;
};

// The config in a file. It is not loaded as a GpuConfig, since it may have keys or name policies
// that this build does not know. The members after `settings` are the values that reports need.
struct SavedConfig {
  Named<std::string> settings;
  std::string name;
  uint64_t blocksPerSm = 0;
  uint64_t registersPerSm = 0;
  uint64_t registerGranule = 0;
  uint64_t sharedBytesPerSm = 0;
  Time launchSetup;
  uint64_t launchStartCycles = 0;
  Time blockInterval;
};

struct Statistics {
  uint64_t format = kFormat;
  // Reading a file sets this, unless the file is from `heddle lex` and nothing was simulated.
  std::optional<SavedConfig> config;
  Peaks peaks;
  // A file lists every launch, and there may be millions. So launches are written and read one at
  // a time, and only their sums are kept. The kernel that took longest comes first.
  std::vector<KernelSum> kernels;
  Total total;
  std::optional<uint64_t> devices;
  bool partial = false;
  std::string partialReason;
  std::optional<uint64_t> stoppedAfter;  // is the number that --stop-after ended the run at
  uint64_t allowedOverrunBytes = 0;
  bool skippedTensorMath = false;  // so what the kernels computed is not valid
  std::vector<std::string> faults;
  std::vector<std::string> findings;
  std::vector<std::string> refusals;
  std::vector<std::string> substitutePtx;
  // A run has these three with --profile.
  std::vector<Profile> profiles;
  std::vector<SourceFile> sources;
  std::optional<ActivitySeries> activity;
  HostCost host;
};

}  // namespace heddle::sim::results
