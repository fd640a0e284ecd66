#include "sim/execute/instructions/matrix/dot_product.h"

#include <limits>

#include "sim/execute/instructions/host_vectors.h"
#include "sim/execute/instructions/matrix/step.h"
#include "sim/execute/instructions/words.h"

namespace heddle::sim {
namespace {

// The results that the host's registers hold at once: kCount vectors of lines, each with its even
// and its odd columns. Vector `first` is the first of them, counting on from one block to the next.
template <class Ops, unsigned kCount>
struct Patch {
  using Words = typename Ops::Words;
  static constexpr unsigned kVectors = 2 * kCount;

  unsigned blockOf(unsigned vector) const { return (first + vector / 2) / Ops::kParts; }
  unsigned rowOf(unsigned vector) const { return 2 * blockOf(vector) + vector % 2; }
  unsigned partOf(unsigned vector) const { return (first + vector / 2) % Ops::kParts; }

  // Calls meet(vector, words of A, words of B) for all that meet in some rows of the Factors.
  template <class Rows, class Meet>
  [[gnu::always_inline]] void forEachMeeting(Rows Factors::* rows, unsigned firstRow,
                                             unsigned count, Meet meet) const {
    constexpr auto kNextWord = [](int i) { return i / 4 * 4 + (i + 1) % 4; };
#pragma GCC unroll 1
    for (unsigned row = firstRow; row < firstRow + count; ++row) {
      Words lines[kCount];
#pragma GCC unroll 4
      for (unsigned i = 0; i < kCount; ++i)
        lines[i] = loadVector<Words>(&(a[blockOf(2 * i)].*rows)[row], partOf(2 * i));
#pragma GCC unroll 4
      for (unsigned turn = 0; turn < kTileLineWords; ++turn) {
        Words columns[2];
        Ops::repeatQuad(columns[0], &(b.*rows)[row][laneOfB(0, turn)]);
        Ops::repeatQuad(columns[1], &(b.*rows)[row][laneOfB(1, turn)]);
#pragma GCC unroll 4
        for (unsigned i = 0; i < kCount; ++i) {
          meet(2 * i, lines[i], columns[0]);
          meet(2 * i + 1, lines[i], columns[1]);
          lines[i] = shuffled<kNextWord>(lines[i], lines[i], kElements<Ops::kWidth>);
        }
      }
    }
  }

