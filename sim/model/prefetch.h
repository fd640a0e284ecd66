#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// These ask the host's processor to bring memory into its own cache. No simulated cache is
// involved. A processor drops prefetches once about a hundred lines are on their way, so they have
// to be spread out among other work.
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

// Prefetches a fixed size from the start of a line, without a branch.
template <size_t kBytes>
void prefetchOnHost(const void* first) {
  for (size_t offset = 0; offset < kBytes; offset += kHostLineBytes)
    prefetchOnHost(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(first) + offset));
}

// Prefetches an object likewise, wherever in a line it starts.
template <class T>
void prefetchObject(const T& object) {
  prefetchOnHost<sizeof(T)>(&object);
  if constexpr (alignof(T) < kHostLineBytes)
    prefetchOnHost(reinterpret_cast<const char*>(&object + 1) - 1);
}

// Passes each item through the stages, of which all but the last prefetch for the next. Each stage
// runs kAhead items in front of the next, so the host's memory has that long to answer.
template <size_t kAhead, class Item, class... Stages>
void pipelineOnHost(std::span<Item> items, Stages... stages) {
  if (items.size() <= kAhead) {
    (
        [&] {
          for (Item& item : items) stages(item);
        }(),
        ...);
    return;
  }
  for (size_t step = 0; step < items.size() + kAhead * (sizeof...(Stages) - 1); ++step) {
    // Before a stage has begun, its index wraps around to a huge number.
    size_t index = step + kAhead;
    (((index -= kAhead) < items.size() ? stages(items[index]) : void()), ...);
  }
}

}  // namespace heddle::sim
