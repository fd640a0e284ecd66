#pragma once

#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace heddle::sim {

// A byte for each of 16 ways of a cache's set, which the host works on all at once.
using WayBytes = int8_t __attribute__((vector_size(16)));

// A narrow set has only four bytes in memory, and the others read as zero.
inline constexpr unsigned kNarrowWays = 4;

inline WayBytes loadWays(const uint8_t* bytes, bool isNarrow) {
  using Words = uint32_t __attribute__((vector_size(16)));
  if (isNarrow) {
    uint32_t word = 0;
    std::memcpy(&word, bytes, kNarrowWays);
    return WayBytes(Words{word});
  }
  WayBytes all;
  std::memcpy(&all, bytes, sizeof all);
  return all;
}

inline void storeWays(uint8_t* bytes, WayBytes all, bool isNarrow) {
  if (isNarrow) {
    std::memcpy(bytes, &all, kNarrowWays);
  } else {
    std::memcpy(bytes, &all, sizeof all);
  }
}

// Returns a bit for each way whose byte has the value.
inline unsigned waysWith(WayBytes all, uint8_t value) {
  const WayBytes same = all == static_cast<int8_t>(value);
#ifdef __SSE2__
  return _mm_movemask_epi8(__m128i(same));
#else
  unsigned found = 0;
  for (unsigned way = 0; way < sizeof all; ++way) found |= (same[way] & 1U) << way;
  return found;
#endif
}

}  // namespace heddle::sim
