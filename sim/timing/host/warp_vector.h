#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#ifdef __SSE2__
#include <smmintrin.h>
#endif

namespace heddle::sim {

// Holds a 16-bit value for each of 16 warps, in two of the 128-bit vectors that every 64-bit host
// has. SubCore uses it to look at all its warps at once.
struct WarpVector {
  static constexpr unsigned kSize = 16;
  using Half = int16_t __attribute__((vector_size(16)));

  static WarpVector all(int16_t value) { return {Half{} + value, Half{} + value}; }
  // Returns a mask that is all ones for one warp. The table has a single -1 in its middle, so a
  // read that starts `index` places before the middle has it at `index`.
  static WarpVector only(unsigned index) {
    static constexpr auto kMasks = [] {
      std::array<int16_t, 2 * kSize> masks{};
      masks[kSize] = -1;
      return masks;
    }();
    const int16_t* first = &kMasks[kSize] - size_t{index};
    Half low;
    Half high;
    __builtin_memcpy(&low, first, sizeof low);
    __builtin_memcpy(&high, first + kSize / 2, sizeof high);
    return {low, high};
  }

  int16_t operator[](unsigned index) const {
    return index < kSize / 2 ? low[index] : high[index - kSize / 2];
  }
  // Sets the masked values. It writes whole vectors, since the host is slow to read one that was
  // just written in part.
  void set(const WarpVector& mask, int16_t value) {
    using Bytes = int8_t __attribute__((vector_size(16)));
    const auto values = Bytes(Half{} + value);
    low = Half(Bytes(mask.low) < 0 ? values : Bytes(low));
    high = Half(Bytes(mask.high) < 0 ? values : Bytes(high));
  }
  // Raises to `least` the values of the warps whose flags have the bit. A vector comparison gives
  // all ones or zero, so the other warps' values are compared with zero and stay as they are.
  void raise(const WarpVector& flags, int16_t bit, int16_t least) {
    low = greater(low, ~((flags.low & bit) == 0) & least);
    high = greater(high, ~((flags.high & bit) == 0) & least);
  }

#ifdef __SSE2__
  // Each step folds the candidates in half: 16 values to 8, then 4, 2 and 1.
  int16_t least() const {
    __m128i least = _mm_min_epi16(__m128i(low), __m128i(high));
    least = _mm_min_epi16(least, _mm_shuffle_epi32(least, 0b01'00'11'10));
    least = _mm_min_epi16(least, _mm_shuffle_epi32(least, 0b10'11'00'01));
    return static_cast<int16_t>(_mm_cvtsi128_si32(_mm_min_epi16(least, _mm_srli_epi32(least, 16))));
  }
  // Does the same in one instruction of newer hosts. No value may be negative.
  [[gnu::target("sse4.1")]] int16_t leastQuickly() const {
    const __m128i least = _mm_minpos_epu16(_mm_min_epi16(__m128i(low), __m128i(high)));
    return static_cast<int16_t>(_mm_cvtsi128_si32(least));
  }
  // Returns a bit for each warp whose value is at most `limit`. The comparisons are packed into 16
  // bytes, whose sign bits are gathered and inverted.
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
  int16_t leastQuickly() const { return least(); }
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
