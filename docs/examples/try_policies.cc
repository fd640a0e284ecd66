// Runs one kernel under the built-in policies and under those of policies.cc.
#include <cstdio>

#include "sim/heddle.h"

using namespace heddle;

namespace {

// Each thread adds up a stream, and reads one small table again and again on the way.
constexpr const char* kPtx = R"(
.version 8.0
.target sm_90
.address_size 64
.entry sum(.param .u64 table, .param .u64 stream, .param .u32 steps) {
  .reg .b32 %t, %i, %n, %x, %y, %sum;
  .reg .b64 %table, %stream, %at;
  .reg .pred %more;
  ld.param.u64 %table, [table];
  ld.param.u64 %stream, [stream];
  ld.param.u32 %n, [steps];
  mov.u32 %t, %tid.x;
  mov.u32 %i, 0;
  mov.u32 %sum, 0;
again:
  shr.u32 %x, %i, 1;
  and.b32 %x, %x, 127;
  mad.lo.u32 %x, %x, 256, %t;
  mad.wide.u32 %at, %x, 4, %table;
  ld.global.u32 %x, [%at];
  mad.lo.u32 %y, %i, 256, %t;
  mad.wide.u32 %at, %y, 4, %stream;
  ld.global.u32 %y, [%at];
  mad.lo.u32 %sum, %x, %y, %sum;
  add.u32 %i, %i, 1;
  setp.lt.u32 %more, %i, %n;
  @%more bra again;
  st.global.u32 [%at], %sum;
})";

sim::LaunchResult runWith(const std::string& setting) {
  sim::Device gpu(sim::loadConfig("h100", {"sm.count=1", setting}), {});
  sim::LoadedModule module(frontend::parseOrThrow(kPtx, "sum.ptx"), gpu.config(), gpu.memory(),
                           gpu.options().vectorLevel);
  const uint32_t steps = 2048;
  sim::Launch launch{.program = module.kernel("sum"), .grid = {1}, .block = {256}};
  launch.addArgument(gpu.memory().allocate(128 * 1024).value());
  launch.addArgument(gpu.memory().allocate(steps * 1024).value());
  launch.addArgument(steps);
  return gpu.run(launch);
}

}  // namespace

int main() try {
  for (const char* setting :
       {"l1.replacement=lru", "l1.replacement=least_used", "sm.scheduler=memory_first"}) {
    const sim::LaunchResult result = runWith(setting);
    std::printf("%s: %lu cycles, %lu L1 hits, %lu cycles passed over\n", setting, result.cycles,
                result.counters[sim::Counter::L1HitSectors],
                result.warpStates[sim::WarpState::NotSelected]);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
