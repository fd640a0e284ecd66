#pragma once

#include <cstdint>

#include "isa/operation.h"

namespace heddle::sim {

// How two values stand to each other. A comparison is the set of those that make it true.
inline constexpr uint8_t kLess = 1;
inline constexpr uint8_t kEqual = 2;
inline constexpr uint8_t kGreater = 4;
inline constexpr uint8_t kUnordered = 8;

// Empty if the operation names no comparison.
inline uint8_t relationsOf(const isa::Operation& operation) {
  using enum isa::Modifier;
  constexpr struct {
    isa::Modifier name;
    uint8_t relations;
  } kComparisons[] = {
      {Eq, kEqual},
      {Ne, kLess | kGreater},
      {Lt, kLess},
      {Le, kLess | kEqual},
      {Gt, kGreater},
      {Ge, kGreater | kEqual},
      {Lo, kLess},
      {Ls, kLess | kEqual},
      {Hi, kGreater},
      {Hs, kGreater | kEqual},
      {Equ, kUnordered | kEqual},
      {Neu, kUnordered | kLess | kGreater},
      {Ltu, kUnordered | kLess},
      {Leu, kUnordered | kLess | kEqual},
      {Gtu, kUnordered | kGreater},
      {Geu, kUnordered | kGreater | kEqual},
      {Num, kLess | kEqual | kGreater},
      {Nan, kUnordered},
  };
  for (const auto& comparison : kComparisons) {
    if (operation.has(comparison.name)) return comparison.relations;
  }
  return 0;
}

}  // namespace heddle::sim
