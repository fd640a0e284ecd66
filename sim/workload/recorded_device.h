#pragma once

#include "sim/results/launch_chooser.h"
#include "sim/results/run_record.h"

namespace heddle::sim {

// A device whose launches run one after another, and are recorded along with its copies.
class RecordedDevice {
 public:
  RecordedDevice(const RunOptions& options, RunRecorder& recorder);

  Device& device() { return device_; }
  uint64_t cycles() const { return cycles_; }
  // Throws LaunchError and KernelFault.
  void run(Launch launch);
  // Whether --stop-after ends the run before another launch. If so, this records it.
  bool stopsHere();
  // The caller moves the bytes itself.
  void noteCopy(CopyKind kind, Address address, uint64_t bytes);

 private:
  RunOptions options_;
  RunRecorder& recorder_;
  Device device_;
  LaunchChooser chooser_{options_};
  uint64_t cycles_ = 0;
};

}  // namespace heddle::sim
