#pragma once

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <cstddef>
#include <utility>

#include "sim/execute/numerics/float_formats.h"
#include "sim/execute/warps/lanes.h"

// Every function that takes or returns a vector is inlined, so no calling convention matters.
#pragma GCC diagnostic ignored "-Wpsabi"

// The host's vectors, for the few loops that a compiler does not vectorise well by itself. This is
// tuning for the host, and stands for no part of a GPU. Such a loop is written once, for vectors of
// any width, and takes from HostOps what C++ has no operator for.
namespace heddle::sim {

template <class T, size_t kBytes>
struct VectorType {
  // GCC ignores the attribute on an alias of a template's parameter.
  // NOLINTNEXTLINE(modernize-use-using)
  typedef T Type __attribute__((vector_size(kBytes)));
};

template <size_t kVectorBytes>
struct VectorsOfBytes {
  static constexpr unsigned kBytes = kVectorBytes;
  static constexpr unsigned kWidth = kBytes / 4;          // in words
  static constexpr unsigned kParts = kWarpSize / kWidth;  // of a row
  template <class T>
  using Of = typename VectorType<T, kBytes>::Type;
  using Words = Of<uint32_t>;
  using Integers = Of<int32_t>;
  using Floats = Of<float>;
  using Halves = typename VectorType<uint16_t, kBytes / 2>::Type;  // as many as Floats has
};

template <class Vector>
[[gnu::always_inline]] inline Vector loadVector(const void* from, size_t index = 0) {
  // NOLINTNEXTLINE(modernize-use-using)
  typedef Vector Aliasing __attribute__((may_alias));
  return static_cast<const Aliasing*>(from)[index];
}
template <class Vector>
[[gnu::always_inline]] inline void storeVector(void* to, size_t index, Vector value) {
  // NOLINTNEXTLINE(modernize-use-using)
  typedef Vector Aliasing __attribute__((may_alias));
  static_cast<Aliasing*>(to)[index] = value;
}

template <class Vector>
[[gnu::always_inline]] inline Vector larger(Vector a, Vector b) {
  return a > b ? a : b;
}
template <class Vector>
[[gnu::always_inline]] inline Vector smaller(Vector a, Vector b) {
  return a < b ? a : b;
}

// Element i of the result is element kSource(kFirst + i) of `a` followed by `b`.
template <auto kSource, int kFirst = 0, class Vector, int... kIndex>
[[gnu::always_inline]] inline auto shuffled(Vector a, Vector b,
                                            std::integer_sequence<int, kIndex...> /*indices*/) {
  return __builtin_shufflevector(a, b, kSource(kFirst + kIndex)...);
}
template <int kCount>
inline constexpr std::make_integer_sequence<int, kCount> kElements{};

// Puts together the kPart-th vector of a permuted row, from kCount vectors that start at kFirst.
// Elements that lie in other vectors are left undefined.
template <class Vector, auto kSource, int kPart, int kFirst, int kCount>
[[gnu::always_inline]] inline Vector permutedPart(const Row& row) {
  constexpr int kSize = sizeof(Vector) / sizeof(Vector{}[0]);
  if constexpr (kCount == 2) {
    constexpr auto kPick = [](int i) { return kSource(kPart * kSize + i) % (2 * kSize); };
    return shuffled<kPick>(loadVector<Vector>(&row, kFirst), loadVector<Vector>(&row, kFirst + 1),
                           kElements<kSize>);
  } else {
    constexpr int kMiddle = kFirst + kCount / 2;
    constexpr auto kPick = [](int i) {
      return kSource(kPart * kSize + i) < kMiddle * kSize ? i : kSize + i;
    };
    return shuffled<kPick>(permutedPart<Vector, kSource, kPart, kFirst, kCount / 2>(row),
                           permutedPart<Vector, kSource, kPart, kMiddle, kCount / 2>(row),
                           kElements<kSize>);
  }
}

// Element i of `to` becomes element kSource(i) of `from`, which must be another row.
template <class Vector, auto kSource, int kPart = 0>
[[gnu::always_inline]] inline void permuteRow(Row& to, const Row& from) {
  constexpr int kParts = sizeof(Row) / sizeof(Vector);
  storeVector(&to, kPart, permutedPart<Vector, kSource, kPart, 0, kParts>(from));
  if constexpr (kPart + 1 < kParts) permuteRow<Vector, kSource, kPart + 1>(to, from);
}

// A quad is four words. Vectors pass by reference here, since Clang lets none pass by value between
// functions that are compiled for different processors.
template <class Lanes>
struct HostOps : VectorsOfBytes<16> {
  // Fills the vector with copies of one quad.
  static void repeatQuad(Words& to, const void* from) { std::memcpy(&to, from, kBytes); }
  // Fills it with the quads at the first of these offsets.
  static void joinQuads(Words& to, const std::byte* base, const uint32_t* offsets) {
    repeatQuad(to, base + offsets[0]);
  }
  static bool anyNegative(const Words& words) {
    return ((words[0] | words[1] | words[2] | words[3]) & kSignBit) != 0;
  }
  // Each word of `a` and `b` holds two signed numbers of 16 bits. This adds both their products.
  static void addPairProducts(Words& sums, const Words& a, const Words& b) {
    const auto low = [](const Words& words) { return Integers(words << 16) >> 16; };
    sums += Words(low(a) * low(b) + (Integers(a) >> 16) * (Integers(b) >> 16));
  }
  // These two may keep the payload of a NaN. So `narrow` must be given no NaN but kFloatNan.
  static void widen(Floats& to, const Halves& from) {
    const auto words =
        std::bit_cast<std::array<uint32_t, kWidth>>(__builtin_convertvector(from, Words));
    std::array<float, kWidth> floats;
    // Unless it is unrolled, this loop becomes one pass of vector instructions.
#pragma GCC unroll 1
    for (unsigned i = 0; i < kWidth; ++i) floats[i] = Half::widen(words[i]);
    to = std::bit_cast<Floats>(floats);
  }
  static void narrow(Halves& to, const Floats& from) {
    const auto floats = std::bit_cast<std::array<float, kWidth>>(from);
    std::array<uint32_t, kWidth> words;
#pragma GCC unroll 1
    for (unsigned i = 0; i < kWidth; ++i) words[i] = Half::narrow(floats[i]);
    to = __builtin_convertvector(std::bit_cast<Words>(words), Halves);
  }
};

#ifdef __x86_64__
template <>
struct HostOps<Avx2Lanes> : VectorsOfBytes<32> {
  static __m128i quadAt(const void* from) {
    return _mm_loadu_si128(static_cast<const __m128i*>(from));
  }
  [[HEDDLE_AVX2]] static void repeatQuad(Words& to, const void* from) {
    to = Words(_mm256_broadcastsi128_si256(quadAt(from)));
  }
  [[HEDDLE_AVX2]] static void joinQuads(Words& to, const std::byte* base, const uint32_t* offsets) {
    to = Words(_mm256_set_m128i(quadAt(base + offsets[1]), quadAt(base + offsets[0])));
  }
  [[HEDDLE_AVX2]] static bool anyNegative(const Words& words) {
    return _mm256_movemask_ps(__m256(words)) != 0;
  }
  [[HEDDLE_AVX2]] static void addPairProducts(Words& sums, const Words& a, const Words& b) {
    sums += Words(_mm256_madd_epi16(__m256i(a), __m256i(b)));
  }
  [[HEDDLE_AVX2]] static void widen(Floats& to, const Halves& from) {
    to = _mm256_cvtph_ps(__m128i(from));
  }
  [[HEDDLE_AVX2]] static void narrow(Halves& to, const Floats& from) {
    to = Halves(_mm256_cvtps_ph(from, _MM_FROUND_TO_NEAREST_INT));
  }
};

// These use the forms with a mask, since GCC 12 warns of an undefined value in the others.
template <>
struct HostOps<Avx512Lanes> : VectorsOfBytes<64> {
  static constexpr __mmask16 kAll = 0xffff;

