#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "sim/execute/numerics/atomic_ops.h"

namespace heddle::sim {

struct Spread;

// Is told of every access to global memory while blocks run ahead of their turn on several host
// threads. Each call comes before the access, and may throw to prevent it. A range lies within one
// allocation. Noting more bytes than are touched is safe, but may cost parallelism.
class AccessTracker {
 public:
  virtual void noteRead(const std::byte* host, size_t bytes) = 0;
  // The bytes may also be read, as by an atomic.
  virtual void noteWrite(std::byte* host, size_t bytes) = 0;
  // These do the same for each lane, and ignore spaces that other clusters cannot reach.
  virtual void noteReads(const Spread& spread) = 0;
  virtual void noteWrites(const Spread& spread) = 0;
  // Takes over one lane's part in an atomic whose result is unused, and applies it in its turn.
  virtual void deferReduction(std::byte* host, size_t bytes, AtomicFunction function,
                              std::span<const uint32_t> operand) = 0;

 protected:
  ~AccessTracker() = default;
};

}  // namespace heddle::sim
