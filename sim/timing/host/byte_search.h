#pragma once

#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace heddle::sim {

// Returns a bit for each of sixteen bytes that has the value. The host compares them all at once.
inline unsigned findInSixteen(const uint8_t* bytes, uint8_t value) {
#ifdef __SSE2__
  const __m128i all = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes));
  return _mm_movemask_epi8(_mm_cmpeq_epi8(all, _mm_set1_epi8(static_cast<char>(value))));
#else
  unsigned found = 0;
  for (unsigned i = 0; i < 16; ++i) found |= unsigned{bytes[i] == value} << i;
  return found;
#endif
}

}  // namespace heddle::sim
