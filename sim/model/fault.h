#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace heddle::sim {

enum class FaultKind : uint8_t {
  IllegalAddress,
  MisalignedAddress,
  StackOverflow,
  IllegalInstruction,  // an operand that the manual forbids, or a call to no function
  Trap,
  Assertion,
  Deadlock,
  CycleLimit,
  CheckFailed,
};

// A simulated kernel went wrong. Once it leaves the device, its message names the kernel, block,
// thread and line.
class KernelFault : public std::runtime_error {
 public:
  KernelFault(FaultKind kind, const std::string& message)
      : std::runtime_error(message), kind_(kind) {}
  FaultKind kind() const { return kind_; }

 private:
  FaultKind kind_;
};

}  // namespace heddle::sim
