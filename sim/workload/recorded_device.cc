#include "sim/workload/recorded_device.h"

#include "sim/workload/copy_time.h"

namespace heddle::sim {

RecordedDevice::RecordedDevice(const RunOptions& options, RunRecorder& recorder)
    : options_(options), recorder_(recorder), device_(options.config, recorder.deviceOptions()) {}

void RecordedDevice::run(Launch launch) {
  launch.functional = !chooser_.timesNext(launch.program->name);
  try {
    const LaunchResult result = [&] {
      const RunRecorder::Simulating simulating(recorder_);
      return device_.run(std::move(launch));
    }();
    cycles_ += result.cycles;
    chooser_.noteEnded(result.timed);
    recorder_.addLaunch(result);
  } catch (const KernelFault& fault) {
    recorder_.addFault(fault.what());
    throw;
  }
}

bool RecordedDevice::stopsHere() {
  if (chooser_.hasEnough()) recorder_.addStop();
  return chooser_.hasEnough();
}

void RecordedDevice::noteCopy(CopyKind kind, Address address, uint64_t bytes) {
  if (bytes == 0) return;
  if (kind != CopyKind::DeviceToHost) device_.noteWritten(address, bytes);
  recorder_.addCopy(kind, bytes, copyTime(options_.config, kind, bytes));
}

}  // namespace heddle::sim
