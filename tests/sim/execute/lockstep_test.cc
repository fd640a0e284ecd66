// A block's warps run in lockstep without timing, and their loads and stores take short cuts that
// depend on the pattern of the addresses. The host works out what each must give.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "tests/sim/test_gpu.h"

namespace heddle::sim {
namespace {

constexpr uint32_t kThreads = 5 * kWarpSize - 3;
constexpr uint32_t kItems = 400;
constexpr uint32_t kOff = ~0U;  // The thread makes no access.

struct Shape {
  const char* type;
  const char* values;
  uint32_t bytes;
};
constexpr Shape kShapes[] = {{"u8", "%r10", 1},
                             {"u16", "%r10", 2},
                             {"u32", "%r10", 4},
                             {"v2.u32", "{%r10, %r11}", 8},
                             {"v4.u32", "{%r10, %r11, %r12, %r13}", 16}};

// Returns the item of each thread. The patterns that end at the last item test the bounds.
std::vector<std::vector<uint32_t>> patterns() {
  std::mt19937 random(1);
  std::vector<std::vector<uint32_t>> all{
      tabulate(kThreads, [](uint32_t t) { return t; }),
      tabulate(kThreads, [](uint32_t t) { return kItems - kThreads + t; }),
      tabulate(kThreads, [](uint32_t t) { return kItems - 1 - t; }),
      tabulate(kThreads, [](uint32_t /*t*/) { return kItems - 1; }),
      tabulate(kThreads, [](uint32_t t) { return t / 16 * 37 + t % 16; }),
      tabulate(kThreads, [](uint32_t t) { return t / 8 * 19 + t % 3; }),
      tabulate(kThreads, [](uint32_t t) { return t < 64 ? t : 2 * t; }),
      tabulate(kThreads, [&](uint32_t /*t*/) { return random() % kItems; }),
  };
  for (size_t whole = 0, count = all.size(); whole < count; ++whole) {
    for (const uint32_t eighths : {1, 7}) {
      std::vector<uint32_t> items = all[whole];
      for (uint32_t& item : items) item = random() % 8 < eighths ? kOff : item;
      all.push_back(items);
    }
  }
  return all;
}

class Lockstep : public testing::TestWithParam<std::tuple<bool, VectorLevel>> {
 protected:
  TestGpu gpu{{.functional = std::get<0>(GetParam()),
               .vectorLevel = std::min(std::get<1>(GetParam()), hostVectorLevel())}};

