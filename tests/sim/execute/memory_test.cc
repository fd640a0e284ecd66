#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tests/sim/execute/both_modes.h"

namespace heddle::sim {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;

TEST_IN_BOTH_MODES(Memory);

// Every shape, with lanes in order, reversed, and all at one address, through every space.
TEST_P(Memory, EveryShapeAndPatternCopiesExactly) {
  struct Shape {
    std::string suffix;
    std::string registers;
    unsigned bytes;
  };
  const std::vector<Shape> shapes{{".u8", "%r8", 1},
                                  {".s16", "%r8", 2},
                                  {".u32", "%r8", 4},
                                  {".u64", "%rd8", 8},
                                  {".v2.u8", "{%r8,%r9}", 2},
                                  {".v4.s8", "{%r8,%r9,%r10,%r11}", 4},
                                  {".v4.u16", "{%r8,%r9,%r10,%r11}", 8},
                                  {".v2.f32", "{%f0,%f1}", 8},
                                  {".v4.u32", "{%r8,%r9,%r10,%r11}", 16},
                                  {".v2.u64", "{%rd8,%rd9}", 16}};
  std::vector<uint8_t> source(1024);
  for (size_t i = 0; i < source.size(); ++i) source[i] = i * 37 + i / 256;
  const Address from = gpu.upload(source);
  for (const auto& [suffix, registers, bytes] : shapes) {
    for (const auto& [base, step] : {std::pair(1, 1), std::pair(40, -1), std::pair(7, 0)}) {
      const Address to = gpu.zeros(256);
      const std::string body = fmt::format(R"(
          .shared .align 16 .b8 s[1024]; .local .align 16 .b8 l[1024];
          mad.lo.s32 %r2, %t, {3}, {4}; mul.wide.u32 %rd0, %r2, {2}; add.u64 %rd1, %b, %rd0;
          cvta.shared.u64 %rd2, s; add.u64 %rd2, %rd2, %rd0;
          cvta.local.u64 %rd3, l; add.u64 %rd3, %rd3, %rd0; mad.wide.u32 %rd4, %t, {2}, %a;
          ld{0} {1}, [%rd1]; st{0} [%rd2], {1}; bar.sync 0;
          ld{0} {1}, [%rd2]; st{0} [%rd3], {1}; bar.sync 0;
          ld{0} {1}, [%rd3]; st{0} [%rd4], {1};)",
                                           suffix, registers, bytes, step, base);
      gpu.run({body, {1}, {32}, {to, from}});
      std::vector<uint8_t> expected(1024);
      for (int i = 0; i < 32 * static_cast<int>(bytes); ++i)
        expected[i] = source[(base + i / static_cast<int>(bytes) * step) * bytes + i % bytes];
      EXPECT_EQ(gpu.download<uint8_t>(to, 1024), expected) << suffix << " in steps of " << step;
    }
  }
}

TEST_P(Memory, NarrowLoadsExtendByTheirSign) {
  const Address bytes = gpu.upload<uint8_t>({0x80, 0xfe, 0x7f, 0x90});
  const Address out = gpu.zeros(8);
  gpu.run(
      {R"(ld.global.s8 %rd0, [%b]; ld.global.u8 %rd1, [%b+1]; ld.global.s16 %rd2, [%b+2]; ld.global.s32 %rd3, [%b];
              st.global.v2.u64 [%a], {%rd0, %rd1}; st.global.v2.u64 [%a+16], {%rd2, %rd3};)",
       {1},
       {1},
       {out, bytes}});
  EXPECT_EQ(gpu.download<int64_t>(out, 4),
            (std::vector<int64_t>{-128, 0xfe, int16_t(0x907f), int32_t(0x907ffe80)}));
}

TEST_P(Memory, OneGenericLoadCanReachSeveralSpacesAndAllocations) {
  EXPECT_EQ(gpu.results({R"(
      .shared .u32 s; .local .u32 l; st.shared.u32 [s], 30; st.local.u32 [l], %t; bar.sync 0;
      and.b32 %r2, %t, 3; mov.u64 %rd0, %b;
      setp.eq.u32 %p0, %r2, 1; @%p0 mov.u64 %rd0, %c;
      setp.eq.u32 %p0, %r2, 2; @%p0 cvta.shared.u64 %rd0, s;
      setp.eq.u32 %p0, %r2, 3; @%p0 cvta.local.u64 %rd0, l;
      ld.u32 %r3, [%rd0]; st.global.u32 [%out], %r3;)",
                         {1},
                         {32},
                         {gpu.upload<uint32_t>({10}), gpu.upload<uint32_t>({20})}}),
            tabulate(32, [](uint32_t t) { return t % 4 == 3 ? t : 10 + t % 4 * 10; }));
}

