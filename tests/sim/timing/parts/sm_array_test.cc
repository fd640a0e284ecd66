#include <gtest/gtest.h>

#include "tests/sim/test_gpu.h"

namespace heddle::sim {
namespace {

// Each warp updates 32 lines several times over, between stretches of arithmetic.
LaunchResult runAtomics(const DeviceOptions& options, std::optional<Dim3> cluster = {}) {
  TestGpu gpu(options,
              {"sm.count=16", "sm.per_gpc=8", "l1.miss_queue=16", "sm.starvation_limit=900"});
  return gpu.run(
      {.body = "mad.wide.u32 %rd1, %t, 128, %a;" +
               repeated("atom.global.add.u32 %r2, [%rd1], %r2; red.global.add.u32 [%a], %t;" +
                            repeated("mul.lo.u32 %r2, %r2, %r2;", 9),
                        4),
       .grid = {48},
       .block = {128},
       .arguments = {gpu.zeros(128 * 32)},
       .cluster = cluster});
}

void expectSameTiming(const LaunchResult& a, const LaunchResult& b) {
  EXPECT_EQ(a.cycles, b.cycles);
  EXPECT_EQ(a.counters, b.counters);
  EXPECT_EQ(a.warpStates, b.warpStates);
}

// Where sampling is allowed, every SM runs in every window.
TEST(SmArray, SleepingWithFullMshrsChangesNothing) {
  const LaunchResult awake = runAtomics({.sample = true});
  ASSERT_FALSE(awake.estimated);
  ASSERT_GT(awake.warpStates[WarpState::MemoryThrottle], awake.cycles);
  expectSameTiming(runAtomics({}), awake);
}

TEST(SmArray, ClustersTakeTheSameTimeWithMoreThreadsThanGpcs) {
  const LaunchResult alone = runAtomics({.threads = 1}, Dim3{4});
  for (const unsigned threads : {3U, 4U})
    expectSameTiming(runAtomics({.threads = threads}, Dim3{4}), alone);
}

}  // namespace
}  // namespace heddle::sim
