#include "sim/execute/instructions/matrix/dot_product.h"

#include <limits>
#include <utility>

#include "sim/execute/instructions/matrix/block_loops.h"
#include "sim/execute/instructions/words.h"

namespace heddle::sim {
namespace {

using isa::Type;

float powerOfTwo(int32_t exponent) { return floatOf(static_cast<uint32_t>(exponent + 127) << 23); }

// One step adds some products to a sum. It cuts every term off `fractionBits` below the largest
// exponent, adds them exactly, and then truncates the total, or rounds it if it is a half.
struct Step {
  int32_t fractionBits;
  int32_t leastAddendExponent;
  int32_t leastTopExponent;
  unsigned keptBits;  // of a float's fraction
  bool isHalf;
};

Step stepOf(Multiplication form) {
  const bool isHalf = form.halfAddend && form.halfResult;
  const bool isShort = form.steps == Steps::Short;
  return {.fractionBits = isShort ? 13 : 25,
          .leastAddendExponent = isHalf ? kLeastHalfExponent : kLeastFloatExponent,
          .leastTopExponent = isHalf ? -21 : -133,
          .keptBits = isShort && !isHalf ? 13U : 23U,
          .isHalf = isHalf};
}

// The products of one step: pairs of A's elements, from `first` on and `stride` apart.
template <bool kSparse>
struct Terms {
  const Factors& a;
  const Factors& b;
  size_t first;
  size_t end;
  size_t stride;

