#pragma once

#include "isa/ir.h"
#include "sim/decode/analyses/pressure.h"
#include "sim/model/compiled_kernel.h"
#include "sim/model/config.h"

namespace heddle::sim::decode {

// The registers of a thread that hold no value of the program: the stack pointer, and two that
// the hardware reserves.
inline constexpr uint32_t kOverheadRegisters = 3;
// A callee may change this many registers, with the two of its return address.
inline constexpr uint32_t kCallerSavedRegisters = 17;

// Models how many registers ptxas gives a kernel's threads.
class RegisterPolicy {
 public:
  RegisterPolicy(const GpuConfig& config, const isa::Function& kernel,
                 const std::optional<CompiledKernel>& compiled);

  // The hard limit, which follows from .maxnreg, the launch bounds and the GPU.
  uint32_t limit() const { return limit_; }
  // Returns the registers that ptxas really used, if a cubin says so and they are within the limit.
  std::optional<uint32_t> compiledRegisters() const { return compiled_; }
  // Returns how many bytes of spills a function may have that needs this many for its own frame.
  uint32_t roomForSpills(uint32_t frameBytes) const {
    return compiled_ ? compiledFrame_ - std::min(compiledFrame_, frameBytes) : UINT32_MAX;
  }
  // Returns how many registers ptxas keeps for loads in flight, even where it has to spill.
  uint32_t registersInFlight() const { return limit_ / 8; }
  // Returns how many registers code may use that needs at least this many live values.
  uint32_t registersFor(uint32_t values) const;
  // Returns the registers that ptxas would report for a kernel with this peak pressure.
  uint32_t estimate(Pressure peak, bool makesCalls) const;
  // Policies with the same key give a callee about the same registers, so they share its summary.
  uint32_t key() const { return 2 * limit_ + (hasMinBlocks_ ? 1 : 0); }

 private:
  const SmConfig& sm_;
  uint32_t constantRegisters_;  // A pointer parameter is loaded into these, if it is no operand.
  uint32_t limit_;
  uint32_t launchLimit_ = 0;  // A thread starts with at most this many.
  bool hasMinBlocks_;
  std::optional<uint32_t> compiled_;
  uint32_t compiledFrame_ = 0;
};

}  // namespace heddle::sim::decode
