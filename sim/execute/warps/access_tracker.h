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
  // True if it has noted a read of the whole allocation that holds this byte, as it does for one
  // that the kernel seems never to write. Further reads there then need no call.
  virtual bool readsAllAround(const std::byte* host) = 0;
  // The bytes may also be read, as by an atomic.
  virtual void noteWrite(std::byte* host, size_t bytes) = 0;
  // These do the same for each lane, and ignore spaces that other clusters cannot reach.
  virtual void noteReads(const Spread& spread) = 0;
  virtual void noteWrites(const Spread& spread) = 0;
  // Takes over an atomic whose result is unused, and applies it in its turn. The `inputs` are those
  // of AtomicFunction::forLanes.
  virtual void deferReduction(const Spread& spread, AtomicFunction function,
                              std::span<const Row> inputs) = 0;

 protected:
  ~AccessTracker() = default;
};

}  // namespace heddle::sim