  template <class Visit>
  void forEach(Visit visit) const {
    for (size_t k = first; k < end; k += stride) {
      visit(k);
      visit(k + 1);
    }
  }
  // The element of B that a line's element meets.
  size_t partner(size_t k, size_t line) const { return kSparse ? a.partners[k][line] : k; }
};

constexpr size_t kBlockSize = size_t{kTileLines} * kTileLines;

// Row by row, 8 by 8.
template <class T>
struct Block {
  alignas(64) T at[kBlockSize];
};

// Right for any values.
template <bool kSparse>
[[gnu::noinline]] float stepCarefully(const Terms<kSparse>& terms, size_t line, size_t column,
                                      float addend, const Step& step) {
  const auto product = [&](size_t k) {
    return double{floatOf(terms.a.values[k][line])} *
           floatOf(terms.b.values[terms.partner(k, line)][column]);
  };
  double plain = addend;
  int32_t top = std::max(exponentOf(addend, step.leastAddendExponent), step.leastTopExponent);
  terms.forEach([&](size_t k) {
    plain += product(k);
    top = std::max(top,
                   terms.a.exponents[k][line] + terms.b.exponents[terms.partner(k, line)][column]);
  });
  if (!std::isfinite(plain)) return static_cast<float>(plain);
  const double scale = std::ldexp(1.0, step.fractionBits - top);
  auto units = static_cast<int64_t>(addend * scale);
  terms.forEach([&](size_t k) { units += static_cast<int64_t>(product(k) * scale); });
  const double sum = static_cast<double>(units) / scale;
  if (step.isHalf) return Half::widen(formatOf(Type::F16).encode(sum, Rounding::NearestEven));
  if (std::fabs(sum) >= 0x1p128) return static_cast<float>(sum);
  return floatOf(formatOf(Type::F32).encode(sum, Rounding::TowardZero) &
                 ~0U << (23 - step.keptBits));
}

// A line of a block. The two loops over the terms keep a block's eight lines in registers.
using Integers = int32_t __attribute__((vector_size(4 * kTileLines), may_alias));
using Floats = float __attribute__((vector_size(4 * kTileLines), may_alias));

template <bool kSparse>
void raiseToLargestProducts(Block<int32_t>& exponents, const Terms<kSparse>& terms) {
  const auto* b = reinterpret_cast<const Integers*>(terms.b.exponents);
  auto* lines = reinterpret_cast<Integers*>(exponents.at);
  Integers tops[kTileLines];
#pragma GCC unroll 8
  for (size_t line = 0; line < kTileLines; ++line) tops[line] = lines[line];
  terms.forEach([&](size_t k) {
#pragma GCC unroll 8
    for (size_t line = 0; line < kTileLines; ++line) {
      const Integers exponent = terms.a.exponents[k][line] + b[terms.partner(k, line)];
      const Integers top = tops[line];
      tops[line] = exponent > top ? exponent : top;
    }
  });
#pragma GCC unroll 8
  for (size_t line = 0; line < kTileLines; ++line) lines[line] = tops[line];
}

// No total overflows: a step has 16 products of under 27 bits, or 32 that are far shorter.
template <bool kSparse>
void sumScaledProducts(Block<int32_t>& totals, const Block<float>& scales,
                       const Terms<kSparse>& terms) {
  const auto* b = reinterpret_cast<const Floats*>(terms.b.values);
  const auto* scale = reinterpret_cast<const Floats*>(scales.at);
  Integers sums[kTileLines] = {};
  terms.forEach([&](size_t k) {
#pragma GCC unroll 8
    for (size_t line = 0; line < kTileLines; ++line) {
      const Floats product = floatOf(terms.a.values[k][line]) * b[terms.partner(k, line)];
      sums[line] += __builtin_convertvector(product * scale[line], Integers);
    }
  });
#pragma GCC unroll 8
  for (size_t line = 0; line < kTileLines; ++line)
    reinterpret_cast<Integers*>(totals.at)[line] = sums[line];
}

// For ordinary exponents.
template <bool kSparse>
void stepQuickly(const Terms<kSparse>& terms, Block<float>& __restrict sums, const Step step) {
  const int32_t leastTop = std::max(step.leastTopExponent, -2 * kOrdinaryExponent);
  Block<int32_t> tops;
  for (size_t i = 0; i < kBlockSize; ++i)
    tops.at[i] = std::max(leastTop, exponentOf(sums.at[i], step.leastAddendExponent));
  raiseToLargestProducts(tops, terms);
  Block<float> scales;
  for (size_t i = 0; i < kBlockSize; ++i) scales.at[i] = powerOfTwo(step.fractionBits - tops.at[i]);
  Block<int32_t> products;
  sumScaledProducts(products, scales, terms);

  const uint64_t dropped = (uint64_t{1} << (52 - step.keptBits)) - 1;
  // Rounding to odd keeps the later rounding to a half correct.
  const uint64_t sticky = step.isHalf ? dropped : 0;
  for (size_t i = 0; i < kBlockSize; ++i) {
    const auto addend = static_cast<int32_t>(sums.at[i] * scales.at[i]);
    const auto exact = std::bit_cast<uint64_t>(static_cast<double>(addend) + products.at[i]);
    const auto kept = std::bit_cast<double>((exact | ((exact & dropped) + sticky)) & ~dropped);
    sums.at[i] = static_cast<float>(kept) * powerOfTwo(tops.at[i] - step.fractionBits);
  }
  if (step.isHalf) {
    for (float& sum : sums.at) sum = Half::widen(Half::narrow(sum));
  }
}

bool hasExtremes(const Block<float>& sums) {
  uint32_t extreme = 0;
  for (const float sum : sums.at) extreme |= isBeyond(sum, 2 * kOrdinaryExponent);
  return extreme != 0;
}

template <bool kSparse>
void takeStep(const Terms<kSparse>& terms, Block<float>& sums, const Step& step) {
  if (terms.a.hasExtremes || terms.b.hasExtremes || hasExtremes(sums)) [[unlikely]] {
    for (size_t i = 0; i < kBlockSize; ++i)
      sums.at[i] = stepCarefully(terms, i / kTileLines, i % kTileLines, sums.at[i], step);
  } else {
    stepQuickly(terms, sums, step);
  }
}

template <bool kSparse>
void addFloatProducts(Block<float>& sums, const Factors& a, const Factors& b, Multiplication form) {
  const Step step = stepOf(form);
  if (form.steps == Steps::ThroughHalf) {
    const Block<float> addends = std::exchange(sums, {});
    // The lower two bytes of each word, and then the upper two.
    for (size_t first = 0; first < 4; first += 2)
      takeStep<kSparse>({a, b, first, a.count, 4}, sums, step);
    for (size_t i = 0; i < kBlockSize; ++i) sums.at[i] += addends.at[i];
    return;
  }
  const size_t length = form.steps == Steps::Fours ? 4 : a.count;
  for (size_t first = 0; first < a.count; first += length)
    takeStep<kSparse>({a, b, first, first + length, 2}, sums, step);
}

// wmma had .satfinite on floats before PTX 6.5.
void makeFinite(Block<float>& sums, float largest) {
  for (float& sum : sums.at) sum = std::isnan(sum) ? 0 : std::clamp(sum, -largest, largest);
}

// Takes the elements 16 at a time, of which there are always a multiple.
template <bool kSparse>
void sumIntegerProducts(Block<uint32_t>& __restrict totals, const Factors& a, const Factors& b) {
  constexpr size_t kTogether = 16;
  for (size_t first = 0; first < a.count; first += kTogether) {
    for (size_t line = 0; line < kTileLines; ++line) {
      const uint32_t* partners[kTogether];
      for (size_t k = 0; k < kTogether; ++k)
        partners[k] = b.values[kSparse ? a.partners[first + k][line] : first + k];
#pragma GCC unroll 1
      for (size_t column = 0; column < kTileLines; ++column) {
        uint32_t total = totals.at[line * kTileLines + column];
#pragma GCC unroll 16
        for (size_t k = 0; k < kTogether; ++k)
          total += a.values[first + k][line] * partners[k][column];
        totals.at[line * kTileLines + column] = total;
      }
    }
  }
}

void countBits(Block<uint32_t>& totals, const Factors& a, const Factors& b, bool exclusive) {
  for (size_t i = 0; i < kBlockSize; ++i) {
    for (size_t k = 0; k < a.count; ++k) {
      const uint32_t x = a.values[k][i / kTileLines];
      const uint32_t y = b.values[k][i % kTileLines];
      totals.at[i] += std::popcount(exclusive ? x ^ y : x & y);
    }
  }
}

void addIntegerProducts(Block<uint32_t>& sums, const Factors& a, const Factors& b,
                        Multiplication form) {
  Block<uint32_t> totals{};
  if (form.a == Type::B1) {
    countBits(totals, a, b, form.exclusive);
  } else if (form.sparse) {
    sumIntegerProducts<true>(totals, a, b);
  } else {
    sumIntegerProducts<false>(totals, a, b);
  }
  const uint32_t saturates = maskOf(form.satfinite);
  for (size_t i = 0; i < kBlockSize; ++i) {
    const uint32_t sum = sums.at[i] + totals.at[i];
    const uint32_t overflows = signFill((sum ^ sums.at[i]) & (sum ^ totals.at[i]));
    sums.at[i] = blendBits(overflows & saturates, signFill(sum) ^ kSignBit, sum);
  }
}

// A lane holds two neighbours of a line: in two rows, or in the halves of one.
void multiplyAndAdd(Row* __restrict results, const Factors& a, const Factors& b, const Row& even,
                    const Row& odd, Multiplication form) {
  if (!isFloat(form.a)) {
    Block<uint32_t> sums;
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      sums.at[2 * lane] = even[lane];
      sums.at[2 * lane + 1] = odd[lane];
    }
    addIntegerProducts(sums, a, b, form);
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      results[0][lane] = sums.at[2 * lane];
      results[1][lane] = sums.at[2 * lane + 1];
    }
    return;
  }
  Block<float> sums;
  for (size_t lane = 0; lane < kWarpSize; ++lane) {
    sums.at[2 * lane] = form.halfAddend ? Half::widen(even[lane]) : floatOf(even[lane]);
    sums.at[2 * lane + 1] = form.halfAddend ? Half::widen(even[lane] >> 16) : floatOf(odd[lane]);
  }
  if (form.sparse) {
    addFloatProducts<true>(sums, a, b, form);
  } else {
    addFloatProducts<false>(sums, a, b, form);
  }
  if (form.satfinite) makeFinite(sums, form.halfResult ? 65504 : std::numeric_limits<float>::max());
  if (form.halfResult) {
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      results[0][lane] = Half::narrow(sums.at[2 * lane]) | Half::narrow(sums.at[2 * lane + 1])
                                                               << 16;
    }
  } else {
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      results[0][lane] = wordOf(canonical(sums.at[2 * lane]));
      results[1][lane] = wordOf(canonical(sums.at[2 * lane + 1]));
    }
  }
}

}  // namespace

void multiplyBlock(Row* results, const Factors& a, const Factors& b, const Row& addend,
                   const Row& secondAddend, Multiplication form) {
  callAtLevel<multiplyAndAdd>(form.hasAvx2, results, a, b, addend, secondAddend, form);
}

}  // namespace heddle::sim
