// The simulator's core on kernels that each lean on one part of it. Items are warp instructions.

#include <benchmark/benchmark.h>

#include <cstring>

#include "frontend/parse.h"
#include "sim/config/load.h"
#include "sim/decode/loaded_module.h"
#include "sim/device/device.h"

namespace heddle::sim {
namespace {

constexpr uint64_t kBufferBytes = 64 << 20;

// The body runs 16 times in each thread. %x starts as the thread's index, and %memory is a buffer.
std::string kernelAround(const std::string& body) {
  return R"(.version 8.0
    .target sm_90
    .address_size 64
    .visible .entry bench(.param .u64 buffer) {
      .reg .b32 %x, %y, %t, %s, %trip; .reg .b64 %memory, %at; .reg .f32 %f; .reg .pred %p;
      .shared .align 4 .b8 tile[1024];
      ld.param.u64 %memory, [buffer]; mov.u32 %t, %tid.x; mov.u32 %x, %ctaid.x;
      mad.lo.u32 %x, %x, 256, %t; cvt.rn.f32.u32 %f, %t; mov.u32 %s, tile; mov.u32 %trip, 0;
    again:)" +
         body + R"(
      add.u32 %trip, %trip, 1; setp.lt.u32 %p, %trip, 16; @%p bra again;
      setp.lt.f32 %p, %f, 0.0; @%p st.global.u32 [%memory], %x;
      ret;
    })";
}

void simulate(benchmark::State& state, const char* body) {
  Device device(loadConfig("h100"), {.functional = state.range(0) == 0});
  LoadedModule module(frontend::parseOrThrow(kernelAround(body), "bench.ptx"), device.config(),
                      device.memory(), hostVectorLevel());
  Launch launch{.program = module.kernel("bench"), .grid = {1056}, .block = {256}};
  const Address buffer = *device.memory().allocate(kBufferBytes);
  launch.parameters.resize(sizeof buffer);
  std::memcpy(launch.parameters.data(), &buffer, sizeof buffer);
  int64_t instructions = 0;
  for ([[maybe_unused]] auto iteration : state) {
    instructions += static_cast<int64_t>(device.run(launch).counters[Counter::WarpInstructions]);
  }
  state.SetItemsProcessed(instructions);
}

void inBothModes(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgName("timed")->Arg(0)->Arg(1)->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(simulate, arithmetic, R"(
    fma.rn.f32 %f, %f, %f, %f; mad.lo.u32 %x, %x, %x, %t; fma.rn.f32 %f, %f, %f, %f;
    xor.b32 %x, %x, %trip; fma.rn.f32 %f, %f, %f, %f;)")
    ->Apply(inBothModes);
BENCHMARK_CAPTURE(simulate, shared_memory, R"(
    mad.lo.u32 %y, %t, 4, %s; st.shared.u32 [%y], %x; bar.sync 0;
    mul.lo.u32 %y, %x, 148; and.b32 %y, %y, 1020; add.u32 %y, %y, %s; ld.shared.u32 %x, [%y];
    bar.sync 0;)")
    ->Apply(inBothModes);
BENCHMARK_CAPTURE(simulate, stream, R"(
    mad.wide.u32 %at, %x, 4, %memory; ld.global.f32 %f, [%at]; st.global.f32 [%at], %f;
    add.u32 %x, %x, 270336;)")
    ->Apply(inBothModes);
BENCHMARK_CAPTURE(simulate, gather, R"(
    mad.lo.u32 %x, %x, 1664525, 1013904223; shr.u32 %y, %x, 12; mad.wide.u32 %at, %y, 4, %memory;
    ld.global.u32 %y, [%at]; add.u32 %x, %x, %y;)")
    ->Apply(inBothModes);
BENCHMARK_CAPTURE(simulate, divergence, R"(
    mov.u32 %y, %t;
  inner: .pragma "nounroll"; shr.u32 %y, %y, 2; add.u32 %x, %x, %y; setp.ne.u32 %p, %y, 0; @%p bra inner;)")
    ->Apply(inBothModes);

}  // namespace
}  // namespace heddle::sim

BENCHMARK_MAIN();
