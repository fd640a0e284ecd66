// Functional mode gives the same results on any number of host threads.
//
// The threads of a batch that is taken back have raced on the simulated memory, by design. So
// ThreadSanitizer runs only the suite IndependentBlocks.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "sim/execute/batch_runner.h"
#include "tests/sim/execute/async_kernels.h"
#include "tests/sim/test_gpu.h"

namespace heddle::sim {
namespace {

// A launch must take long enough for the host's threads to be woken.
constexpr uint32_t kBlocks = HEDDLE_IS_SANITIZED ? 300 : 6000;
constexpr uint32_t kThreads = kBlocks * 96;

const std::string kScramble =
    "mad.lo.u32 %r2, %r2, 0x9e3779b1, 1; shr.u32 %r3, %r2, 15; xor.b32 %r2, %r2, %r3;";
// Gives each thread a random %r2.
const std::string kRandom = "mov.u32 %r2, %g;" + repeated(kScramble, 8);
const std::string kDeclarations = R"(.global .b8 format[4] = {37, 100, 32, 0};
    .extern .func (.param .b32 n) vprintf(.param .b64 format, .param .b64 arguments);
    .extern .func (.param .b64 at) malloc(.param .b64 bytes);)";
const std::string kPrintBlock = R"(.local .u32 argument; st.local.u32 [argument], %r0;
    cvta.local.u64 %rd4, argument; cvta.global.u64 %rd5, format;
    setp.eq.u32 %p5, %t, 0; @%p5 call (%r9), vprintf, (%rd5, %rd4);)";
// These set %p0: from a block late in the grid on, and in five threads far apart.
constexpr uint32_t kLateBlock = kBlocks * 4 / 5;
const std::string kIfLate = "setp.ge.u32 %p0, %r0, " + std::to_string(kLateBlock) + ";";
const std::string kIfRare =
    "rem.u32 %r5, %g, " + std::to_string(kThreads / 5) + "; setp.eq.u32 %p0, %r5, 0;";
// Points %rd1 to a random word of %b, among the first so many.
std::string randomWord(uint32_t words) {
  return "rem.u32 %r4, %r2, " + std::to_string(words) + "; mad.wide.u32 %rd1, %r4, 4, %b;";
}

struct Effects {
  std::vector<uint32_t> a;
  std::vector<uint32_t> b;
  std::string printed;
  std::string fault;
  std::vector<uint64_t> instructions;  // of each launch, in the order of their ends

  bool operator==(const Effects&) const = default;
};

// Runs the kernel in so many streams at once, and then one that stores the clock.
Effects effectsOf(const std::string& body, unsigned threads, unsigned streams) {
  Effects effects;
  TestGpu gpu({.functional = true, .threads = threads, .print = [&](std::string_view text) {
                 effects.printed += text;
               }});
  const Address a = gpu.ramp(kThreads + 1);
  const Address b = gpu.zeros(kThreads);
  try {
    for (unsigned stream = 0; stream < streams; ++stream)
      gpu.device.start(gpu.launchOf({kRandom + body, {kBlocks}, {96}, {a, b}, kDeclarations}));
    while (!gpu.device.idle()) {
      for (const LaunchResult& result : gpu.device.advance())
        effects.instructions.push_back(result.counters[Counter::WarpInstructions]);
    }
    gpu.run({"mov.u32 %r2, %clock; st.global.u32 [%a], %r2;", {1}, {1}, {a + 4 * kThreads}});
  } catch (const KernelFault& fault) {
    effects.fault = fault.what();
  }
  effects.a = gpu.download(a, kThreads + 1);
  effects.b = gpu.download(b, kThreads);
  return effects;
}

Effects expectSameOnAnyThreads(const std::string& body, unsigned streams = 1) {
  Effects inOrder = effectsOf(body, 1, streams);
  for (const unsigned threads : {2, 3, 8})
    EXPECT_TRUE(effectsOf(body, threads, streams) == inOrder) << threads << " threads: " << body;
  return inOrder;
}

const std::string kInPlace =
    "ld.global.u32 %r4, [%out]; xor.b32 %r4, %r4, %r2; st.global.u32 [%out], %r4;";