  [[HEDDLE_AVX512]] static void repeatQuad(Words& to, const void* from) {
    to = Words(_mm512_maskz_broadcast_i32x4(kAll, HostOps<Avx2Lanes>::quadAt(from)));
  }
  [[HEDDLE_AVX512]] static void joinQuads(Words& to, const std::byte* base,
                                          const uint32_t* offsets) {
    __m512i quads = _mm512_castsi128_si512(HostOps<Avx2Lanes>::quadAt(base + offsets[0]));
    quads = _mm512_inserti32x4(quads, HostOps<Avx2Lanes>::quadAt(base + offsets[1]), 1);
    quads = _mm512_inserti32x4(quads, HostOps<Avx2Lanes>::quadAt(base + offsets[2]), 2);
    to = Words(_mm512_inserti32x4(quads, HostOps<Avx2Lanes>::quadAt(base + offsets[3]), 3));
  }
  [[HEDDLE_AVX512]] static bool anyNegative(const Words& words) {
    return _mm512_movepi32_mask(__m512i(words)) != 0;
  }
  [[HEDDLE_AVX512]] static void addPairProducts(Words& sums, const Words& a, const Words& b) {
    sums += Words(_mm512_madd_epi16(__m512i(a), __m512i(b)));
  }
  [[HEDDLE_AVX512]] static void widen(Floats& to, const Halves& from) {
    to = _mm512_maskz_cvtph_ps(kAll, __m256i(from));
  }
  [[HEDDLE_AVX512]] static void narrow(Halves& to, const Floats& from) {
    to = Halves(_mm512_maskz_cvtps_ph(kAll, from, _MM_FROUND_TO_NEAREST_INT));
  }

