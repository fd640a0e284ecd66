// A profiled run issues every micro-op in order of time. Any other lets sub-cores sprint ahead, and
// must give the same cycles.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "tests/sim/test_gpu.h"

namespace heddle::sim {
namespace {

// Returns a loop of random arithmetic, accesses, divergent branches and waits for other warps.
std::string randomBody(std::mt19937& random, bool hasMbarriers) {
  std::string body = R"(.shared .u32 tile[256]; .shared .b64 meeting;
      mov.u32 %r2, tile; mad.lo.u32 %r2, %t, 4, %r2; mov.u32 %r3, %g; mov.u32 %r4, 0;)";
  for (int i = 0; i < 8; ++i) body += fmt::format("cvt.rn.f32.u32 %f{}, %t;", i);
  if (hasMbarriers)
    body += "setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [meeting], %r1; bar.sync 0;";
  body += "again:";
  for (int piece = 0; piece < 24; ++piece) {
    switch (random() % (hasMbarriers ? 9 : 8)) {
      case 0:
        for (unsigned i = random() % 100; i > 0; --i)
          body += fmt::format("fma.rn.f32 %f{0}, %f{0}, %f{1}, %f{0};", i % 8, (i + 4) % 8);
        break;
      case 1:
        body += "mad.lo.u32 %r3, %r3, 77, %t; shr.u32 %r5, %r3, 9; xor.b32 %r3, %r3, %r5;";
        break;
      case 2:
        body += "ex2.approx.f32 %f1, %f2; div.rn.f32 %f3, %f3, %f4;";
        break;
      case 3:
        body += "st.shared.f32 [%r2], %f0; bar.sync 0; ld.shared.f32 %f5, [tile];";
        break;
      case 4:
        body +=
            "and.b32 %r5, %r3, 1023; mad.wide.u32 %rd1, %r5, 4, %b; ld.global.u32 %r5, [%rd1];"
            "add.u32 %r3, %r3, %r5;";
        break;
      case 5:
        body += "shfl.sync.bfly.b32 %r3, %r3, 1, 31, -1;";
        break;
      case 6:
        body += fmt::format(
            "and.b32 %r6, %r3, 3; inner{0}: mad.lo.u32 %r3, %r3, 5, %r6; sub.u32 %r6, %r6, 1;"
            "setp.ge.s32 %p1, %r6, 0; @%p1 bra inner{0};",
            piece);
        break;
      case 7:
        body += "bar.sync 0;";
        break;
      default:
        body += fmt::format(
            "mbarrier.arrive.shared.b64 %rd2, [meeting];"
            "wait{0}: mbarrier.try_wait.shared.b64 %p2, [meeting], %rd2; @!%p2 bra wait{0};",
            piece);
    }
  }
  body += "add.u32 %r4, %r4, 1; setp.lt.u32 %p3, %r4, 3; @%p3 bra again;";
  for (int i = 0; i < 8; ++i) body += fmt::format("mov.b32 %r5, %f{}; xor.b32 %r3, %r3, %r5;", i);
  return body + "st.global.u32 [%out], %r3;";
}

TEST(Sprints, GiveTheCyclesAndStatesOfIssuingInOrder) {
  const std::pair<const char*, const char*> kGpus[] = {{"h100", "sm.barrier_latency=10"},
                                                       {"h100", "sm.barrier_latency=1"},
                                                       {"h100", "sm.starvation_limit=64"},
                                                       {"v100", "sm.barrier_latency=2"}};
  std::mt19937 random(3);
  for (unsigned trial = 0; trial < 32; ++trial) {
    const auto [config, change] = kGpus[trial % std::size(kGpus)];
    const std::string body = randomBody(random, config[0] == 'h' && trial % 8 < 4);
    const uint32_t threads = kWarpSize * (1 + random() % 8);
    const auto run = [&, config = config, change = change](bool profile) {
      TestGpu gpu({.profile = profile}, {"sm.count=6", change}, config);
      const Address out = gpu.zeros(40 * threads);
      const LaunchResult result = gpu.run({body, {40}, {threads}, {out, gpu.ramp(1024)}});
      return std::tuple(result.cycles, result.warpStates, gpu.download(out, 40 * threads));
    };
    EXPECT_TRUE(run(false) == run(true)) << config << " with " << change << ": " << body;
  }
}

}  // namespace
}  // namespace heddle::sim