TEST_P(Memory, AThreadSeesItsOwnStoresAndReductionsAtOnce) {
  EXPECT_EQ(gpu.results({R"(
      st.global.u32 [%out], 0x1000; st.global.u8 [%out], %t; ld.volatile.global.u32 %r2, [%out];
      red.global.add.u32 [%out], 0x100; ld.volatile.global.u32 %r3, [%out];
      mad.lo.u32 %r2, %r2, 0x10000, %r3; st.global.u32 [%out], %r2;)",
                         {2},
                         {64}}),
            tabulate(128, [](uint32_t g) { return 0x10001100 + g % 64 * 0x10001; }));
}

TEST_P(Memory, AtomicsGiveEveryThreadADifferentTicket) {
  const Address counter = gpu.zeros(1);
  std::vector<uint32_t> tickets = gpu.results(
      {"atom.global.add.u32 %r2, [%b], 1; st.global.u32 [%out], %r2;", {20}, {100}, {counter}});
  std::ranges::sort(tickets);
  EXPECT_EQ(tickets, tabulate(2000, [](uint32_t i) { return i; }));
  EXPECT_EQ(gpu.download(counter, 1)[0], 2000);
}

TEST_P(Memory, AnAtomicMayReachTheRestOfAnAllocationsLastWord) {
  const Address bytes = gpu.upload<uint8_t>({1, 2, 3});
  gpu.run({R"(ld.relaxed.gpu.global.u32 %r2, [%a]; add.u32 %r3, %r2, 0x10000;
              atom.global.cas.b32 %r4, [%a], %r2, %r3;)",
           {1},
           {1},
           {bytes}});
  EXPECT_THAT(gpu.download<uint8_t>(bytes, 3), testing::ElementsAre(1, 2, 4));
  EXPECT_THAT(gpu.faultOf({"st.global.u32 [%a], 0;", {1}, {1}, {bytes}}, FaultKind::IllegalAddress),
              HasSubstr("out of bounds"));
}

TEST_P(Memory, LanesPickAnyWordsOfAShortRange) {
  for (const uint32_t pairs : {1, 3, 4, 5, 8, 9, 15, 16, 17}) {
    const std::string body =
        "mad.lo.u32 %r2, %t, 7, 3; rem.u32 %r2, %r2, " + std::to_string(pairs) +
        "; mad.wide.u32 %rd0, %r2, 8, %b; setp.ne.u32 %p0, %t, 5; mov.u32 %r3, 0; mov.u32 %r4, 0;"
        "@%p0 ld.global.v2.u32 {%r3, %r4}, [%rd0]; ld.global.u32 %r5, [%rd0+4];"
        "mad.lo.u32 %r3, %r3, 100, %r4; mad.lo.u32 %r3, %r3, 100, %r5; st.global.u32 [%out], %r3;";
    EXPECT_EQ(gpu.results({body, {1}, {32}, {gpu.ramp(2 * pairs)}}),
              tabulate(32,
                       [&](uint32_t t) {
                         const uint32_t first = (7 * t + 3) % pairs * 2;
                         return (t == 5 ? 0 : 10000 * first + 100 * (first + 1)) + first + 1;
                       }))
        << pairs;
  }
}

TEST_P(Memory, EveryWarpReadsATotalBeforeTheNextReductionReplacesIt) {
  EXPECT_THAT(gpu.results({R"(
      .shared .align 4 .b8 s[4]; setp.eq.u32 %p0, %t, 0; @%p0 st.shared.u32 [s], 7; bar.sync 0;
      ld.shared.u32 %r2, [s]; st.global.u32 [%out], %r2;
      ld.volatile.global.u32 %r3, [%out]; add.u32 %r3, %r3, 1; st.shared.u32 [s], %r3; bar.sync 0;)",
                           {1},
                           {256}}),
              Each(7));
}

// A swap that loses to another SM must never be seen, even by the SM that tried it.
TEST_P(Memory, NoThreadSeesASwapThatFailed) {
  const Address slot = gpu.zeros(1);
  const std::vector<uint32_t> seen = gpu.results({R"(
      add.u32 %r2, %g, 1; atom.global.cas.b32 %r3, [%b], 0, %r2; bar.sync 0;
      ld.volatile.global.u32 %r4, [%b]; st.global.u32 [%out], %r4;)",
                                                  {4},
                                                  {64},
                                                  {slot}});
  EXPECT_THAT(seen, Each(gpu.download(slot, 1)[0]));
}

