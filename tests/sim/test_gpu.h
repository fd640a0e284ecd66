#pragma once

#include <cstring>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "sim/device/device.h"

namespace heddle::sim {

class LoadedModule;

struct TestKernel {
  // PTX statements. They can use %r0-31, %rd0-15, %f0-15 and %p0-7; the pointers %a, %b and %c; %t,
  // which is %tid.x; %g, the thread's index in the grid; and %out, which is %a + 4 * %g.
  std::string body;
  Dim3 grid;
  Dim3 block{32};
  std::vector<uint64_t> arguments;  // %a, %b and %c
  std::string before;               // declarations for the module
  std::optional<Dim3> cluster;
};

// A device for kernels that tests write in PTX.
class TestGpu {
 public:
  explicit TestGpu(const DeviceOptions& options = {},
                   const std::vector<std::string>& overrides = {"sm.count=4"},
                   const std::string& config = "h100");
  ~TestGpu();

  Address zeros(size_t words) { return upload(std::vector<uint32_t>(words)); }
  // 0, 1, 2 and so on.
  Address ramp(size_t words);
  template <class T>
  Address upload(const std::vector<T>& values) {
    const size_t bytes = values.size() * sizeof(T);
    const Address address = *device.memory().allocate(bytes);
    std::memcpy(device.memory().bytes(address, bytes)->data(), values.data(), bytes);
    return address;
  }
  template <class T = uint32_t>
  std::vector<T> download(Address address, size_t count) {
    std::vector<T> values(count);
    std::memcpy(values.data(), device.memory().bytes(address, count * sizeof(T))->data(),
                count * sizeof(T));
    return values;
  }

  Launch launchOf(const TestKernel& kernel);
  LaunchResult run(const TestKernel& kernel) { return device.run(launchOf(kernel)); }
  // Runs it with a fresh %a, and returns a word of that for each thread.
  std::vector<uint32_t> results(TestKernel kernel);
  // The message of the fault that it must cause.
  std::string faultOf(const TestKernel& kernel, FaultKind kind);

  Device device;

 private:
  std::vector<std::unique_ptr<LoadedModule>> modules_;
};

// valueOf(0), valueOf(1) and so on.
template <class ValueOf>
std::vector<uint32_t> tabulate(uint32_t count, ValueOf valueOf) {
  std::vector<uint32_t> values(count);
  for (uint32_t i = 0; i < count; ++i) values[i] = valueOf(i);
  return values;
}

std::string repeated(const std::string& text, unsigned times);

}  // namespace heddle::sim
