#pragma once

#include "sim/execute/instructions/matrix/multiplication.h"

// The operands of a tensor core's product, unpacked for the host's vectors.
namespace heddle::sim {

// A block of 8 lines of A or of B, as the registers hold it.
struct PackedBlock {
  static constexpr unsigned kMaxTiles = 4;
  const Row* tiles[kMaxTiles];  // They lie along the lines.
  // The rest is for a sparse A.
  const Row* metadata;
  unsigned selector;
  unsigned index;  // It is the first or the second of A's two blocks.
};

// The order of the products in a step does not matter. So a tile whose words hold n elements
// unpacks into n rows, each with one element from every word. Lane 4 * line + i of A's rows has the
// element from word i of the line, and B's rows are in the order of `laneOfB`.
struct Factors {
  Row values[16];  // Each word is a float, two integers of 16 bits, or 32 single bits.
  // The floats' exponents are packed into words, in any order that keeps the steps apart. Those of
  // halves take a byte each, and others 16 bits. One of A and one of B add up to their product's
  // exponent plus 127, or to very little if either number is zero.
  Row exponents[4];
  // A sparse A is filled up with zeros. Bit i of a lane is set if its word of values[i] is not one.
  Row stored;
  unsigned valueRows;
  unsigned exponentRows;
  int32_t leastExponent;  // Subnormal numbers count as having this one.
  bool hasSpecials;       // Some float is infinite or a NaN.
};

// Lane 4 * line + i of the results has columns 2 * i and 2 * i + 1. It starts with its own word of
// A, and in each of four turns takes the next. The words of B that a line meets in one turn, for
// its even or its odd columns, are then four neighbours.
constexpr unsigned laneOfB(unsigned column, unsigned word) {
  const unsigned turn = (word - column / 2) % kTileLineWords;
  return turn * 8 + column % 2 * 4 + column / 2;
}

inline constexpr int kLeastFloatExponent = -126;
inline constexpr int kLeastHalfExponent = -14;
// With exponents of a byte, a product with a zero seems to have at most this exponent.
inline constexpr int kMostExponentOfZeroHalf = -48;
// This is the exponent of a zero where they take 16 bits.
inline constexpr int kWideExponentOfZero = -1024;

inline bool hasWideExponents(isa::Type type) {
  return type == isa::Type::BF16 || type == isa::Type::TF32;
}

// Each of these unpacks `count` blocks.
void unpackA(Factors* factors, const PackedBlock* blocks, unsigned count, Multiplication form,
             VectorLevel level);
void unpackB(Factors* factors, const PackedBlock* blocks, unsigned count, Multiplication form,
             VectorLevel level);

}  // namespace heddle::sim
