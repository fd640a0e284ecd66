#pragma once

#include <cstdint>

namespace heddle::sim {

// An uncached load goes past the L1. A prefetch is a program's or a prefetcher's. A copy is one
// from the host, which leaves its lines in the L2.
enum class AccessKind : uint8_t { Load, UncachedLoad, Store, Atomic, Prefetch, Copy };

}  // namespace heddle::sim
