#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "sim/device/device.h"
#include "sim/results/run_options.h"

// The process that simulates appends each result to a journal, an unnamed temporary file. The
// process that started the run reads the journal at the end. So memory use does not grow with the
// number of launches, and a program that crashes still leaves its finished launches.
namespace heddle::sim {

class Incidents;

enum class CopyKind : uint8_t { HostToDevice, DeviceToHost, DeviceToDevice, Fill };

// The writing end. One thread at a time may use it. Without a journal it records nothing.
class RunRecorder {
 public:
  // What follows when a result cannot be recorded, as on a full disk. Inside a program, which might
  // ignore an error, the process ends with status 1.
  enum class IfUnwritable : uint8_t { Throw, Exit };

  explicit RunRecorder(const RunOptions& options, IfUnwritable ifUnwritable = IfUnwritable::Throw);
  ~RunRecorder();

  // Gives the options for this run's Device. They refer to this recorder, which shows the device's
  // progress, passes on what its kernels print, and prints and records each finding of --check.
  DeviceOptions deviceOptions();
  void rewordFindings(std::function<std::string(std::string)> reword);

  void addLaunch(const LaunchResult& result);
  void addCopy(CopyKind kind, uint64_t bytes, Picoseconds time);
  // These mark the run as partial, and do not print the message. A fault is a kernel's, and a
  // failure is the simulator's own.
  void addFault(std::string_view message);
  void addFailure(std::string_view message);
  // Notes that --stop-after ends the run here, which leaves its statistics whole.
  void addStop();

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

  // Throws InputError at once if an output cannot be written. If `useStatistics` is given,
  // `finish` calls it with a file that holds the statistics.
  explicit RunReport(RunOptions options, UseStatistics useStatistics = {});
  ~RunReport();

  // These now hold the journal's path, which this process and its descendants can open.
  const RunOptions& options() const;

  // Prints the summary on standard error and writes the output files. With a reason why the run
  // ended early, or after a recorded fault, both are marked as partial. Any thread may call it,
  // and only the first call counts. If a file cannot be written, the others still are, and then
  // this throws InputError.
  void finish(const std::string& endedEarly = "");
  // There are none until `finish` has read them.
  const Incidents& incidents() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace heddle::sim
