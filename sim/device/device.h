#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <vector>

#include "sim/execute/memory/device_memory.h"
#include "sim/model/config.h"
#include "sim/model/device_options.h"
#include "sim/model/fault.h"
#include "sim/model/launch.h"

namespace heddle::sim {

// A simulated GPU. Launches that have been started run side by side, and time passes only in
// `advance`. One thread at a time may use it.
class Device {
 public:
  static constexpr Picoseconds kForever = std::numeric_limits<Picoseconds>::max();

  Device(GpuConfig config, DeviceOptions options);
  ~Device();

  const GpuConfig& config() const;
  const DeviceOptions& options() const;
  DeviceMemory& memory();
  Picoseconds now() const;

  // The size of the heap behind malloc in kernels. False once a kernel has used the heap.
  bool setHeapSize(uint64_t bytes);

  // Tells the caches that a copy or fill wrote the range, which the L2 then holds, as on a GPU.
  void noteWritten(Address address, uint64_t bytes);

  // Starts a launch now and returns its id. Throws LaunchError.
  uint64_t start(Launch launch);
  bool idle() const;

  // Simulates until a launch ends or the time has come, and returns the launches that ended.
  // Time moves in windows, so `now` may pass `until` a little. A launch that is not timed takes
  // only its overhead, and gets a bounded share of work in a call with a deadline.
  // It returns early if `shouldStop` says so after a window or a share, which changes no result.
  // If that `watchesMemory`, the shares end at the same places for any number of threads.
  // Throws KernelFault, or InputError for a policy's mistake, after which no launch is left
  // running.
  std::vector<LaunchResult> advance(Picoseconds until = kForever,
                                    const std::function<bool()>& shouldStop = {},
                                    bool watchesMemory = false);

  // Runs one launch to its end on an idle device.
  LaunchResult run(Launch launch);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace heddle::sim
