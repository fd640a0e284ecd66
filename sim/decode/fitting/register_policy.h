#pragma once

#include "isa/ir.h"
#include "sim/decode/analyses/pressure.h"
#include "sim/model/config.h"

namespace heddle::sim::decode {

// The registers of a thread that hold no value of the program: the stack pointer, and two that
// the hardware reserves.
inline constexpr uint32_t kOverheadRegisters = 3;

// How many registers ptxas lets a kernel's threads have.
class RegisterPolicy {
 public:
  RegisterPolicy(const SmConfig& sm, const isa::FunctionDirectives& kernel);

  // From .maxnreg, the launch bounds and the GPU.
  uint32_t limit() const { return limit_; }
  // What code may use that cannot do with fewer live values than this.
  uint32_t allowance(uint32_t values) const;
  // The registers that ptxas would give a thread of a kernel with this peak.
  uint32_t estimate(Pressure peak, bool makesCalls) const;
  // Policies with the same key schedule alike.
  uint32_t key() const { return 2 * limit_ + (statesOccupancy_ ? 1 : 0); }

 private:
  const SmConfig& sm_;
  uint32_t limit_;
  bool statesOccupancy_;
};

}  // namespace heddle::sim::decode
