// The machine instructions that each pass leaves, as ptxas would.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "sim/config/load.h"
#include "sim/decode/listing.h"
#include "sim/decode/loaded_module.h"
#include "tests/sim/decode/decoded.h"
#include "tests/sim/test_gpu.h"

namespace heddle::sim {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

TEST(Fold, DropsMovesParametersConstantsAndOffsets) {
  const std::string body =
      "mov.u32 %r1, 3; shl.b32 %r2, %r1, 2; cvt.u64.u32 %rd0, %r2; add.u64 %rd1, %a, %rd0;"
      "mov.u32 %r3, %tid.x; sub.u32 %r4, %r3, %t; add.u32 %r0, %r4, %t; st.global.u32 [%rd1], %r0;";
  EXPECT_EQ(decode(body).ops, "S2R STG EXIT ");
  EXPECT_EQ(decode(body, {"decoder.fold=false"}).count("S2R"), 2);
}

TEST(DeadCode, NarrowsAddressesAndDropsUnusedResults) {
  EXPECT_EQ(decode("cvt.u64.u32 %rd0, %t; add.u64 %rd1, %rd0, %a; cvt.u32.u64 %r0, %rd1; "
                   "ld.global.u32 %r1, [%a];"
                   "atom.global.inc.u32 %r2, [%a], %r0;")
                .ops,
            "S2R IADD3 RED EXIT ");
}

TEST(Fuse, FindsTheMachinesCombinedInstructions) {
  const std::pair<std::string, std::string> cases[] = {
      {"mul.lo.u32 %r1, %t, %t; add.u32 %r0, %r1, %n;" + kStore, "IMAD"},
      {"shl.b32 %r1, %t, 3; add.u32 %r0, %r1, %n;" + kStore, "LEA"},
      {"add.u32 %r1, %t, %n; sub.u32 %r0, %r1, 5;" + kStore, "IADD3_3"},
      {"not.b32 %r1, %t; and.b32 %r0, %r1, %n;" + kStore, "LOP3"},
      {"mov.b32 %f0, %t; abs.f32 %f1, %f0; mul.f32 %f2, %f1, %f0; mov.b32 %r0, %f2;" + kStore,
       "FMUL"},
      {"mul.wide.s32 %rd0, %t, 4; add.s64 %rd0, %a, %rd0; st.global.u32 [%rd0], %t;", "IMAD_WIDE"},
      {"cvt.s64.s32 %rd0, %t; shl.b64 %rd0, %rd0, 2; add.s64 %rd0, %a, %rd0; st.global.u32 [%rd0], "
       "%t;",
       "LEA_64 LEA_64"},
      {"setp.lt.u32 %p0, %t, 9; setp.gt.u32 %p1, %t, 3; and.pred %p0, %p0, %p1; selp.u32 %r0, %t, "
       "0, %p0;" +
           kStore,
       "ISETP ISETP SEL"},
  };
  for (const auto& [body, ops] : cases) {
    EXPECT_EQ(decode(body).ops, "S2R " + ops + " STG EXIT ") << body;
    EXPECT_GT(decode(body, {"decoder.fuse=false"}).ops.size(), decode(body).ops.size()) << body;
  }
}

TEST(Fuse, WidensSharedAccessesOnlyWhereAligned) {
  const auto loads = [](int stride) {
    std::string body = fmt::format(
        ".shared .align 16 .b8 s[1024]; mov.u32 %r1, s; mad.lo.u32 %r1, %t, {}, %r1;", stride);
    for (int i = 0; i < 4; ++i)
      body += fmt::format("ld.shared.u32 %r2, [%r1+{}]; xor.b32 %r0, %r0, %r2;", 4 * i);
    return decode(body + kStore).count("LDS");
  };
  EXPECT_EQ(loads(16), 1);
  EXPECT_EQ(loads(24), 2);
  EXPECT_EQ(loads(20), 4);
}

TEST(Expand, SplitsWideOperations) {
  const std::string sum = "cvt.u64.u32 %rd0, %t; add.u64 %rd0, %rd0, %a; st.global.u64 [%a], %rd0;";
  EXPECT_EQ(decode(sum).count("IADD3"), 2);
  EXPECT_EQ(decode(sum, {"decoder.expand=false"}).count("IADD3"), 1);
}

TEST(IfConvert, PredicatesShortArmsAndMarksWhereOthersMeet) {
  const auto arm = [](unsigned stores) {
    return "setp.lt.u32 %p0, %t, 5; @%p0 bra Skip;" + repeated("st.global.u32 [%a], %t;", stores) +
           "Skip: bar.sync 0;";
  };
  EXPECT_EQ(decode(arm(2)).ops, "S2R ISETP @STG @STG BAR EXIT ");
  EXPECT_EQ(decode(arm(2), {"decoder.if_convert=false"}).ops,
            "S2R BSSY ISETP @BRA STG STG BSYNC BAR EXIT ");
  EXPECT_EQ(decode(arm(40)).count("@BRA"), 1);
  EXPECT_THAT(decode("setp.lt.u32 %p0, %n, 5; @%p0 bra Skip; bar.sync 0; Skip:" + kStore).ops,
              Not(HasSubstr("BSSY")));
}

TEST(Unroll, RepeatsCountedLoopsUnlessToldNotTo) {
  const auto loop = [](const char* pragma) {
    return fmt::format(
        "mov.u32 %r1, 0; Top: {} ld.global.u32 %r2, [%a]; add.u32 %r0, %r0, %r2; add.u64 %a, %a, 4;"
        "add.u32 %r1, %r1, 1; setp.ne.u32 %p0, %r1, %n; @%p0 bra Top;{}",
        pragma, kStore);
  };
  EXPECT_EQ(decode(loop("")).count("LDG"), 4 + 2 + 1);
  const std::string ops = decode(loop("")).ops;
  EXPECT_EQ(Decoded{ops.substr(0, ops.find("IADD3"))}.count("LDG"), 4);
  EXPECT_EQ(decode(loop(".pragma \"nounroll\";")).count("LDG"), 1);
  EXPECT_EQ(decode(loop(""), {}, "", ".pragma \"nounroll\";").count("LDG"), 1);
  EXPECT_EQ(decode(loop(""), {"decoder.unroll=false"}).count("LDG"), 1);
  EXPECT_EQ(
      decode(
          "Top: st.global.u32 [%a], %t; add.u32 %t, %t, %n; setp.lt.s32 %p0, %t, 99; @%p0 bra Top;")
          .count("STG"),
      1);
}

TEST(Unroll, LeavesOneAddressForARowAndOneProductForEachStepOfAColumn) {
  const Decoded decoded = decode(
      "mul.wide.u32 %rd0, %t, 4; mul.wide.s32 %rd1, %n, 4; mov.u64 %rd2, %a; mov.u32 %r1, 0;"
      "Top: add.s64 %rd3, %a, %rd0; ld.global.u32 %r2, [%rd3]; ld.global.u32 %r3, [%rd2];"
      "mad.lo.u32 %r0, %r2, %r3, %r0; add.s64 %a, %a, 4; add.s64 %rd2, %rd2, %rd1;"
      "add.u32 %r1, %r1, 1; setp.ne.u32 %p0, %r1, %n; @%p0 bra Top;" +
          kStore,
      {"decoder.uniform=false"});
  EXPECT_EQ(decoded.count("IMAD_WIDE"), (4 + 1) + (2 + 1) + (1 + 1)) << decoded.ops;
}

TEST(Uniform, MovesWhatAllLanesShareOffTheVectorUnits) {
  const std::string body = "xor.b32 %r1, %n, 5; mul.lo.u32 %r0, %r1, %t;" + kStore;
  EXPECT_EQ(decode(body).count("UALU"), 1);
  EXPECT_EQ(decode(body, {"decoder.uniform=false"}).count("LOP3"), 1);
}

TEST(Uniform, ChecksForAbsentLanesOnlyWhereAWarpMayBeSplit) {
  const auto under = [](const char* value) {
    return decode(
        fmt::format("setp.lt.u32 %p0, {}, 32; @%p0 bra Skip; shfl.sync.up.b32 %r0, %t, 1, 0, -1; "
                    "Skip: bar.sync 0;{}",
                    value, kStore));
  };
  EXPECT_EQ(under("%t").count("BRA"), under("%n").count("BRA") + 1);
}

TEST(Schedule, HoistsLoadsButNotPastWhatOrdersThem) {
  const auto around = [](const std::string& between) {
    return "ld.global.u32 %r1, [%a]; popc.b32 %r1, %r1; mad.wide.u32 %rd0, %t, 4, %a;" + between +
           "ld.global.u32 %r2, [%a+4]; xor.b32 %r0, %r1, %r2;" + kStore;
  };
  const auto isHoisted = [](const Decoded& decoded) {
    return decoded.ops.rfind("LDG") < decoded.ops.find("POPC");
  };
  EXPECT_TRUE(isHoisted(decode(around(""))));
  for (const char* between :
       {"st.global.u32 [%a+8], %r1;", "st.shared.u32 [%t], %r1;", "red.shared.add.u32 [%t], %r1;",
        "st.volatile.shared.u32 [%t], %r1;", "shfl.sync.bfly.b32 %r1, %r1, 1, 31, -1;"}) {
    EXPECT_TRUE(isHoisted(decode(around(between)))) << between;
  }
  EXPECT_FALSE(isHoisted(decode(around(""), {"decoder.schedule=false"})));
  for (const char* between :
       {"st.global.u32 [%rd0], %r1;", "st.global.u8 [%a+7], %r1;", "bar.sync 0;", "membar.cta;",
        "red.global.add.u32 [%a+8], %r1;", "ld.acquire.cta.shared.u32 %r5, [%r1];",
        "st.global.u32 [%rd0], %r1; red.shared.add.u32 [%t], %r1;",
        "st.global.u32 [%a+8], %t; shfl.sync.bfly.b32 %r1, %r1, 1, 31, -1;",
        "mov.u32 %r5, %clock;"}) {
    EXPECT_FALSE(isHoisted(decode(around(between)))) << between;
  }
}

TEST(Schedule, KeepsVolatileLoadsInOrderButOverlapsThem) {
  EXPECT_EQ(decode("ld.volatile.shared.u32 %r1, [%t]; popc.b32 %r1, %r1; ld.volatile.global.u32 "
                   "%r2, [%a]; xor.b32 %r0, %r1, %r2;" +
                   kStore)
                .ops,
            "S2R LDS LDG POPC LOP3 STG EXIT ");
}

TEST(Registers, SpillAboveTheKernelsLimit) {
  std::string body;
  for (int i = 0; i < 60; ++i) body += fmt::format("ld.volatile.global.u32 %r{}, [%a];", i);
  for (int i = 0; i < 60; ++i) body += fmt::format("st.volatile.global.u32 [%a], %r{};", i);
  EXPECT_NEAR(decode(body).program->estimatedRegisters, 64, 3);
  EXPECT_EQ(decode(body).count("STL"), 0);
  for (const char* bound : {".maxnreg 32", ".maxntid 1024 .minnctapersm 2"}) {
    const Decoded limited = decode(body, {}, bound);
    EXPECT_EQ(limited.program->estimatedRegisters, 32);
    EXPECT_NEAR(limited.count("STL"), 32, 3);
    EXPECT_EQ(decode(body, {"decoder.spill=false"}, bound).count("STL"), 0);
  }
}

TEST(Registers, ShareHostRows) {
  std::string body = "mov.u32 %r0, %t;";
  for (int i = 1; i < 80; ++i) body += fmt::format("popc.b32 %r{}, %r{};", i, i - 1);
  EXPECT_LE(decode(body + "st.global.u32 [%a], %r79;").program->rowCount, 2);
}

TEST(Origins, NameEveryInstructionOfAFusedPair) {
  const Decoded decoded = decode("\nmul.lo.u32 %r1, %t, %t;\nadd.u32 %r0, %r1, %n;\n" + kStore);
  const Program& program = *decoded.program;
  const auto fused = std::ranges::find(program.info, 2U, &UopInfo::originCount);
  ASSERT_NE(fused, program.info.end());
  EXPECT_EQ(program.origins[fused->firstOrigin].ptxLine, 8);
  EXPECT_EQ(program.origins[fused->firstOrigin + 1].ptxLine, 7);
}

TEST(Rules, PreferMoreWordsAndRejectUnknownOnes) {
  const std::string body = "popc.b32 %r0, %t;" + kStore;
  EXPECT_EQ(decode(body, {"instructions.popc.i32=[PRMT*2]"}).ops, "S2R PRMT PRMT STG EXIT ");
  EXPECT_THAT([&] { decode(body, {"instructions.popc.b33=[PRMT]"}); },
              ThrowsMessage<InputError>(HasSubstr("'b33' in the pattern 'popc.b33'")));
  EXPECT_THAT([&] { decode(body, {"instructions.b32.popc=[PRMT]"}); },
              ThrowsMessage<InputError>(
                  HasSubstr("'b32' in the pattern 'b32.popc' is not the first word")));
  EXPECT_THAT([&] { decode(body, {"instructions.popc=[PRMT*0]"}); },
              ThrowsMessage<InputError>(HasSubstr("needs a count")));
}

TEST(Listing, ShowsTimedMicroOps) {
  const GpuConfig config = loadConfig("h100", {});
  const auto module = moduleOf("st.global.u32 [%a], %t;");
  const auto listing = [&](ListingFormat format) {
    std::ostringstream out;
    listUops(*module, config, format, out);
    return out.str();
  };
  EXPECT_THAT(listing(ListingFormat::Text),
              testing::ContainsRegex(R"(STG +param\[0\] param\[4\] r0 +// line 6: st.global.u32)"));
  EXPECT_THAT(listing(ListingFormat::Json),
              testing::StartsWith(R"({"kernels":[{"name":"k","registers":)"));
}

}  // namespace
}  // namespace heddle::sim
