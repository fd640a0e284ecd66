// What ptxas does to code that a plain translation would make far too slow or too quick.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "sim/model/relocatable.h"
#include "tests/sim/decode/decoded.h"
#include "tests/sim/test_gpu.h"

namespace heddle::sim {
namespace {

using testing::HasSubstr;

Decoded decodeWithCubin(const std::string& body, const std::string& directives,
                        CompiledKernel compiled) {
  return decodeModule(moduleOf(body, directives), {},
                      {.compiledKernel = [=](const std::string&) { return compiled; }});
}

// Volatile accesses keep their order, so all the values are live at once.
std::string holding(int values) {
  std::string body;
  for (int i = 0; i < values; ++i) body += fmt::format("ld.volatile.global.u32 %r{}, [%a];", i);
  for (int i = values; i-- > 0;) body += fmt::format("st.volatile.global.u32 [%a], %r{};", i);
  return body;
}

TEST(Pressure, FinishesOneComputationBeforeTheNextRatherThanSpill) {
  std::string starts;
  std::string ends;
  for (int i = 1; i <= 60; ++i) {
    starts += fmt::format("ld.global.nc.u32 %r{}, [%a+{}];", i, 256 * i);
    ends += fmt::format("mad.lo.u32 %r0, %r0, %r0, %r{};", i);
  }
  const Decoded decoded = decode("mov.u32 %r0, %t;" + starts + ends + kStore, {}, ".maxnreg 32");
  EXPECT_EQ(decoded.count("LDG"), 60);
  EXPECT_EQ(decoded.program->spillBytes, 0);
}

TEST(Pressure, SpillsNoMoreThanTheCubinsFrameHolds) {
  EXPECT_GT(decode(holding(50), {}, ".maxnreg 32").program->spillBytes, 16);
  for (const uint32_t frameBytes : {0U, 16U}) {
    const CompiledKernel compiled{.registers = 32, .frameBytes = frameBytes};
    EXPECT_EQ(decodeWithCubin(holding(50), ".maxnreg 32", compiled).program->spillBytes,
              frameBytes);
  }
}

TEST(Pressure, ReloadsASpilledValueWellBeforeItsUse) {
  const std::string ops = decode(holding(79), {}, ".maxnreg 64").ops;
  // The last store is that of a spilled value.
  const Decoded tail{.ops = ops.substr(ops.rfind("LDL "))};
  EXPECT_GE(tail.count("STG"), 8);
}

TEST(Pressure, UsesTheRegistersThatSetmaxnregTakes) {
  const Decoded decoded =
      decode("setmaxnreg.inc.sync.aligned.u32 96;" + holding(70), {}, ".maxnreg 48");
  EXPECT_EQ(decoded.program->spillBytes, 0);
  EXPECT_EQ(decoded.program->estimatedRegisters, 48);
  EXPECT_GT(decode(holding(70), {}, ".maxnreg 48").program->spillBytes, 0);
}

TEST(Constants, AConstVariableIsAnOperandAndHoldsNoRegister) {
  std::string body = ".const .align 4 .b8 weights[256]; mov.b32 %f0, %t;";
  for (int i = 0; i < 64; ++i)
    body += fmt::format("ld.const.f32 %f1, [weights+{}]; fma.rn.f32 %f0, %f0, %f1, %f0;", 4 * i);
  const Decoded decoded =
      decode(body + "st.global.f32 [%a], %f0;", {"decoder.constant_operands=true"});
  EXPECT_EQ(decoded.ops, "S2R " + repeated("FFMA ", 64) + "STG EXIT ");
  EXPECT_LT(decoded.constantLoads, 4);
}

TEST(Constants, AnInstructionHasRoomForOneImmediate) {
  const auto moves = [](const char* operands) {
    return decode(fmt::format("mov.b32 %f0, %t; fma.rn.f32 %f0, {}; st.global.f32 [%a], %f0;",
                              operands))
        .count("MOV");
  };
  EXPECT_EQ(moves("%f0, 2.5, %f0"), 0);
  EXPECT_EQ(moves("%f0, 2.5, 3.5"), 1);
}

TEST(Widen, JoinsGlobalStoresOnlyIfAVectorAccessShowsTheirAlignment) {
  std::string stores;
  for (int i = 0; i < 4; ++i) stores += fmt::format("st.global.u32 [%a+{}], %t;", 16 + 4 * i);
  const std::string vector = "st.global.v4.u32 [%a], {%t, %t, %t, %t};";
  EXPECT_EQ(decode(stores).count("STG"), 4);
  EXPECT_EQ(decode(vector + stores).count("STG"), 2);
  // A later one may never run.
  EXPECT_EQ(decode(stores + vector).count("STG"), 5);
}

TEST(Widen, TrustsOnlyTheDeclaredAlignmentInRelocatableCode) {
  std::string body = ".shared .align 4 .b8 s[64]; mov.u32 %r0, %t;";
  for (int i = 0; i < 4; ++i)
    body += fmt::format("ld.shared.u32 %r2, [s+{}]; xor.b32 %r0, %r0, %r2;", 4 * i);
  EXPECT_EQ(decode(body + kStore).count("LDS"), 1);
  const std::shared_ptr<isa::Module> module = moduleOf(body + kStore);
  markRelocatable(module->functions.front());
  EXPECT_EQ(decodeModule(module).count("LDS"), 4);
}

TEST(Unroll, LeavesNoBranchInALoopWithFewConstantTrips) {
  const Decoded decoded = decode(
      "mov.u32 %r0, %t; mov.u32 %r1, 0; Again: mad.lo.u32 %r0, %r0, %r0, %t; add.u32 %r1, %r1, 1;"
      "setp.lt.u32 %p0, %r1, 7; @%p0 bra Again;" +
      kStore);
  EXPECT_EQ(decoded.ops, "S2R " + repeated("IMAD ", 7) + "STG EXIT ");
}

TEST(IfConvert, LeavesTheBranchAroundAnAtomicOrAnInnerCondition) {
  const auto branches = [](const std::string& arm) {
    return decode("setp.lt.u32 %p0, %t, 5; setp.eq.u32 %p1, %t, %n; @%p0 bra Skip;" + arm +
                  "Skip: bar.sync 0;")
        .count("@BRA");
  };
  EXPECT_EQ(branches("st.global.u32 [%a], %t;"), 0);
  EXPECT_EQ(branches("red.global.add.f32 [%a], 1.0;"), 1);
  EXPECT_EQ(branches("st.global.u32 [%a], %t; @%p1 st.global.u32 [%a+4], %t;"), 1);
}

TEST(Shorten, TakesTheReciprocalOfADivisorOnce) {
  const auto reciprocals = [](const std::string& second) {
    return decode("div.u32 %r1, %t, %n; add.u32 %r2, %t, 9;" + second + "xor.b32 %r0, %r0, %r1;" +
                  kStore)
        .count("MUFU");
  };
  EXPECT_EQ(reciprocals("rem.u32 %r0, %r2, %n;"), 1);
  EXPECT_EQ(reciprocals("div.u32 %r0, %r2, 7;"), 1);
  EXPECT_EQ(reciprocals("div.u32 %r0, %n, %r2;"), 2);
}

TEST(Shorten, KnowsTheReciprocalOfAConstant) {
  for (const char* division : {"div.rn.f32", "div.approx.f32"}) {
    const auto decodeWith = [&](const char* divisor) {
      return decode(fmt::format("{} %r0, %t, {};", division, divisor) + kStore);
    };
    EXPECT_EQ(decodeWith("%n").count("MUFU"), 1) << division;
    EXPECT_EQ(decodeWith("0f437f0000").count("MUFU"), 0) << division;
    EXPECT_EQ(decodeWith("0f437f0000").count("FCHK"), decodeWith("%n").count("FCHK")) << division;
  }
}

TEST(Shorten, RoundsWithinAConversionToAnInteger) {
  const std::string floor = "cvt.rmi.f32.f32 %f0, %t; cvt.rzi.s32.f32 %r0, %f0;" + kStore;
  EXPECT_THAT(decode(floor).ops, HasSubstr("S2R F2I STG"));
  EXPECT_EQ(decode(floor + "st.global.f32 [%a+64], %f0;").count("F2F"), 1);
}

TEST(Shorten, FoldsTheReciprocalOfAPowerOfTwo) {
  const Decoded decoded = decode(
      "mov.b32 %f0, %t; ex2.approx.ftz.f32 %f1, %f0; rcp.approx.ftz.f32 %f2, %f1;"
      "st.global.f32 [%a], %f2;");
  EXPECT_THAT(decoded.ops, HasSubstr("S2R MUFU STG"));
}

}  // namespace
}  // namespace heddle::sim
