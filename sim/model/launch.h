#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/error.h"
#include "sim/model/config.h"
#include "sim/model/counters.h"
#include "sim/model/program.h"

namespace heddle::sim {

struct Dim3 {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;

  uint64_t volume() const { return uint64_t{x} * y * z; }
  uint32_t operator[](unsigned axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  bool operator==(const Dim3&) const = default;
};

std::string toString(const Dim3& index);
// The position of the `linear`th element of `extent`, with x changing fastest.
Dim3 positionIn(const Dim3& extent, uint64_t linear);

struct Launch {
  std::shared_ptr<const Program> program;
  Dim3 grid;
  Dim3 block;
  std::optional<Dim3> cluster;
  uint32_t dynamicSharedBytes = 0;
  std::vector<std::byte> parameters;
  std::optional<uint32_t> registers;        // the true count, where a cubin gives it
  std::optional<uint32_t> carveoutPercent;  // the preferred carveout, of the largest one
  uint32_t stackBytes = 1024;               // for each thread, if the program grows its stack
  bool cooperative = false;
  bool fromGraph = false;
  bool functional = false;  // not timed, even on a device that times
  int priority = 0;         // lower runs first

  // Appends the kernel's next parameter, at its type's alignment.
  template <class T>
  void addArgument(const T& value) {
    parameters.resize((parameters.size() + alignof(T) - 1) / alignof(T) * alignof(T));
    const auto* bytes = reinterpret_cast<const std::byte*>(&value);
    parameters.insert(parameters.end(), bytes, bytes + sizeof value);
  }
};

struct Occupancy {
  uint32_t blocksPerSm = 0;
  uint32_t warpsPerSm = 0;
  std::string_view limit;  // "threads", "blocks", "registers", "barriers" or "shared memory"
  uint32_t registersPerThread = 0;
  Bytes sharedPerBlock = 0;  // static, dynamic and reserved, rounded up
  Bytes carveout = 0;
  uint64_t clustersPerGpu = 0;  // at once; a launch without clusters has clusters of one block
};

// How many of the launch's blocks fit on an SM, and its clusters on the GPU; 0 if not even one
// does. The queries, the checks on a launch and the runners in both modes all go by this.
Occupancy occupancyOf(const GpuConfig& config, const Launch& launch);

// A launch that this GPU cannot run.
class LaunchError : public InputError {
 public:
  enum class Kind : uint8_t { InvalidShape, OutOfResources, InvalidCluster, TooLargeToCooperate };
  LaunchError(Kind kind, const std::string& message) : InputError(message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

// Throws LaunchError unless the GPU can run the launch.
void validateLaunch(const GpuConfig& config, const Launch& launch);

// What one micro-op cost over a launch.
struct UopProfile {
  uint32_t uop = 0;        // index in Program::uops
  WarpStateCycles states;  // of the warps for which it was next
  Counters counters;       // its issues, requests, sectors and passes
};

// All that a launch had done so many cycles after its start.
struct ActivitySample {
  uint64_t cycles = 0;
  Activities soFar;
};

// How long each of SmConfig::units was busy, over all sub-cores.
using UnitCycles = std::array<uint64_t, kMaxUnits>;

struct LaunchResult {
  uint64_t id = 0;  // counts launches from 0
  Launch launch;
  Occupancy occupancy;
  bool timed = false;
  bool estimated = false;    // extrapolated from a sample
  uint64_t cycles = 0;       // the kernel's own SM cycles
  Picoseconds start = 0;     // of the kernel's own time, after the overhead
  Picoseconds duration = 0;  // the same time as `cycles`
  Picoseconds overhead = 0;
  Counters counters;
  std::vector<PolicyCount> policyCounts;
  WarpStateCycles warpStates;
  std::vector<ExecutionCount> ptxBlocks;  // one for each of Program::ptxBlocks
  // With DeviceOptions::profile:
  std::vector<UopProfile> uops;  // of those that were issued, in order
  UnitCycles unitCycles{};
  std::vector<ActivitySample> activity;  // further apart as the launch grows longer
};

}  // namespace heddle::sim