TEST_P(Memory, FaultsNameTheAccessAndTheThread) {
  const Address buffer = gpu.zeros(40);
  EXPECT_THAT(
      gpu.faultOf({"\nst.global.u32 [%out], 1;", {2}, {32}, {buffer}}, FaultKind::IllegalAddress),
      AllOf(HasSubstr("test.ptx:5: writes 4 bytes at global address"),
            HasSubstr("offset 160 of the allocation of 160 bytes"),
            HasSubstr("block (1,0,0), thread (8,0,0)")));
  EXPECT_THAT(gpu.faultOf({"st.global.u32 [%out], 1;"}, FaultKind::IllegalAddress),
              HasSubstr("a null pointer"));
  EXPECT_THAT(
      gpu.faultOf({"st.global.u64 [%out], 1;", {1}, {2}, {buffer}}, FaultKind::MisalignedAddress),
      AllOf(HasSubstr("not a multiple of 8"), HasSubstr("thread (1,0,0)")));
  EXPECT_THAT(gpu.faultOf({".shared .align 4 .b8 s[64]; mov.u32 %r2, s; mad.lo.u32 %r2, %t, 4, "
                           "%r2; st.shared.u32 [%r2], 1;"},
                          FaultKind::IllegalAddress),
              AllOf(HasSubstr("64 bytes of shared memory"), HasSubstr("thread (16,0,0)")));
  EXPECT_THAT(gpu.faultOf({".local .align 4 .b8 l[8]; mov.u64 %rd0, l; mad.wide.u32 %rd0, %t, "
                           "4096, %rd0; st.local.u32 [%rd0], 1;"},
                          FaultKind::IllegalAddress),
              HasSubstr("local memory"));
  gpu.device.memory().release(buffer);
  EXPECT_THAT(
      gpu.faultOf({"st.global.u32 [%out], 1;", {1}, {1}, {buffer}}, FaultKind::IllegalAddress),
      HasSubstr("160 bytes that has been freed"));
}

TEST_P(Memory, TheHeapReusesWhatWasFreedAndRefusesTheRest) {
  ASSERT_TRUE(gpu.device.setHeapSize(32 * 256));
  const TestKernel kernel{.body = R"(
      { .param .b64 size; .param .b64 got; st.param.b64 [size], %b; call (got), malloc, (size); ld.param.b64 %rd0, [got]; }
      cvt.u32.u64 %r2, %rd0; st.global.u32 [%out], %r2;
      { .param .b64 piece; st.param.b64 [piece], %rd0; call free, (piece); })",
                          .before =
                              ".extern .func (.param .b64 r) malloc(.param .b64 n); .extern .func "
                              "free(.param .b64 p);"};
  const auto distinct = [&](uint64_t bytes) {
    TestKernel sized = kernel;
    sized.arguments = {bytes};
    const std::vector<uint32_t> pieces = gpu.results(sized);
    std::set<uint32_t> nonzero(pieces.begin(), pieces.end());
    nonzero.erase(0);
    return nonzero.size();
  };
  EXPECT_EQ(distinct(256), 32);
  EXPECT_EQ(distinct(1024), 8);
  EXPECT_EQ(distinct(32 * 256), 1);
  EXPECT_FALSE(gpu.device.setHeapSize(1 << 20));
}

TEST_P(Memory, PrintfFormatsAsTheHostDoes) {
  std::string printed;
  DeviceOptions printing = options();
  printing.print = [&](std::string_view text) { printed += text; };
  TestGpu printer(printing);
  const std::string format = "%-4d|%05.1f|%*x|%.2s|%lld|%c|%%|%hhd|%n\n";
  const Address text =
      printer.upload(std::vector<char>(format.c_str(), format.c_str() + format.size() + 1));
  struct Arguments {
    int number = -7;
    double real = 2.25;
    int width = 4;
    int hex = 0xab;
    Address string;
    int64_t wide = 123456789012;
    int letter = 'q';
    int narrow = 257;
  };
  const Address arguments =
      printer.upload<Arguments>({{.string = printer.upload<char>({'o', 'k', '!', 0})}});
  printer.run(
      {.body =
           R"({ .param .b64 f; .param .b64 v; .param .b32 n; st.param.b64 [f], %a; st.param.b64 [v], %b; call (n), vprintf, (f, v); })",
       .block = {2},
       .arguments = {text, arguments},
       .before = ".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 v);"});
  EXPECT_EQ(printed, repeated("-7  |002.2|  ab|ok|123456789012|q|%|1|%n\n", 2));
}

TEST_P(Memory, ReadOnlyMemoryTakesNoStoreOfAnyKind) {
  const Address locked = gpu.ramp(64);
  gpu.device.memory().setWritable(locked, false);
  EXPECT_THAT(
      gpu.results({"ld.global.u32 %r2, [%b+8]; st.global.u32 [%out], %r2;", {1}, {32}, {locked}}),
      Each(2));
  const char* const bulk =
      ".shared .align 16 .b8 s[16]; cp.async.bulk.global.shared::cta.bulk_group [%a], [s], 16;";
  for (const char* write : {"st.global.u32 [%out], 7;", "st.u8 [%a+1], 7;",
                            "atom.global.max.u32 %r2, [%a], 0;", "red.add.u32 [%a], 1;", bulk}) {
    EXPECT_THAT(gpu.faultOf({write, {1}, {32}, {locked}}, FaultKind::IllegalAddress),
                HasSubstr("which is read-only"))
        << write;
  }
  EXPECT_EQ(gpu.download(locked, 64), tabulate(64, [](uint32_t i) { return i; }));
  EXPECT_THAT(gpu.faultOf({.body = "cvta.const.u64 %rd0, table; st.u32 [%rd0], 1;",
                           .before = ".const .u32 table[4];"},
                          FaultKind::IllegalAddress),
              HasSubstr("which is read-only"));
}

}  // namespace
}  // namespace heddle::sim