  const Factors* a;
  const Factors& b;
  unsigned first;
};

// Stops the compiler from regrouping a chain of sums, which would take more registers than exist.
template <class Vector>
[[gnu::always_inline]] inline void keepInOrder([[maybe_unused]] Vector& sum) {
#if defined(__x86_64__) && !defined(__clang__) && defined(__OPTIMIZE__)
  Vector held = sum;
  asm("" : "+v"(held));
  sum = held;
#endif
}

// The bits of the nearest float towards zero.
template <class Lanes, class Words>
[[gnu::always_inline]] inline Words truncatedToFloat(Words integers) {
  using Ops = HostOps<Lanes>;
  typename Ops::Floats floats;
  if constexpr (HasOwnRounding<Lanes>) {
    Ops::convertTowardZero(floats, integers);
    return Words(floats);
  } else {
    const auto magnitudes =
        Words(larger(typename Ops::Integers(integers), typename Ops::Integers(-integers)));
    // The leading one clears the bit 24 places below it, so that rounding to nearest goes down.
    floats = __builtin_convertvector(typename Ops::Integers(magnitudes & ~(magnitudes >> 24)),
                                     typename Ops::Floats);
    return Words(floats) | (integers & kSignBit);
  }
}

// Takes a step in floats and 32-bit integers. A product of two factors is exact in a float, and so
// is its scaling by a power of two, after which converting it to an integer cuts it off. `Exponent`
// is the type of Factors::exponents. It returns false if some number is out of range for that.
//
// The products' total must fit 32 bits. A step has 16 of under 27 bits, or 32 that are far shorter.
template <class Lanes, class Exponent, bool kHalf, class Patch>
[[gnu::always_inline]] inline bool stepQuickly(Row* sums, const Row* const* addends,
                                               const Patch& patch, const Step& step,
                                               unsigned valueRows, unsigned exponentRows) {
  using Ops = HostOps<Lanes>;
  using Words = typename Ops::Words;
  using Integers = typename Ops::Integers;
  using Floats = typename Ops::Floats;
  using Exponents = typename Ops::template Of<Exponent>;
  constexpr bool kWide = sizeof(Exponent) == 2;
  // Exponents have a float's bias of 127 here.
  constexpr int32_t kLeastTop = 127 + (kWide ? -100 : kMostExponentOfZeroHalf);
  constexpr int32_t kMostTop = 127 + 100;
  constexpr unsigned kVectors = Patch::kVectors;

  Exponents largest[kVectors];
#pragma GCC unroll 8
  for (Exponents& vector : largest) vector = Exponents{} + std::numeric_limits<Exponent>::min();
  patch.forEachMeeting(&Factors::exponents, step.index * exponentRows, exponentRows,
                       [&](unsigned i, const Words& x, const Words& y) {
                         largest[i] = larger<Exponents>(largest[i], Exponents(x) + Exponents(y));
                       });

  // The sign bit of `doubts` is set in a lane that is out of range.
  Words doubts{};
  Words leastAddend = ~Words{};
  Integers highest{};
  Floats scales[kVectors];
  Words totals[kVectors];
  const Integers leastTop = Integers{} + std::max(kLeastTop, 127 + step.leastTopExponent);
#pragma GCC unroll 8
  for (unsigned i = 0; i < kVectors; ++i) {
    Exponents folded = larger(largest[i], Exponents(Words(largest[i]) << 16));
    if constexpr (!kWide) folded = larger(folded, Exponents(Words(folded) << 8));
    const Integers ofProducts = kWide ? Integers(folded) >> 16 : Integers(Words(folded) >> 24);
    const auto addend = loadVector<Floats>(addends[patch.rowOf(i)], patch.partOf(i));
    const Words unsignedAddend = Words(addend) << 1;
    auto ofAddend = Integers(unsignedAddend >> 24);
    if constexpr (kHalf) {
      // Twice the exponent is past the least one for any half but zero.
      ofAddend = larger(
          ofAddend, smaller(ofAddend + ofAddend, Integers{} + (127 + step.leastAddendExponent)));
    }
    const Integers top = larger(ofProducts, ofAddend);
    if constexpr (kWide)
      doubts |= Words((top - kLeastTop) & ~(ofProducts - kWideExponentOfZero / 2));
    // Subtracting one takes a zero out of the running.
    leastAddend = smaller<Words>(leastAddend, unsignedAddend - 1);
    highest = larger(highest, top);
    keepInOrder(leastAddend);
    keepInOrder(highest);
    scales[i] = Floats(Words(2 * 127 + step.fractionBits - larger(top, leastTop)) << 23);
    totals[i] = Words(__builtin_convertvector(addend * scales[i], Integers));
  }

  patch.forEachMeeting(&Factors::values, step.index * valueRows, valueRows,
                       [&](unsigned i, const Words& x, const Words& y) {
                         const Floats scaled = Floats(x) * Floats(y) * scales[i];
                         totals[i] += Words(__builtin_convertvector(scaled, Integers));
                         keepInOrder(totals[i]);
                       });

  Words nearestWrap = ~Words{};
#pragma GCC unroll 8
  for (unsigned i = 0; i < kVectors; ++i) {
    // With its addend a total may have wrapped around, but by less than 2^26. Then, or if it came
    // close, this sum is below 2^27.
    nearestWrap = smaller<Words>(nearestWrap, totals[i] + (kSignBit + (1U << 26)));
    keepInOrder(nearestWrap);
    Words kept = truncatedToFloat<Lanes>(totals[i]);
    if constexpr (kHalf) {
      // Rounding to odd keeps the later rounding to a half correct.
      kept |= smaller<Words>(Words(__builtin_convertvector(Floats(kept), Integers)) ^ totals[i],
                             Words{} + 1);
    } else {
      kept &= ~0U << (23 - step.keptBits);
    }
    Floats sum = Floats(kept) * Floats((254U << 23) - Words(scales[i]));
    if constexpr (kHalf) {
      typename Ops::Halves rounded;
      Ops::narrow(rounded, sum);
      Ops::widen(sum, rounded);
    }
    storeVector(&sums[patch.rowOf(i)], patch.partOf(i), sum);
  }
  doubts |= (nearestWrap >> 27) - 1;
  doubts |= Words(kMostTop - highest) | ((leastAddend >> 24) - kLeastTop);
  return !Ops::anyNegative(doubts);
}

// With kCommonest, the form is one step of 16 products on floats, so every loop has a known length.
template <class Exponent, bool kHalf, bool kCommonest = false>
struct TakeStep {
  template <class Lanes>
  static void run(Row* sums, const Row* const* addends, const Factors* a, const Factors* b,
                  Multiplication form, unsigned index) {
    using Ops = HostOps<Lanes>;
    // AVX-512 has twice as many registers.
    constexpr unsigned kCount = Ops::kBytes == 64 ? 4 : 2;
    const Step step = kCommonest ? Step(Multiplication{}, 0) : Step(form, index);
    const unsigned valueRows = kCommonest ? 4 : step.rowsOf(b->valueRows);
    const unsigned exponentRows = kCommonest ? sizeof(Exponent) : step.rowsOf(b->exponentRows);
    bool isInRange = !a[0].hasSpecials && !a[1].hasSpecials && !b->hasSpecials;
    for (unsigned first = 0; isInRange && first < 2 * Ops::kParts; first += kCount) {
      isInRange = stepQuickly<Lanes, Exponent, kHalf>(
          sums, addends, Patch<Ops, kCount>{a, *b, first}, step, valueRows, exponentRows);
    }
    if (!isInRange) [[unlikely]]
      stepCarefully(sums, addends, a, *b, form, index);
  }
};

void takeStep(Row* sums, const Row* const* addends, const Factors* a, const Factors* b,
              Multiplication form, unsigned index, VectorLevel level) {
  if (hasWideExponents(form.a))
    return callAt<TakeStep<int16_t, false>>(level, sums, addends, a, b, form, index);
  if (Step(form, index).isHalf)
    return callAt<TakeStep<uint8_t, true>>(level, sums, addends, a, b, form, index);
  callAt<TakeStep<uint8_t, false>>(level, sums, addends, a, b, form, index);
}

// For the forms that are more than one step on floats.
struct MultiplyInStages {
  template <class Lanes>
  static void run(Row* results, const Row* const* given, const Factors* a, const Factors* b,
                  Multiplication form) {
    using Ops = HostOps<Lanes>;
    using Floats = typename Ops::Floats;
    static constexpr Row kZeros{};
    Row widened[kSumRows];
    const Row* addends[kSumRows];
    for (unsigned i = 0; i < kSumRows; ++i) addends[i] = form.halfAddend ? &widened[i] : given[i];
    for (unsigned block = 0; form.halfAddend && block < 2; ++block) {
      for (unsigned part = 0; part < Ops::kParts; ++part) {
        Floats even;
        Floats odd;
        widenPairs<Ops>(even, odd, loadVector<typename Ops::Words>(given[block], part));
        storeVector(&widened[2 * block], part, even);
        storeVector(&widened[2 * block + 1], part, odd);
      }
    }

    const bool addsLast = form.steps == Steps::ThroughHalf;
    const Row* before[kSumRows];
    for (unsigned i = 0; i < kSumRows; ++i) before[i] = addsLast ? &kZeros : addends[i];
    Row stages[2][kSumRows];
    Row* sums = nullptr;
    for (unsigned index = 0; index == 0 || index < form.stepCount(); ++index) {
      sums = stages[index % 2];
      takeStep(sums, before, a, b, form, index, kLevelOf<Lanes>);
      for (unsigned i = 0; i < kSumRows; ++i) before[i] = &sums[i];
    }
    for (unsigned i = 0; addsLast && i < kSumRows; ++i) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane)
        sums[i][lane] = wordOf(canonical(floatOf(sums[i][lane]) + floatOf((*addends[i])[lane])));
    }
    // wmma had .satfinite on floats before PTX 6.5.
    for (unsigned i = 0; form.satfinite && i < kSumRows; ++i) {
      const float largest = form.halfResult ? 65504 : std::numeric_limits<float>::max();
      for (uint32_t& sum : sums[i].lane)
        sum = std::isnan(floatOf(sum)) ? 0 : wordOf(std::clamp(floatOf(sum), -largest, largest));
    }

