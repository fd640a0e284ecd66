#pragma once

#include "sim/execute/instructions/words.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace heddle::sim {

// A parameter that takes two 32-bit operands of type T and holds their product. Every address
// needs one, and a compiler's own code is mostly shuffles.
template <class T>
struct Product {
  uint32_t low;
  uint32_t high;
};

template <class Lanes, class T>
class Source<Lanes, Product<T>> {
 public:
  Source(const WarpRegisters& registers, const Uop& /*uop*/, const Operand* operands) {
    multiply(registers.row(operands[0]), registers.row(operands[1]), Lanes{});
  }
  Product<T> operator[](unsigned lane) const { return {low_[lane], high_[lane]}; }

 private:
  template <class AnyLanes>
  void multiply(const Row& a, const Row& b, AnyLanes /*level*/) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      low_[lane] = a[lane] * b[lane];
      high_[lane] = multiplyHigh<T>(a[lane], b[lane]);
    }
  }

#ifdef __x86_64__
  using Part = int32_t __attribute__((vector_size(32)));

  [[HEDDLE_AVX2]] static Part multiplyEvenLanes(Part a, Part b) {
    return Part(std::is_signed_v<T> ? __builtin_ia32_pmuldq256(a, b)
                                    : __builtin_ia32_pmuludq256(a, b));
  }
  [[HEDDLE_AVX2]] void multiply(const Row& a, const Row& b, Avx2Lanes /*level*/) {
    for (unsigned part = 0; part < Avx2Lanes::kParts; ++part) {
      const Part x = Avx2Lanes::parts(a)[part];
      const Part y = Avx2Lanes::parts(b)[part];
      const Part even = multiplyEvenLanes(x, y);
      const Part odd = multiplyEvenLanes(__builtin_shufflevector(x, x, 1, 1, 3, 3, 5, 5, 7, 7),
                                         __builtin_shufflevector(y, y, 1, 1, 3, 3, 5, 5, 7, 7));
      const Part first = __builtin_shufflevector(even, odd, 0, 8, 1, 9, 4, 12, 5, 13);
      const Part second = __builtin_shufflevector(even, odd, 2, 10, 3, 11, 6, 14, 7, 15);
      Avx2Lanes::parts(low_)[part] =
          __builtin_shufflevector(first, second, 0, 1, 8, 9, 4, 5, 12, 13);
      Avx2Lanes::parts(high_)[part] =
          __builtin_shufflevector(first, second, 2, 3, 10, 11, 6, 7, 14, 15);
    }
  }

  // NOLINTBEGIN(portability-simd-intrinsics)
  [[HEDDLE_AVX512]] static __m512i multiplyEvenLanes(__m512i a, __m512i b) {
    return std::is_signed_v<T> ? _mm512_maskz_mul_epi32(0xff, a, b)
                               : _mm512_maskz_mul_epu32(0xff, a, b);
  }
  [[HEDDLE_AVX512]] void multiply(const Row& a, const Row& b, Avx512Lanes /*level*/) {
#pragma GCC unroll 2
    for (unsigned first = 0; first < kWarpSize; first += 16) {
      const __m512i x = _mm512_load_si512(&a[first]);
      const __m512i y = _mm512_load_si512(&b[first]);
      const __m512i even = multiplyEvenLanes(x, y);
      const __m512i odd = multiplyEvenLanes(x >> 32, y >> 32);
      _mm512_store_si512(&low_[first], _mm512_mask_shuffle_epi32(even, 0xaaaa, odd, _MM_PERM_CCAA));
      _mm512_store_si512(&high_[first],
                         _mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_DDBB));
    }
  }
  // NOLINTEND(portability-simd-intrinsics)
#endif

  Row low_;
  Row high_;
};

}  // namespace heddle::sim
