#include "sim/execute/instructions/matrix/factors.h"

#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/instructions/host_vectors.h"

namespace heddle::sim {
namespace {

using isa::Type;

constexpr int32_t kLeastE4m3Exponent = -6;

// A block's tiles on their way to Factors. Bytes that become halves take twice as many.
struct Tiles {
  static constexpr unsigned kMost = 2 * PackedBlock::kMaxTiles;
  const Row* at[kMost];
  unsigned count;

  void replace(const Row* rows, unsigned newCount) {
    count = newCount;
    for (unsigned i = 0; i < count; ++i) at[i] = rows + i;
  }
};

// Two bits of metadata place a unit of A among four. A unit is 16 bits of the wider types and 8 of
// the narrower, so a tf32 takes two of them and two s4 share one. Each stored word spreads over two
// words of the dense matrix. The first words go to the first half of the tiles, and the second
// words to the rest.
template <class Ops>
[[gnu::always_inline]] inline void spreadSparse(Row* dense, Row& stored, const PackedBlock& block,
                                                Multiplication form) {
  const unsigned bits = bitsOf(form.a);
  const unsigned length = form.aLength;
  const unsigned rowsOfTile = 32 / bits;
  stored = {};
  for (unsigned tile = 0; tile < length; ++tile) {
    const unsigned thread =
        bits >= 16 ? block.selector * length + tile : 2 * (block.selector + tile) + block.index;
    Row places;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      places[lane] = (*block.metadata)[lane / 4 * 4 + thread % kTileLineWords];
    const Row& words = *block.tiles[tile];
    for (unsigned half = 0; half < 2; ++half) {
      Row spread;
      const unsigned firstRow = (half * length + tile) * rowsOfTile % 32;
      if (bits >= 16) {
        const unsigned shift = 16 * block.index;
        const uint32_t isWhole = maskOf(bits == 32);
        for (unsigned lane = 0; lane < kWarpSize; ++lane) {
          const uint32_t four = places[lane] >> (lane % 4 * 4 + shift);
          const uint32_t first = four & 3;
          const uint32_t second = four >> 2 & 3;
          const uint32_t hasFirst = maskOf(first / 2 == half);
          const uint32_t hasSecond = maskOf(second / 2 == half) & maskOf(second != first);
          const uint32_t pair = ((words[lane] & 0xffff) << first % 2 * 16 & hasFirst) |
                                (words[lane] >> 16 << second % 2 * 16 & hasSecond);
          const uint32_t taken = (1U << first % 2 & hasFirst) | (1U << second % 2 & hasSecond);
          spread[lane] = blendBits(isWhole, words[lane] & hasFirst, pair);
          stored[lane] |= blendBits(isWhole, 1 & hasFirst, taken) << firstRow;
        }
      } else {
        for (unsigned lane = 0; lane < kWarpSize; ++lane) {
          const uint32_t four = places[lane] >> (lane % 4 * 8 + 4 * half);
          const uint32_t first = four & 3;
          const uint32_t second = four >> 2 & 3;
          const uint32_t pair = words[lane] >> 16 * half;
          spread[lane] = (pair & 0xff) << 8 * first |
                         ((pair >> 8 & 0xff) << 8 * second & maskOf(second != first));
          stored[lane] |= (1U << first | 1U << second) << firstRow;
        }
      }
      dense[half * length + tile] = spread;
    }
  }
}

// Puts the words of B in the order that spreadSparse gives to those of A.
template <class Ops>
[[gnu::always_inline]] inline void separateWords(Row* separated, const Tiles& tiles) {
  using Words = typename Ops::Words;
  constexpr auto kEven = [](int i) { return i / 4 * 4 + i % 2 * 2 + (i & 2) / 2 * Ops::kWidth; };
  constexpr auto kOdd = [](int i) { return i / 4 * 4 + i % 2 * 2 + (i & 2) / 2 * Ops::kWidth + 1; };
  const unsigned length = tiles.count / 2;
  for (unsigned tile = 0; tile < length; ++tile) {
    for (unsigned part = 0; part < Ops::kParts; ++part) {
      const auto first = loadVector<Words>(tiles.at[2 * tile], part);
      const auto second = loadVector<Words>(tiles.at[2 * tile + 1], part);
      storeVector(separated + tile, part, shuffled<kEven>(first, second, kElements<Ops::kWidth>));
      storeVector(separated + length + tile, part,
                  shuffled<kOdd>(first, second, kElements<Ops::kWidth>));
    }
  }
}

// Takes an e4m3 in the upper byte of each element. Its subnormal numbers become normal halves.
// Between powers of two, the half's bits grow in step with the byte's. So they are the least of
// four straight lines.
template <class Shorts>
[[gnu::always_inline]] inline Shorts halvesOfE4m3(Shorts bytes) {
  const Shorts magnitude = bytes >> 8 & 0x7f;
  const Shorts fromEight = (magnitude << 7) + (8 << 10);
  const Shorts fromFour = (magnitude << 8) + (7 << 10);
  const Shorts small = smaller(magnitude, Shorts{} + 64);
  const Shorts fromTwo = (small << 9) + (6 << 10);
  const Shorts fromZero = smaller(magnitude, Shorts{} + 4) * (6 << 10);
  const Shorts nan = ((magnitude + 1) & 0x80) * 0xff;
  return smaller(smaller(fromEight, fromFour), smaller(fromTwo, fromZero)) | nan | (bytes & 0x8000);
}

// Each tile of bytes becomes two of halves: one from the lower two bytes of its words, and one from
// the upper two. With `lowerFirst`, all the lower ones come first.
template <class Ops>
[[gnu::always_inline]] inline void widenBytes(Row* halves, const Tiles& tiles, Type type,
                                              bool lowerFirst) {
  using Words = typename Ops::Words;
  using Shorts = typename Ops::template Of<uint16_t>;
  for (unsigned tile = 0; tile < tiles.count; ++tile) {
    for (unsigned part = 0; part < Ops::kParts; ++part) {
      const auto words = loadVector<Words>(tiles.at[tile], part);
      const Words pairs[] = {(words << 8 & 0xff00) | (words << 16 & 0xff000000),
                             (words >> 8 & 0xff00) | (words & 0xff000000)};
      for (unsigned i = 0; i < 2; ++i) {
        storeVector(halves + (lowerFirst ? i * tiles.count + tile : 2 * tile + i), part,
                    type == Type::E4M3 ? halvesOfE4m3(Shorts(pairs[i])) : Shorts(pairs[i]));
      }
    }
  }
}

// Returns the tile itself, or for B a copy in the order of laneOfB.
template <class Ops, bool kIsB>
[[gnu::always_inline]] inline const Row& inOrder(const Row* tile, Row& copy) {
  if constexpr (!kIsB) return *tile;
  constexpr auto kSource = [](int lane) {
    int from = 0;
    while (static_cast<int>(laneOfB(from / 4, from % 4)) != lane) ++from;
    return from;
  };
  permuteRow<typename Ops::Words, kSource>(copy, *tile);
  return copy;
}

// Adding `missing` to a magnitude reaches the sign bit just if its exponent's bits are all set.
template <class Ops, class Shorts>
[[gnu::always_inline]] inline bool reachesSign(Shorts magnitudes, uint16_t missing) {
  const auto words = typename Ops::Words(magnitudes + missing);
  return Ops::anyNegative(words | words << 16);
}

template <class Ops, bool kIsB>
[[gnu::always_inline]] inline void unpackHalves(Factors& factors, const Tiles& tiles,
                                                unsigned steps, int32_t leastExponent) {
  using Words = typename Ops::Words;
  using Shorts = typename Ops::template Of<uint16_t>;
  // Two biases of 15 and these make up the 127.
  constexpr uint16_t kAdded = kIsB ? 49 : 48;
  const Shorts leastField = Shorts{} + static_cast<uint16_t>(leastExponent + 15);
  const unsigned together = tiles.count > steps ? 2 : 1;
  Shorts largest{};
  for (unsigned first = 0; first < tiles.count; first += together) {
    Shorts exponents[Ops::kParts] = {};
#pragma GCC unroll 2
    for (unsigned i = 0; i < 2; ++i) {
      if (i == together) break;
      Row copy;
      const Row& tile = inOrder<Ops, kIsB>(tiles.at[first + i], copy);
#pragma GCC unroll 4
      for (unsigned part = 0; part < Ops::kParts; ++part) {
        const auto words = loadVector<Words>(&tile, part);
        typename Ops::Floats lower;
        typename Ops::Floats upper;
        widenPairs<Ops>(lower, upper, words);
        storeVector(&factors.values[2 * (first + i)], part, lower);
        storeVector(&factors.values[2 * (first + i) + 1], part, upper);
        const Shorts magnitudes = Shorts(words) & 0x7fff;
        largest = larger(largest, magnitudes);
        const Shorts fields = larger<Shorts>(magnitudes >> 10, leastField) + kAdded;
        // The shifted value is zero for a zero, and otherwise larger than any field.
        exponents[part] |= smaller<Shorts>(fields, smaller(magnitudes, fields) << 7) << 8 * i;
      }
    }
#pragma GCC unroll 4
    for (unsigned part = 0; part < Ops::kParts; ++part)
      storeVector(&factors.exponents[first >> (together - 1)], part, exponents[part]);
  }
  factors.valueRows = 2 * tiles.count;
  factors.exponentRows = tiles.count >> (together - 1);
  factors.leastExponent = leastExponent;
  factors.hasSpecials = reachesSign<Ops>(largest, 0x0400);
}

// A tf32 is a bf16 with three more bits of fraction.
template <class Ops, bool kIsB>
[[gnu::always_inline]] inline void unpackWide(Factors& factors, const Tiles& tiles, bool isTf32) {
  using Words = typename Ops::Words;
  using Shorts = typename Ops::template Of<uint16_t>;
  constexpr auto kAdded = static_cast<uint16_t>((kIsB ? -127 : 0) - kWideExponentOfZero);
  const Shorts one = Shorts{} + 1;
  Shorts largest{};
  for (unsigned i = 0; i < tiles.count; ++i) {
    Row copy;
    const Row& tile = inOrder<Ops, kIsB>(tiles.at[i], copy);
#pragma GCC unroll 4
    for (unsigned part = 0; part < Ops::kParts; ++part) {
      auto words = loadVector<Words>(&tile, part);
      if (isTf32) {
        storeVector(&factors.values[i], part, words & 0xffffe000);
        // The lower half counts as a zero, and the three bits only show that the number is not one.
        words = (words | ((words & 0xe000) + 0xe000)) & 0xffff0000;
      } else {
        storeVector(&factors.values[2 * i], part, words << 16);
        storeVector(&factors.values[2 * i + 1], part, words & 0xffff0000);
      }
      const Shorts magnitudes = Shorts(words) & 0x7fff;
      largest = larger(largest, magnitudes);
      const Shorts fields = larger<Shorts>(magnitudes >> 7, one) + kAdded;
      storeVector(
          &factors.exponents[i], part,
          (fields & -smaller(magnitudes, one)) + static_cast<uint16_t>(kWideExponentOfZero));
    }
  }
  factors.valueRows = isTf32 ? tiles.count : 2 * tiles.count;
  factors.exponentRows = tiles.count;
  factors.leastExponent = kLeastFloatExponent;
  factors.hasSpecials = reachesSign<Ops>(largest, 0x0080);
}

template <class Ops, bool kIsB>
[[gnu::always_inline]] inline void unpackIntegers(Factors& factors, const Tiles& tiles, Type type) {
  using Shorts = typename Ops::template Of<uint16_t>;
  const unsigned bits = type == Type::B1 ? 16 : bitsOf(type);
  const auto mask = static_cast<uint16_t>((1U << bits) - 1);
  const auto sign = static_cast<uint16_t>(isSigned(type) ? 1U << (bits - 1) : 0);
  unsigned rows = 0;
  for (unsigned i = 0; i < tiles.count; ++i) {
    Row copy;
    const Row& tile = inOrder<Ops, kIsB>(tiles.at[i], copy);
    for (uint16_t shift = 0; shift < 16; shift += bits, ++rows) {
#pragma GCC unroll 4
      for (unsigned part = 0; part < Ops::kParts; ++part) {
        storeVector(&factors.values[rows], part,
                    ((loadVector<Shorts>(&tile, part) >> shift & mask) ^ sign) - sign);
      }
    }
  }
  factors.valueRows = rows;
}

template <bool kIsB>
struct Unpack {
  template <class Lanes>
  static void run(Factors* factors, const PackedBlock* blocks, unsigned count,
                  Multiplication form) {
    for (unsigned i = 0; i < count; ++i) unpackBlock<HostOps<Lanes>>(factors[i], blocks[i], form);
  }

