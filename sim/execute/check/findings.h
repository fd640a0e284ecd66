#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <utility>

namespace heddle::sim {

enum class FindingKind : uint8_t {
  Race,
  Unwaited,        // a race with an asynchronous copy or a wgmma
  UnwaitedResult,  // a use of a wgmma's result before the wait
  Undefined,
  ExitedBlock,
  Misuse,  // of a barrier, an mbarrier or an operand
};

// What `--check` has found on a device, in all its launches.
class Findings {
 public:
  using Listener = std::function<void(const std::string&)>;
  explicit Findings(Listener listener) : listener_(std::move(listener)) {}

  // True the first time that a line of a kernel takes part in a finding of this kind.
  bool addLine(FindingKind kind, std::string kernelAndLine);
  // Tells the listener, or throws KernelFault if there is none.
  void report(const std::string& message) const;

 private:
  Listener listener_;
  std::set<std::pair<FindingKind, std::string>> lines_;
};

}  // namespace heddle::sim