TEST(IndependentBlocks, RunInOneBatch) {
  const DeviceOptions options{.functional = true, .threads = 3};
  TestGpu gpu(options);
  const Address out = gpu.zeros(kThreads);
  const Address total = gpu.zeros(1);
  DeviceHeap heap(gpu.device.memory());
  Grid grid(
      0,
      gpu.launchOf(
          {"st.global.u32 [%out], %g; red.global.add.u32 [%b], 1;", {kBlocks}, {96}, {out, total}}),
      {gpu.device.config(), gpu.device.memory(), heap});
  BatchRunner batches(gpu.device.memory(), options);
  std::string printed;
  EXPECT_EQ(batches.run(grid, {.endCluster = kBlocks, .uopLimit = 1000}, printed).clusters, 0);
  EXPECT_THAT(gpu.download(out, kThreads), testing::Each(0));
  for (uint64_t done = 0; done < kBlocks;) {
    const uint64_t clusters = batches.run(grid, {done, kBlocks, 7}, printed).clusters;
    ASSERT_GT(clusters, 0);
    done += clusters;
  }
  EXPECT_EQ(gpu.download(out, kThreads), tabulate(kThreads, [](uint32_t i) { return i; }));
  EXPECT_EQ(gpu.download(total, 1)[0], kThreads);
}

TEST(IndependentBlocks, UpdateInPlaceAndScatter) {
  expectSameOnAnyThreads(kInPlace);
  expectSameOnAnyThreads(
      "mov.u32 %r5, %nctaid.x; mad.lo.u32 %r4, %t, %r5, %r0; mad.wide.u32 %rd1, %r4, 4, %b; "
      "st.global.u32 [%rd1], %r2;");
}

TEST(IndependentBlocks, AddFloatsAndPrintInOrder) {
  const Effects effects = expectSameOnAnyThreads(
      randomWord(5) + "cvt.rn.f32.u32 %f1, %r2; red.global.add.f32 [%rd1], %f1;" + kPrintBlock);
  std::string numbers;
  for (uint32_t block = 0; block < kBlocks; ++block) numbers += std::to_string(block) + " ";
  EXPECT_EQ(effects.printed, numbers);
}

TEST(IndependentBlocks, WaitForTheirOwnCopies) {
  expectSameOnAnyThreads(withBarrier(1) + R"(
      @%p7 mbarrier.arrive.expect_tx.shared.b64 _, [bar], 384;
      @%p7 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%out], 384, [bar];
      mad.wide.u32 %out, %g, 4, %b;)" +
                         kAwaitAndCopyOut);
}

TEST(IndependentBlocks, StopAtTheFirstFault) {
  const Effects effects = expectSameOnAnyThreads(kInPlace + kPrintBlock + kIfLate + "@%p0 trap;");
  EXPECT_THAT(effects.fault, testing::HasSubstr("block (" + std::to_string(kLateBlock) + ",0,0)"));
}

TEST(IndependentBlocks, ReadTheClockAndAllocate) {
  expectSameOnAnyThreads(kIfRare + "@%p0 mov.u32 %r2, %clock;" + kInPlace);
  expectSameOnAnyThreads(kIfRare + "@%p0 call (%rd1), malloc, (16); @%p0 cvt.u32.u64 %r2, %rd1;" +
                         kInPlace);
}

TEST(IndependentBlocks, ShareTheDeviceWithLaunchesThatRaceThem) {
  expectSameOnAnyThreads(repeated(kScramble, 8 * 10) + kPrintBlock + R"(
      ld.global.u32 %r4, [%out]; mad.lo.u32 %r4, %r4, 3, %r2; mov.u64 %rd1, %gridid;
      cvt.u32.u64 %r5, %rd1; add.u32 %r4, %r4, %r5; st.global.u32 [%out], %r4;)",
                         2);
}

TEST(RacingBlocks, OverwriteAndReadEachOther) {
  const std::string exchange = "ld.global.u32 %r5, [%rd1]; st.global.u32 [%rd1], %g;";
  const std::string keep = "st.global.u32 [%out], %r5;";
  expectSameOnAnyThreads(randomWord(kThreads) + exchange + keep);
  // Most batches succeed if few threads take part.
  expectSameOnAnyThreads(randomWord(40) +
                         "shr.u32 %r6, %r2, 21; setp.ne.u32 %p0, %r6, 0; @%p0 exit;" + exchange +
                         keep);
  expectSameOnAnyThreads(
      "ld.global.u32 %r4, [%out]; add.u32 %r4, %r4, %r2; bar.sync 0; st.global.u32 [%out+4], %r4;");
}