  template <class Ops>
  [[gnu::always_inline]] static void unpackBlock(Factors& factors, const PackedBlock& block,
                                                 Multiplication form) {
    const Type type = kIsB ? form.b : form.a;
    Tiles tiles{};
    tiles.count = kIsB ? form.bLength() : form.aLength;
    for (unsigned i = 0; i < PackedBlock::kMaxTiles; ++i) tiles.at[i] = block.tiles[i];
    Row dense[PackedBlock::kMaxTiles];
    if (form.sparse) {
      if constexpr (kIsB) {
        separateWords<Ops>(dense, tiles);
      } else {
        spreadSparse<Ops>(dense, factors.stored, block, form);
      }
      tiles.replace(dense, form.bLength());
    }
    if (!isFloat(type)) return unpackIntegers<Ops, kIsB>(factors, tiles, type);
    if (hasWideExponents(type)) return unpackWide<Ops, kIsB>(factors, tiles, type == Type::TF32);
    Row halves[Tiles::kMost];
    if (type != Type::F16) {
      // The first step takes the lower two bytes of each stored word. In a sparse product those are
      // in the first half of the tiles already.
      widenBytes<Ops>(halves, tiles, type, form.steps == Steps::ThroughHalf && !form.sparse);
      tiles.replace(halves, 2 * tiles.count);
    }
    unpackHalves<Ops, kIsB>(
        factors, tiles, form.stepCount(),
        type == Type::E4M3 && form.steps == Steps::Short ? kLeastE4m3Exponent : kLeastHalfExponent);
  }
};

// Does the same for Multiplication::isCommonest, with loops of known lengths.
template <bool kIsB>
struct UnpackCommonest {
  template <class Lanes>
  static void run(Factors* factors, const PackedBlock* blocks, unsigned count, bool isHalf) {
    for (unsigned i = 0; i < count; ++i) {
      const Tiles tiles{{blocks[i].tiles[0], blocks[i].tiles[1]}, 2};
      if (isHalf) {
        unpackHalves<HostOps<Lanes>, kIsB>(factors[i], tiles, 1, kLeastHalfExponent);
      } else {
        unpackWide<HostOps<Lanes>, kIsB>(factors[i], tiles, false);
      }
    }
  }
};

template <bool kIsB>
void unpack(Factors* factors, const PackedBlock* blocks, unsigned count, Multiplication form,
            VectorLevel level) {
  if (form.isCommonest)
    return callAt<UnpackCommonest<kIsB>>(level, factors, blocks, count, form.a == Type::F16);
  callAt<Unpack<kIsB>>(level, factors, blocks, count, form);
}

}  // namespace

void unpackA(Factors* factors, const PackedBlock* blocks, unsigned count, Multiplication form,
             VectorLevel level) {
  unpack<false>(factors, blocks, count, form, level);
}

void unpackB(Factors* factors, const PackedBlock* blocks, unsigned count, Multiplication form,
             VectorLevel level) {
  unpack<true>(factors, blocks, count, form, level);
}

}  // namespace heddle::sim