  // Only AVX-512 can round one instruction in a mode of its own.
  [[HEDDLE_AVX512]] static void convertTowardZero(Floats& to, const Words& integers) {
    to = _mm512_maskz_cvt_roundepi32_ps(kAll, __m512i(integers),
                                        _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
  }
  // Of the two floats around a * b + c, this takes the one whose last bit is set.
  [[HEDDLE_AVX512]] static void fuseToOdd(Floats& to, const Floats& a, const Floats& b,
                                          const Floats& c) {
    const __m512 below = _mm512_fmadd_round_ps(a, b, c, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
    const __m512 above = _mm512_fmadd_round_ps(a, b, c, _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC);
    to = _mm512_mask_blend_ps(_mm512_test_epi32_mask(__m512i(below), _mm512_set1_epi32(1)), above,
                              below);
  }
};
#endif

template <class Lanes>
concept HasOwnRounding = requires { &HostOps<Lanes>::convertTowardZero; };

// Widens the lower and the upper half of each word.
template <class Ops>
[[gnu::always_inline]] inline void widenPairs(typename Ops::Floats& lower,
                                              typename Ops::Floats& upper,
                                              typename Ops::Words words) {
  constexpr int kWidth = Ops::kWidth;
  const auto halves = typename Ops::template Of<uint16_t>(words);
  constexpr auto kEvenThenOdd = [](int i) { return i % kWidth * 2 + i / kWidth; };
  constexpr auto kSame = [](int i) { return i; };
  const auto sorted = shuffled<kEvenThenOdd>(halves, halves, kElements<2 * kWidth>);
  Ops::widen(lower, shuffled<kSame>(sorted, sorted, kElements<kWidth>));
  Ops::widen(upper, shuffled<kSame, kWidth>(sorted, sorted, kElements<kWidth>));
}

// Puts each half into the lower bits of a word.
template <class Ops>
[[gnu::always_inline]] inline typename Ops::Words extended(typename Ops::Halves halves) {
  constexpr auto kInterleaved = [](int i) { return i / 2 + i % 2 * int{Ops::kWidth}; };
  return typename Ops::Words(
      shuffled<kInterleaved>(halves, typename Ops::Halves{}, kElements<2 * Ops::kWidth>));
}

template <class Ops>
[[gnu::always_inline]] inline typename Ops::Words narrowPairs(typename Ops::Floats lower,
                                                              typename Ops::Floats upper) {
  typename Ops::Halves halves[2];
  Ops::narrow(halves[0], lower);
  Ops::narrow(halves[1], upper);
  return extended<Ops>(halves[0]) | extended<Ops>(halves[1]) << 16;
}

template <class Lanes>
inline constexpr VectorLevel kLevelOf = HostOps<Lanes>::kBytes == 64   ? VectorLevel::Avx512
                                        : HostOps<Lanes>::kBytes == 32 ? VectorLevel::Avx2
                                                                       : VectorLevel::Portable;

// Calls Task::run<Lanes>(arguments...) as a function of its own, which is compiled for the level.
// It is to a part of an instruction what Handlers is to a whole one.
template <class Task, class... Arguments>
struct AtLevel {
  static auto call([[maybe_unused]] VectorLevel level, Arguments... arguments) {
#ifdef __x86_64__
    if (level == VectorLevel::Avx512) return avx512(arguments...);
    if (level == VectorLevel::Avx2) return avx2(arguments...);
#endif
    return portable(arguments...);
  }

 private:
  [[gnu::flatten, gnu::noinline]] static auto portable(Arguments... arguments) {
    return Task::template run<PortableLanes>(arguments...);
  }
#ifdef __x86_64__
  [[HEDDLE_AVX2, gnu::flatten, gnu::noinline]] static auto avx2(Arguments... arguments) {
    return Task::template run<Avx2Lanes>(arguments...);
  }
  [[HEDDLE_AVX512, gnu::flatten, gnu::noinline]] static auto avx512(Arguments... arguments) {
    return Task::template run<Avx512Lanes>(arguments...);
  }
#endif
};

// The arguments pass by value, so large ones must be pointers.
template <class Task, class... Arguments>
auto callAt(VectorLevel level, Arguments... arguments) {
  return AtLevel<Task, Arguments...>::call(level, arguments...);
}

}  // namespace heddle::sim
