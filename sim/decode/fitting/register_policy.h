#pragma once

#include "isa/ir.h"
#include "sim/decode/analyses/pressure.h"
#include "sim/model/config.h"

namespace heddle::sim::decode {

// The registers of a thread that hold no value of the program: the stack pointer, and two that
// the hardware reserves.
inline constexpr uint32_t kOverheadRegisters = 3;

// Models how many registers ptxas gives a kernel's threads.
class RegisterPolicy {
 public:
  RegisterPolicy(const SmConfig& sm, const isa::FunctionDirectives& kernel);

  // The hard limit, which follows from .maxnreg, the launch bounds and the GPU.
  uint32_t limit() const { return limit_; }
  // Returns how many registers code may use that needs at least this many live values.
  uint32_t registersFor(uint32_t values) const;
  // Returns the registers that ptxas would report for a kernel with this peak pressure.
  uint32_t estimate(Pressure peak, bool makesCalls) const;
  // Policies with the same key give the same code, so their kernels can share callee summaries.
  uint32_t key() const { return 2 * limit_ + (hasMinBlocks_ ? 1 : 0); }

 private:
  const SmConfig& sm_;
  uint32_t limit_;
  bool hasMinBlocks_;
};

}  // namespace heddle::sim::decode
