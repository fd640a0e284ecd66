#pragma once

#include <cstddef>

namespace heddle::sim {

inline constexpr size_t kHostLineBytes = 64;

// Asks the host's processor to bring memory into its own cache. No simulated cache is involved.
inline void prefetchOnHost(const void* first, size_t bytes) {
  for (size_t offset = 0; offset < bytes; offset += kHostLineBytes)
    __builtin_prefetch(static_cast<const char*>(first) + offset);
}

}  // namespace heddle::sim
