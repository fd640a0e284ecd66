#pragma once

#include <algorithm>
#include <cstring>

#include "sim/execute/warps/lanes.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace heddle::sim {

// Up to 32 words, of which each lane takes one. In vector registers, that needs no load for a lane.
template <class Lanes>
class WordTable {
 public:
  WordTable(const void* words, unsigned /*count*/) : words_(static_cast<const std::byte*>(words)) {}

  // Each index must be below the count.
  void lookUp(Row& values, const Row& indices) const {
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      std::memcpy(&values[lane], words_ + 4 * indices[lane], 4);
  }

 private:
  const std::byte* words_;
};

#ifdef __x86_64__
// NOLINTBEGIN(portability-simd-intrinsics)
template <>
class WordTable<Avx2Lanes> {
 public:
  WordTable(const void* words, unsigned count)
      : words_(static_cast<const float*>(words)), count_(count) {}

  [[HEDDLE_AVX2]] void lookUp(Row& values, const Row& indices) const {
    if (count_ < 8 || !lookUpNearby(values, indices)) lookUpAnywhere(values, indices);
  }

 private:
  [[HEDDLE_AVX2]] static __m256i partOf(const Row& row, unsigned part) {
    return _mm256_load_si256(reinterpret_cast<const __m256i*>(&row) + part);
  }
  [[HEDDLE_AVX2]] static void setPart(Row& row, unsigned part, __m256 values) {
    _mm256_store_si256(reinterpret_cast<__m256i*>(&row) + part, _mm256_castps_si256(values));
  }

  // Most often eight lanes' words are within eight of the first's, and one permutation does.
  [[HEDDLE_AVX2]] bool lookUpNearby(Row& values, const Row& indices) const {
    unsigned starts[4];
    __m256i within[4];
#pragma GCC unroll 4
    for (unsigned part = 0; part < 4; ++part) {
      starts[part] = std::min(indices[8 * part], count_ - 8);
      within[part] = _mm256_sub_epi32(partOf(indices, part),
                                      _mm256_set1_epi32(static_cast<int>(starts[part])));
    }
    if (!_mm256_testz_si256(within[0] | within[1] | within[2] | within[3], _mm256_set1_epi32(~7)))
      return false;
#pragma GCC unroll 4
    for (unsigned part = 0; part < 4; ++part) {
      setPart(values, part,
              _mm256_permutevar8x32_ps(_mm256_loadu_ps(words_ + starts[part]), within[part]));
    }
    return true;
  }

  [[HEDDLE_AVX2]] void lookUpAnywhere(Row& values, const Row& indices) const {
    const __m256i left = _mm256_sub_epi32(_mm256_set1_epi32(static_cast<int>(count_)),
                                          _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    __m256 eights[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      // An empty part stays within the words, since even a masked access of no page is slow.
      const float* from = words_ + (8U * i < count_ ? 8 * i : 0);
      eights[i] = _mm256_maskload_ps(from, _mm256_cmpgt_epi32(left, _mm256_set1_epi32(8 * i)));
    }
#pragma GCC unroll 4
    for (unsigned part = 0; part < 4; ++part) {
      const __m256i index = partOf(indices, part);
      const __m256 isOdd = _mm256_castsi256_ps(_mm256_slli_epi32(index, 28));
      const __m256 low = _mm256_blendv_ps(_mm256_permutevar8x32_ps(eights[0], index),
                                          _mm256_permutevar8x32_ps(eights[1], index), isOdd);
      const __m256 high = _mm256_blendv_ps(_mm256_permutevar8x32_ps(eights[2], index),
                                           _mm256_permutevar8x32_ps(eights[3], index), isOdd);
      const __m256 isHigh = _mm256_castsi256_ps(_mm256_slli_epi32(index, 27));
      setPart(values, part, _mm256_blendv_ps(low, high, isHigh));
    }
  }

  const float* words_;
  unsigned count_;
};

template <>
class WordTable<Avx512Lanes> {
 public:
  [[HEDDLE_AVX512]] WordTable(const void* words, unsigned count) {
    const uint32_t present = _bzhi_u32(kAllLanes, count);
    low_ = _mm512_maskz_loadu_epi32(present, words);
    high_ = _mm512_maskz_loadu_epi32(present >> 16,
                                     static_cast<const uint32_t*>(words) + (count > 16 ? 16 : 0));
  }

  [[HEDDLE_AVX512]] void lookUp(Row& values, const Row& indices) const {
#pragma GCC unroll 2
    for (unsigned first = 0; first < kWarpSize; first += 16) {
      _mm512_store_si512(&values[first], _mm512_permutex2var_epi32(
                                             low_, _mm512_load_si512(&indices[first]), high_));
    }
  }

 private:
  __m512i low_;
  __m512i high_;
};

// These give each lane of one host vector a word from one vector's worth of memory.
[[HEDDLE_AVX2]] inline void pickWords(Avx2Lanes::Part& values, const std::byte* words,
                                      const Avx2Lanes::Part& indices) {
  const __m256i table = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(words));
  values = Avx2Lanes::Part(_mm256_permutevar8x32_epi32(table, __m256i(indices)));
}
[[HEDDLE_AVX512]] inline void pickWords(Avx512Lanes::Part& values, const std::byte* words,
                                        const Avx512Lanes::Part& indices) {
  values = Avx512Lanes::Part(
      _mm512_maskz_permutexvar_epi32(0xffff, __m512i(indices), _mm512_loadu_si512(words)));
}
// NOLINTEND(portability-simd-intrinsics)
#endif

}  // namespace heddle::sim
