#include "sim/execute/instructions/matrix/factors.h"

#include "sim/execute/instructions/matrix/block_loops.h"

namespace heddle::sim {
namespace {

using isa::Type;

constexpr int kLeastE4m3Exponent = -6;

float widenTf32(uint32_t word) { return floatOf(word & 0xffffe000); }

struct TileWords {
  alignas(32) uint32_t at[kTileLineWords][kTileLines];
};

TileWords wordsByLine(const Row& tile) {
  TileWords words;
#pragma GCC unroll 1
  for (unsigned line = 0; line < kTileLines; ++line) {
    for (unsigned i = 0; i < kTileLineWords; ++i)
      words.at[i][line] = tile[kTileLineWords * line + i];
  }
  return words;
}

template <unsigned kBits, auto kWiden>
void unpackFloats(Factors& __restrict factors, const TileWords& words, int32_t leastExponent) {
  size_t k = factors.count;
  for (const auto& word : words.at) {
#pragma GCC unroll 4
    for (unsigned shift = 0; shift < 32; shift += kBits, ++k) {
#pragma GCC unroll 1
      for (unsigned line = 0; line < kTileLines; ++line) {
        const float value = kWiden(word[line] >> shift);
        factors.values[k][line] = wordOf(value);
        factors.exponents[k][line] = exponentOf(value, leastExponent);
      }
    }
  }
  factors.count = k;
}

bool hasExtremes(const Factors& factors) {
  alignas(32) uint32_t extreme[kTileLines] = {};
  for (size_t k = 0; k < factors.count; ++k) {
#pragma GCC unroll 1
    for (unsigned line = 0; line < kTileLines; ++line)
      extreme[line] |= isBeyond(floatOf(factors.values[k][line]), kOrdinaryExponent);
  }
  return std::ranges::any_of(extreme, std::identity());
}

void unpackIntegers(Factors& factors, const TileWords& words, Type type) {
  const unsigned bits = type == Type::B1 ? 32 : bitsOf(type);
  const uint32_t mask = ~0U >> (32 - bits);
  const uint32_t sign = isSigned(type) ? 1U << (bits - 1) : 0;
  for (const auto& word : words.at) {
    for (unsigned shift = 0; shift < 32; shift += bits) {
      const unsigned k = factors.count++;
#pragma GCC unroll 1
      for (unsigned line = 0; line < kTileLines; ++line) {
        factors.values[k][line] = ((word[line] >> shift & mask) ^ sign) - sign;
      }
    }
  }
}

void unpackTiles(Factors& factors, std::span<const Row* const> tiles, Type type,
                 Multiplication form) {
  factors.count = 0;
  for (const Row* tile : tiles) {
    const TileWords words = wordsByLine(*tile);
    switch (type) {
      case Type::F16:
        unpackFloats<16, Half::widen>(factors, words, kLeastHalfExponent);
        break;
      case Type::BF16:
        unpackFloats<16, Bfloat::widen>(factors, words, kLeastFloatExponent);
        break;
      case Type::TF32:
        unpackFloats<32, widenTf32>(factors, words, kLeastFloatExponent);
        break;
      case Type::E5M2:
        unpackFloats<8, E5m2::widen>(factors, words, kLeastHalfExponent);
        break;
      case Type::E4M3:
        unpackFloats<8, E4m3::widen>(
            factors, words, form.steps == Steps::Short ? kLeastE4m3Exponent : kLeastHalfExponent);
        break;
      default:
        unpackIntegers(factors, words, type);
    }
  }
  factors.hasExtremes = isFloat(type) && hasExtremes(factors);
}

bool isMultiplicand(Type type) {
  using enum Type;
  constexpr Type kTypes[] = {F16, BF16, TF32, E4M3, E5M2, S8, U8, S4, U4, B1};
  return std::ranges::find(kTypes, type) != std::end(kTypes);
}

}  // namespace

std::optional<Multiplication> multiplicationOf(const BindRequest& request, isa::MatrixShape shape,
                                               Type d, Type a, Type b, Type c) {
  using enum isa::Modifier;
  const isa::Operation& operation = request.operation;
  if (!isMultiplicand(a) || !isMultiplicand(b) || bitsOf(a) != bitsOf(b)) return {};
  if (operation.modifiers.hasAny({BlockScale, KindF8f6f4})) return {};
  const bool sparse = operation.has(Sp) || operation.has(SpOrderedMetadata);
  const unsigned aLength = shape.k * bitsOf(a) / kTileLineBits / (sparse ? 2 : 1);
  if (aLength < 1 || aLength > 2) return {};
  Steps steps = Steps::One;
  if (a == Type::TF32 && operation.opcode == isa::Opcode::WmmaMma) steps = Steps::Fours;
  if (a == Type::E4M3 || a == Type::E5M2) {
    steps = operation.opcode == isa::Opcode::WgmmaMmaAsync ? Steps::Short : Steps::ThroughHalf;
  }
  return Multiplication{.a = a,
                        .halfAddend = c == Type::F16,
                        .halfResult = d == Type::F16,
                        .b = b,
                        .satfinite = operation.has(Satfinite),
                        .exclusive = operation.has(Xor),
                        .aBlocks = static_cast<uint8_t>(shape.m / kTileLines),
                        .aLength = static_cast<uint8_t>(aLength),
                        .sparse = sparse,
                        .steps = steps,
                        .bBlocks = static_cast<uint8_t>(shape.n / kTileLines),
                        .swapped = false,
                        .hasAvx2 = request.level != VectorLevel::Portable};
}

void unpack(Factors& factors, std::span<const Row* const> tiles, Type type, Multiplication form) {
  callAtLevel<unpackTiles>(form.hasAvx2, factors, tiles, type, form);
}

// Two bits of metadata place a unit among four. A unit is 16 bits of the wider types and 8 of the
// narrower, so a tf32 takes two of them and two s4 share one.
void readMetadata(Factors& a, unsigned block, const Row& metadata, unsigned selector,
                  Multiplication form) {
  const unsigned bits = bitsOf(form.a);
  const int elementShift = std::countr_zero(bits);
  const unsigned unitShift = bits >= 16 ? 4 : 3;
  for (unsigned k = 0; k < a.count; ++k) {
    const unsigned tile = k * bits / kTileLineBits;
    const unsigned offset = k * bits % kTileLineBits;
    const unsigned unit = offset >> unitShift;
    const unsigned thread =
        bits >= 16 ? selector * form.aLength + tile : 2 * (selector + tile) + block;
    const unsigned shift = 2 * unit + (bits >= 16 ? 16 * block : 0);
    const unsigned start =
        2 * tile * kTileLineBits + (unit / 2 * 4 << unitShift) + (offset - (unit << unitShift));
    for (unsigned line = 0; line < kTileLines; ++line) {
      const unsigned place = metadata[kTileLineWords * line + thread % kTileLineWords] >> shift & 3;
      a.partners[k][line] = static_cast<uint8_t>((start + (place << unitShift)) >> elementShift);
    }
  }
}

}  // namespace heddle::sim
