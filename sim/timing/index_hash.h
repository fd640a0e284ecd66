#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "sim/model/fibonacci_hash.h"

namespace heddle::sim {

// The hashes that keys such as `l1.set_hash` choose from. docs/configs.md describes each.
enum class HashKind : uint8_t { Modulo, PrimeModulo, Xor, Multiplicative };
inline constexpr std::array<std::string_view, 4> kHashNames{"modulo", "prime_modulo", "xor",
                                                            "multiplicative"};
// Throws InputError if there is none of that name.
HashKind hashNamed(std::string_view name);

// This is 2^32 divided by the golden ratio, in the upper half of a multiplier.
inline constexpr uint64_t kGoldenRatio32 = kGoldenRatio >> 32 << 32;

// Maps a number to one of `count` places: a line to a cache set, say, or a DRAM row to a bank.
//
// Every kind costs the host two multiplications and no division. Read `step_` as a fraction of
// 2^64. The first product wraps around, which leaves the fractional part of key * step, and the
// second scales that to the count. With a step of 1/5, rounded up, key 7 gives 1.4, which wraps to
// 0.4 and scales to 2: that is 7 modulo 5. With the golden ratio, it is Fibonacci hashing.
class IndexHash {
 public:
  // `multiplier` is the step of a multiplicative hash.
  IndexHash(HashKind kind, uint32_t count, uint64_t multiplier = kGoldenRatio);

  // Returns how many places are in use, which PrimeModulo rounds down to a prime.
  uint32_t count() const { return count_; }

  uint32_t operator()(uint32_t key) const {
    // Each round doubles how many digits have been folded into the lowest one. Digits d3 d2 d1 d0
    // have d1^d0 there after one round, and d3^d2^d1^d0 after two.
    for (unsigned shift = digitBits_; shift < kKeyBits; shift *= 2) key ^= key >> shift;
    __extension__ using Wide = unsigned __int128;
    return static_cast<uint32_t>(Wide{key * step_} * count_ >> 64);
  }

 private:
  static constexpr unsigned kKeyBits = 32;

  uint64_t step_ = 0;
  uint32_t count_;
  unsigned digitBits_ = kKeyBits;  // Only Xor cuts the key into more than one digit.
};

}  // namespace heddle::sim
