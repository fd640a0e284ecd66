#include "sim/timing/index_hash.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace heddle::sim {
namespace {

TEST(IndexHash, AgreesWithPlainArithmetic) {
  std::mt19937 random;
  for (int i = 0; i < 2000; ++i) {
    const uint32_t key = i == 0 ? UINT32_MAX : random();
    const uint32_t count = 1 + random() % (i % 2 == 0 ? 40 : 1 << 24);
    ASSERT_EQ(IndexHash(hashNamed("modulo"), count)(key), key % count);
    ASSERT_EQ(IndexHash(hashNamed("prime_modulo"), 64)(key), key % 61);
    ASSERT_EQ(IndexHash(hashNamed("multiplicative"), count, kGoldenRatio32)(key),
              uint64_t{key * 0x9e3779b9U} * count >> 32);
    uint32_t digits = 0;
    for (uint32_t rest = key; rest != 0; rest /= 8) digits ^= rest % 8;
    ASSERT_EQ(IndexHash(hashNamed("xor"), 8)(key), digits);
  }
}

TEST(IndexHash, SpreadsAdjacentKeysEvenlyOverAnyCount) {
  constexpr uint32_t kKeysEach = 200;
  for (const std::string_view name : kHashNames) {
    for (const uint32_t count : {1, 2, 3, 24, 64, 100}) {
      const IndexHash hash(hashNamed(name), count);
      std::vector<uint32_t> keys(hash.count());
      for (uint32_t key = 0; key < kKeysEach * hash.count(); ++key) ++keys.at(hash(key));
      EXPECT_LE(std::ranges::max(keys), kKeysEach + 4) << name << " over " << count;
    }
  }
}

}  // namespace
}  // namespace heddle::sim
