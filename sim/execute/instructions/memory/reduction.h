#pragma once

#include "isa/operation.h"
#include "sim/execute/numerics/atomic_ops.h"

namespace heddle::sim {

// The arithmetic of an atomic or a reduction, small enough for Uop::detail.
struct Reduction {
  static Reduction of(const isa::Operation& operation);

  bool exists() const { return operatorIndex != 0; }
  // Null if there is no such operation.
  AtomicFunction functionFor(isa::StateSpace space) const;
  unsigned bytes() const { return isa::bytesOf(type) << vectorShift; }

  isa::Type type = isa::Type::None;
  uint8_t operatorIndex : 4 = 0;
  uint8_t vectorShift : 4 = 0;
};

}  // namespace heddle::sim
