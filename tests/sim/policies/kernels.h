#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "tests/sim/test_gpu.h"

// What the tests of policies share.
namespace heddle::sim {

using Settings = std::vector<std::string>;

// Each warp reads `lines` lines that are `stride` bytes apart, `passes` times over. It has lines of
// its own, and waits for each load before it makes the next.
struct Stream {
  uint32_t lines = 64;
  uint32_t stride = 128;
  uint32_t passes = 1;
  uint32_t blocks = 1;
  std::string load = "ld.global.u32";

  LaunchResult runOn(TestGpu& gpu) const {
    return gpu.run({.body = fmt::format(R"(
        mov.u32 %r2, %ctaid.x; mad.wide.u32 %rd1, %r2, {0} * {1}, %a; mad.wide.u32 %rd1, %t, 4, %rd1;
        mov.u32 %r4, 0;
        again: .pragma "nounroll"; rem.u32 %r5, %r4, {0}; mad.wide.u32 %rd0, %r5, {1}, %rd1;
        {3} %r3, [%rd0]; add.u32 %r4, %r4, %r3; add.u32 %r4, %r4, 1;
        setp.lt.u32 %p0, %r4, {0} * {2}; @%p0 bra again;)",
                                        lines, stride, passes, load),
                    .grid = {blocks},
                    .arguments = {gpu.zeros(size_t{blocks} * lines * stride / 4)}});
  }
  LaunchResult runWith(Settings settings, const DeviceOptions& options = {}) const {
    settings.insert(settings.begin(), "sm.count=4");
    TestGpu gpu(options, settings);
    return runOn(gpu);
  }
};

inline uint64_t countOf(const LaunchResult& result, const std::string& key) {
  const auto found = std::ranges::find(result.policyCounts, key, &PolicyCount::key);
  EXPECT_NE(found, result.policyCounts.end()) << key;
  return found == result.policyCounts.end() ? 0 : found->value;
}

}  // namespace heddle::sim
