#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "sim/device.h"
#include "sim/run_options.h"

// The process that simulates appends each result to a journal, an unnamed temporary file. The
// process that started the run reads the journal at the end. So memory use does not grow with the
// number of launches, and a program that crashes still leaves its finished launches.
namespace heddle::sim {

enum class CopyKind : uint8_t { HostToDevice, DeviceToHost, DeviceToDevice, Fill };

// The writing end. One thread at a time may use it. Without a journal it records nothing.
class RunRecorder {
 public:
  explicit RunRecorder(const RunOptions& options);
  ~RunRecorder();

  // For the Device of this run. Its progress line and printing refer to this recorder.
  DeviceOptions deviceOptions();

  void addLaunch(const LaunchResult& result);
  void addCopy(CopyKind kind, uint64_t bytes, Picoseconds time);
  // Marks the run as partial. It does not print the message.
  void addFault(std::string_view message);

  // Put one around calls of Device::advance and Device::run. It counts their CPU time, and takes
  // the progress line off the terminal afterwards.
  class Simulating {
   public:
    explicit Simulating(RunRecorder& recorder);
    Simulating(const Simulating&) = delete;
    Simulating& operator=(const Simulating&) = delete;
    ~Simulating();

   private:
    RunRecorder& recorder_;
  };

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The reading end.
class RunReport {
 public:
  using UseStatistics = std::function<void(const std::string& temporaryFile)>;

  // Throws InputError at once if an output cannot be written. `finish` calls `useStatistics`.
  explicit RunReport(RunOptions options, UseStatistics useStatistics = {});
  ~RunReport();

  // With the journal's path, which this process and its descendants can open.
  const RunOptions& options() const;

  // Prints the summary on standard error and writes the output files. With a reason why the run
  // ended early, or after a recorded fault, both are marked as partial. Any thread may call it,
  // and only the first call counts. A file that fails costs no other, and is an InputError.
  void finish(const std::string& endedEarly = "");

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace heddle::sim