TEST(RacingBlocks, WriteWhatTheyHaveLongOnlyRead) {
  expectSameOnAnyThreads(randomWord(kThreads) +
                         "ld.global.u32 %r5, [%rd1]; st.global.u32 [%out], %r5;" + kIfLate +
                         "@%p0 st.global.u32 [%rd1], %g;");
}

TEST(RacingBlocks, TakeTicketsAndReadPartialSums) {
  expectSameOnAnyThreads(randomWord(9) +
                         "atom.global.add.u32 %r5, [%rd1], 1; st.global.u32 [%out], %r5;");
  expectSameOnAnyThreads(
      "red.global.add.u32 [%b], 1;" + kIfRare +
      "@!%p0 exit; ld.volatile.global.u32 %r5, [%b]; st.global.u32 [%out], %r5;");
}

TEST(RacingBlocks, WaitForTheBlockBeforeOrAfter) {
  const std::string flags = "mad.wide.u32 %rd1, %r0, 4, %b;" + kPrintBlock;
  const std::string raise = "bar.sync 0; st.volatile.global.u32 [%rd1], 1;";
  expectSameOnAnyThreads(flags + R"(setp.eq.u32 %p1, %r0, 0; @%p1 bra go;
    poll: ld.volatile.global.u32 %r5, [%rd1+-4]; setp.eq.u32 %p0, %r5, 0; @%p0 bra poll; go:)" +
                         raise);
  expectSameOnAnyThreads(flags + kIfLate +
                         R"(rem.u32 %r5, %r0, 4; setp.eq.and.u32 %p1, %r5, 0, %p0; @!%p1 bra go;
    poll: ld.volatile.global.u32 %r5, [%rd1+4]; setp.eq.u32 %p0, %r5, 0; @%p0 bra poll; go:)" +
                         raise);
}

// Warp instructions for each of 8 blocks and each of 50 trips round the body.
uint64_t instructionsPerTrip(const std::string& body) {
  TestGpu gpu({.functional = true});
  const LaunchResult result = gpu.run({"mov.u32 %r8, 0; again: add.u32 %r8, %r8, 8;" + body +
                                           "setp.lt.u32 %p3, %r8, 400; @%p3 bra again;",
                                       {8},
                                       {32},
                                       {gpu.zeros(1)}});
  return result.counters[Counter::WarpInstructions] / (8 * 50);
}

TEST(Parking, ABlockThatWaitsForOthersPollsOnlyAFewTimes) {
  const std::string arrive = "setp.ne.u32 %p1, %t, 0; @%p1 bra meet; red.global.add.u32 [%a], 1;";
  const std::string poll =
      "poll: ld.acquire.gpu.global.u32 %r2, [%a]; setp.ge.u32 %p0, %r2, %r8; @%p0 bra meet;";
  EXPECT_LT(instructionsPerTrip(arrive + poll + "bra poll; meet: bar.sync 0;"), 30);
  EXPECT_LT(instructionsPerTrip(arrive + "mov.u32 %r4, 8;" + poll + R"(nanosleep.u32 %r4;
      shl.b32 %r4, %r4, 1; min.u32 %r4, %r4, 256; bra poll; meet: bar.sync 0;)"),
            60);
}

TEST(Parking, ABlockWhoseThreadsTakeTurnsAtALockIsNotParkedWithIt) {
  TestGpu gpu({.functional = true});
  const Address order = gpu.zeros(256);
  gpu.run({R"(take: atom.global.cas.b32 %r2, [%b], 0, 1; setp.ne.u32 %p0, %r2, 0; @%p0 bra take;
      ld.volatile.global.u32 %r3, [%b+4]; add.u32 %r4, %r3, 1; st.volatile.global.u32 [%b+4], %r4;
      mad.wide.u32 %rd1, %r3, 4, %a; st.global.u32 [%rd1], %r0; atom.global.exch.b32 %r2, [%b], 0;)",
           {4},
           {64},
           {order, gpu.zeros(2)}});
  EXPECT_EQ(gpu.download(order, 256), tabulate(256, [](uint32_t i) { return i / 64; }));
}

}  // namespace
}  // namespace heddle::sim
