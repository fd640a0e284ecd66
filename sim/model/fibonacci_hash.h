#pragma once

#include <cstdint>

namespace heddle::sim {

// This is 2^64 divided by the golden ratio.
inline constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

// Spreads keys over a table of 2^kBits entries on the host. The product's top bits depend on all of
// the key's, and keys at any regular stride land far apart.
template <unsigned kBits>
constexpr unsigned fibonacciHash(uint64_t key) {
  return key * kGoldenRatio >> (64 - kBits);
}

}  // namespace heddle::sim
