#pragma once

#include <cstddef>
#include <cstdint>

// These ask the host's processor to bring memory into its own cache. No simulated cache is
// involved.
namespace heddle::sim {

inline constexpr size_t kHostLineBytes = 64;

inline void prefetchOnHost(const void* address) {
  __builtin_prefetch(address);
  // Without this, g++ deletes the calls of a function that does nothing but prefetch.
  asm volatile("");
}

// Prefetches each line that the range touches.
inline void prefetchOnHost(const void* first, size_t bytes) {
  const auto begin = reinterpret_cast<uintptr_t>(first);
  for (uintptr_t line = begin & -kHostLineBytes; line < begin + bytes; line += kHostLineBytes)
    prefetchOnHost(reinterpret_cast<const void*>(line));
}

// Prefetches an object without a branch, wherever in a line it starts.
template <class T>
void prefetchObject(const T& object) {
  const auto* bytes = reinterpret_cast<const char*>(&object);
  for (size_t offset = 0; offset < sizeof(T); offset += kHostLineBytes)
    prefetchOnHost(bytes + offset);
  if constexpr (alignof(T) < kHostLineBytes) prefetchOnHost(bytes + sizeof(T) - 1);
}

}  // namespace heddle::sim