    for (unsigned i = 0; !form.halfResult && i < kSumRows; ++i) Lanes::copy(results[i], sums[i]);
    for (unsigned block = 0; form.halfResult && block < 2; ++block) {
      for (unsigned part = 0; part < Ops::kParts; ++part) {
        storeVector(&results[block], part,
                    narrowPairs<Ops>(loadVector<Floats>(&sums[2 * block], part),
                                     loadVector<Floats>(&sums[2 * block + 1], part)));
      }
    }
  }
};

// Counts the ones in each word: in pairs of bits, then in fours, in bytes, and in all.
template <class Words>
[[gnu::always_inline]] inline Words countOnes(Words words) {
  words -= words >> 1 & 0x55555555;
  words = (words & 0x33333333) + (words >> 2 & 0x33333333);
  return ((words + (words >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

struct MultiplyIntegers {
  template <class Lanes>
  static void run(Row* results, const Row* const* addends, const Factors* a, const Factors* b,
                  Multiplication form) {
    using Ops = HostOps<Lanes>;
    using Words = typename Ops::Words;
    using Integers = typename Ops::Integers;
    const unsigned parts = std::min<unsigned>(form.aBlocks, 2) * Ops::kParts;
    for (Patch<Ops, 2> patch{a, *b, 0}; patch.first < parts; patch.first += 2) {
      Words totals[4] = {};
      if (form.a == isa::Type::B1) {
        patch.forEachMeeting(&Factors::values, 0, b->valueRows,
                             [&](unsigned i, const Words& x, const Words& y) {
                               totals[i] += countOnes<Words>(form.exclusive ? x ^ y : x & y);
                             });
      } else {
        patch.forEachMeeting(&Factors::values, 0, b->valueRows,
                             [&](unsigned i, const Words& x, const Words& y) {
                               Ops::addPairProducts(totals[i], x, y);
                               keepInOrder(totals[i]);
                             });
      }
#pragma GCC unroll 4
      for (unsigned i = 0; i < 4; ++i) {
        const auto addend = loadVector<Words>(addends[patch.rowOf(i)], patch.partOf(i));
        Words sum = addend + totals[i];
        if (form.satfinite) {
          const auto overflows = Words(Integers((sum ^ addend) & (sum ^ totals[i])) >> 31);
          sum ^= overflows & (sum ^ Words(Integers(sum) >> 31) ^ kSignBit);
        }
        storeVector(&results[patch.rowOf(i)], patch.partOf(i), sum);
      }
    }
  }
};

}  // namespace

void multiplyBlocks(Row* results, const Row* const* addends, const Factors* a, const Factors& b,
                    Multiplication form, VectorLevel level) {
  if (form.isCommonest && form.a == isa::Type::F16)
    return callAt<TakeStep<uint8_t, false, true>>(level, results, addends, a, &b, form, 0U);
  if (form.isCommonest)
    return callAt<TakeStep<int16_t, false, true>>(level, results, addends, a, &b, form, 0U);
  if (!isFloat(form.a)) return callAt<MultiplyIntegers>(level, results, addends, a, &b, form);
  if (form.halfAddend || form.halfResult || form.satfinite || form.stepCount() > 1)
    return callAt<MultiplyInStages>(level, results, addends, a, &b, form);
  takeStep(results, addends, a, &b, form, 0, level);
}

}  // namespace heddle::sim
