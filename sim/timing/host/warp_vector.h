#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace heddle::sim {

// A 16-bit value for each of 16 warps, in the vectors that every 64-bit host has.
struct WarpVector {
  static constexpr unsigned kSize = 16;
  using Half = int16_t __attribute__((vector_size(16)));

  static WarpVector all(int16_t value) { return {Half{} + value, Half{} + value}; }
  // All ones for one warp.
  static WarpVector only(unsigned index) {
    static constexpr auto kMasks = [] {
      std::array<int16_t, 2 * kSize> masks{};
      masks[kSize] = -1;
      return masks;
    }();
    WarpVector mask;
    __builtin_memcpy(&mask, &kMasks[kSize - index], sizeof mask);
    return mask;
  }

  int16_t operator[](unsigned index) const {
    return index < kSize / 2 ? low[index] : high[index - kSize / 2];
  }
  // Writes whole vectors, since the host is slow to read one that was just written in part.
  void set(const WarpVector& mask, int16_t value) {
    low = (low & ~mask.low) | (mask.low & value);
    high = (high & ~mask.high) | (mask.high & value);
  }
  // Raises to `least` the values of the warps whose flags have the bit.
  void raise(const WarpVector& flags, int16_t bit, int16_t least) {
    low = greater(low, ~((flags.low & bit) == 0) & least);
    high = greater(high, ~((flags.high & bit) == 0) & least);
  }

#ifdef __SSE2__
  int16_t least() const {
    __m128i least = _mm_min_epi16(__m128i(low), __m128i(high));
    least = _mm_min_epi16(least, _mm_shuffle_epi32(least, 0b01'00'11'10));
    least = _mm_min_epi16(least, _mm_shuffle_epi32(least, 0b10'11'00'01));
    return static_cast<int16_t>(_mm_cvtsi128_si32(_mm_min_epi16(least, _mm_srli_epi32(least, 16))));
  }
  // A bit for each warp.
  uint32_t atMost(int16_t limit) const {
    return _mm_movemask_epi8(_mm_packs_epi16(__m128i(low > limit), __m128i(high > limit))) ^ 0xffff;
  }
  static Half greater(Half a, Half b) { return Half(_mm_max_epi16(__m128i(a), __m128i(b))); }
#else
  int16_t least() const {
    int16_t least = low[0];
    for (unsigned i = 1; i < kSize; ++i) least = std::min(least, (*this)[i]);
    return least;
  }
  uint32_t atMost(int16_t limit) const {
    uint32_t warps = 0;
    for (unsigned i = 0; i < kSize; ++i) warps |= uint32_t{(*this)[i] <= limit} << i;
    return warps;
  }
  static Half greater(Half a, Half b) { return a > b ? a : b; }
#endif

  Half low;
  Half high;
};

}  // namespace heddle::sim
