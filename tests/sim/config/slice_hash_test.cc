#include "sim/timing/memory/slice_hash.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "isa/error.h"
#include "sim/config/load.h"

namespace heddle::sim {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// The busiest slice's lines over the mean, in the first 64 MiB.
double imbalance(const L2Config& l2) {
  std::vector<int64_t> addresses;
  for (int64_t address = 0; address < 64 << 20; address += 512) addresses.push_back(address);
  compileSliceHash(l2).evaluateEach(addresses);
  std::vector<double> lines(l2.slices);
  for (const int64_t slice : addresses) ++lines[slice];
  return std::ranges::max(lines) * l2.slices / static_cast<double>(addresses.size());
}

TEST(SliceHash, OfEachShippedConfigFollowsTheGeometry) {
  for (const char* name : {"h100", "a100", "v100", "p100"}) {
    L2Config l2 = loadConfig(name).l2;
    for (const auto& [slices, halves] :
         {std::pair(7, 1), {2, 2}, {48, 2}, {160, 1}, {160, 2}, {256, 2}}) {
      l2.slices = slices;
      l2.halves = halves;
      EXPECT_LT(imbalance(l2), 1.15) << name << " with " << slices << " slices";
    }
    for (l2.slices = 2; l2.slices <= 1024; l2.slices += 14) EXPECT_FALSE(findIdleSlices(l2));
  }
}

TEST(SliceHash, ThatStrandsSlicesIsRefused) {
  for (const char* hash : {"address floordiv 128 mod 64", "address", "0",
                           "2 * (address floordiv 128)", "address floordiv 1073741824"}) {
    EXPECT_THAT([&] { loadConfig("h100", {fmt::format("l2.slice_of={}", hash)}); },
                ThrowsMessage<InputError>(HasSubstr("of the 80 slices idle")))
        << hash;
  }
  const std::string own = "l2.slice_of=address floordiv 4096 mod 80";
  EXPECT_NO_THROW(loadConfig("h100", {own}));
  EXPECT_THAT([&] { loadConfig("h100", {own, "l2.slices=160"}); },
              ThrowsMessage<InputError>(
                  HasSubstr("--set l2.slices=160: error: l2.slice_of: it leaves 80 of the 160")));
}

}  // namespace
}  // namespace heddle::sim
