#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// What happened in a run, in any of its processes, that bears on its verdict. Incidents are logged
// in memory, apart from the journal, so that they get out even when the disk is full.
namespace heddle::sim {

enum class Incident : uint8_t {
  Fault,          // of a kernel
  Finding,        // of --check
  Failure,        // of the simulation itself, which leaves the results incomplete
  RefusedCode,    // device code that cannot run
  RefusedCall,    // a launch or another call whose work was not done
  SubstitutePtx,  // PTX ran that the configured GPU would not have loaded
  Stop,           // --stop-after ended a process or a manifest
  Count
};

// Does nothing if the path is empty. If the log cannot be written, this ends the process with
// status 1, since the run could otherwise pass.
void logIncident(const std::string& logPath, Incident kind, std::string_view message);

// The distinct messages of each kind, in the order in which they first came.
class Incidents {
 public:
  Incidents() = default;
  // Throws InputError.
  explicit Incidents(const std::string& logPath);

  const std::vector<std::string>& operator[](Incident kind) const {
    return messages_[static_cast<size_t>(kind)];
  }
  bool has(Incident kind) const { return !(*this)[kind].empty(); }
  // The faults, findings, failures and refusals of code that were printed on another standard error
  // than this process's, as under a test runner.
  const std::vector<std::string>& printedElsewhere() const { return printedElsewhere_; }
  // Lists the refusals of code, and then those of calls.
  std::vector<std::string> refusals() const;

 private:
  std::array<std::vector<std::string>, static_cast<size_t>(Incident::Count)> messages_;
  std::vector<std::string> printedElsewhere_;
};

}  // namespace heddle::sim