  // Points %rd1 to the thread's item in %b, and sets %p0 if it has one. %c lists the items.
  static std::string findItem(uint32_t bytes) {
    return fmt::format(
        "mad.wide.u32 %rd0, %t, 4, %c; ld.global.u32 %r2, [%rd0]; setp.ne.u32 %p0, %r2, -1;"
        "mad.wide.u32 %rd1, %r2, {}, %b;",
        bytes);
  }
};
INSTANTIATE_TEST_SUITE_P(, Lockstep,
                         testing::Combine(testing::Bool(),
                                          testing::Values(VectorLevel::Portable, VectorLevel::Avx2,
                                                          VectorLevel::Avx512)));

TEST_P(Lockstep, LoadsGiveEachLaneItsOwnBytes) {
  std::mt19937 random(2);
  for (const Shape& shape : kShapes) {
    std::vector<uint8_t> table(kItems * shape.bytes);
    for (uint8_t& byte : table) byte = random();
    const Address from = gpu.upload(table);
    const std::string body =
        findItem(shape.bytes) +
        "mov.u32 %r10, 0; mov.u32 %r11, 0; mov.u32 %r12, 0; mov.u32 %r13, 0;" +
        fmt::format("@%p0 ld.{} {}, [%rd1];", shape.type, shape.values) +
        "mad.wide.u32 %rd2, %t, 16, %a; st.global.v4.u32 [%rd2], {%r10, %r11, %r12, %r13};";
    for (const std::vector<uint32_t>& items : patterns()) {
      std::vector<uint8_t> expected(kThreads * 16);
      for (uint32_t t = 0; t < kThreads; ++t) {
        if (items[t] != kOff)
          std::copy_n(&table[items[t] * shape.bytes], shape.bytes, &expected[16 * t]);
      }
      const Address out = gpu.zeros(kThreads * 4);
      gpu.run({body, {1}, {kThreads}, {out, from, gpu.upload(items)}});
      ASSERT_EQ(gpu.download<uint8_t>(out, expected.size()), expected) << shape.type;
    }
  }
}

TEST_P(Lockstep, StoresChangeOnlyTheirOwnBytes) {
  for (const Shape& shape : kShapes) {
    // Threads with the same item store the same value.
    const std::string body =
        findItem(shape.bytes) +
        "not.b32 %r10, %r2; add.u32 %r11, %r2, 1; add.u32 %r12, %r2, 2; add.u32 %r13, %r2, 3;" +
        fmt::format("@%p0 st.global.{} [%rd1], {};", shape.type, shape.values);
    for (const std::vector<uint32_t>& items : patterns()) {
      std::vector<uint8_t> expected(kItems * shape.bytes, 7);
      const Address to = gpu.upload(expected);
      for (const uint32_t item : items) {
        const uint32_t words[] = {~item, item + 1, item + 2, item + 3};
        if (item != kOff) std::memcpy(&expected[item * shape.bytes], words, shape.bytes);
      }
      gpu.run({body, {1}, {kThreads}, {0, to, gpu.upload(items)}});
      ASSERT_EQ(gpu.download<uint8_t>(to, expected.size()), expected) << shape.type;
    }
  }
}

TEST_P(Lockstep, OneLaneOfALaterWarpFaultsJustPastTheEnd) {
  for (const char* access :
       {"ld.global.u32 %r3, [%rd1]; st.global.u32 [%out], %r3;", "st.global.u32 [%rd1], %t;"}) {
    const auto items = tabulate(128, [](uint32_t t) { return kItems - 127 + t; });
    const TestKernel kernel{
        findItem(4) + access, {1}, {128}, {gpu.zeros(128), gpu.zeros(kItems), gpu.upload(items)}};
    EXPECT_THAT(gpu.faultOf(kernel, FaultKind::IllegalAddress), testing::HasSubstr("(127,"));
  }
}

TEST_P(Lockstep, WarpsMayReadFromDifferentAllocations) {
  const Address first = gpu.ramp(128);
  const Address second = gpu.upload(std::vector<uint32_t>(128, 1000));
  const auto results = gpu.results({R"(and.b32 %r2, %t, 32; setp.eq.u32 %p0, %r2, 0;
      selp.u64 %rd0, %b, %c, %p0; mad.wide.u32 %rd1, %t, 4, %rd0;
      ld.global.u32 %r3, [%rd1]; st.global.u32 [%out], %r3;)",
                                    {1},
                                    {128},
                                    {first, second}});
  EXPECT_EQ(results, tabulate(128, [](uint32_t t) { return (t & 32) == 0 ? t : 1000; }));
}

TEST_P(Lockstep, WarpsThatLoopUnequallyMeetAtEachBarrier) {
  for (const uint32_t threads : {64U, 256U, 1024U}) {
    const auto results = gpu.results({R"(.shared .u32 ring[1024];
        mov.u32 %r2, ring; mad.lo.u32 %r3, %t, 4, %r2;
        add.u32 %r4, %t, 45; rem.u32 %r4, %r4, %r1; mad.lo.u32 %r4, %r4, 4, %r2;
        mov.u32 %r5, %t; mov.u32 %r6, 0;
      round:
        shr.u32 %r7, %r5, 4; and.b32 %r7, %r7, 7;
      spin:
        setp.eq.u32 %p0, %r7, 0; @%p0 bra done; add.u32 %r5, %r5, %r7; sub.u32 %r7, %r7, 1; bra spin;
      done:
        st.shared.u32 [%r3], %r5; bar.sync 0; ld.shared.u32 %r5, [%r4]; bar.sync 0;
        add.u32 %r6, %r6, 1; setp.lt.u32 %p1, %r6, 5; @%p1 bra round;
        st.global.u32 [%out], %r5;)",
                                      {1},
                                      {threads}});
    auto expected = tabulate(threads, [](uint32_t t) { return t; });
    for (int round = 0; round < 5; ++round) {
      for (uint32_t& value : expected) value += (value >> 4 & 7) * ((value >> 4 & 7) + 1) / 2;
      std::ranges::rotate(expected, expected.begin() + 45);
    }
    EXPECT_EQ(results, expected) << threads;
  }
}

}  // namespace
}  // namespace heddle::sim
