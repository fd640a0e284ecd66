// One case for each of the looser rules of early PTX, which isa/dialect.h names.

#include <gtest/gtest.h>

#include <string>

#include "frontend/parse.h"

namespace heddle::frontend {
namespace {

// Empty if the module is valid.
std::string mistakesIn(const std::string& version, const std::string& text) {
  const ParseResult result = parse(".version " + version + "\n" + text, "k.ptx");
  return render(result.diagnostics, *result.source);
}

std::string inModule(const std::string& text) { return ".target sm_20\n" + text; }

std::string inFunction(const std::string& text) {
  return inModule(
      ".global .u32 g; .global .texref t; .func callee(.param .u32 a);\n"
      ".func f(.param .u32 own) {\n"
      ".reg .u32 r; .reg .u64 d; .reg .f32 x; .reg .v2 .u64 v;\n" +
      text + "\n}");
}

TEST(Dialect, EarlyPtxMayDoWhatLaterPtxMayNot) {
  for (const std::string& text : {
           std::string(".entry k {}"),
           inModule(".entry k {}\n.target sm_30"),
           std::string(".target texmode_unified, sm_20"),
           std::string(".target sm_20, map_f64_to_f32"),
           inFunction(".file 1 \"a.cu\""),
           inModule(".loc 1 1 1"),
           inModule(".section .debug_info {\nL:\nL:\n}"),
           inModule(".pragma \"anything\";"),

           inModule(".tex .u32 image;"),
           inModule(".reg .u32 r;"),
           inModule(".local .u32 l;"),
           inFunction(".extern .shared .u32 e[];"),
           inModule(".extern .global .u32 a; .global .u32 a;"),
           inModule(".global .samplerref s;"),
           inModule(".global .u32 a[2 * 4];"),
           inModule(".const .b8 c[65537];"),
           inModule(".entry k { .shared .b8 s[49153]; }"),
           inModule(".global .u32 a; .global .s64 p = a;"),

           inModule(".extern .func f(.param .u32);"),
           inModule(".func f(.param .b8 a[2][2]) {}"),
           inModule(".func f(.param .v2 .u32 a) {}"),
           inModule(".func f(.param .texref a) {}"),
           inModule(".func (.param .u32 a, .param .u32 b) f() {}"),
           inModule(".func f() .pragma \"nounroll\"; {}"),
           inModule(".entry k {}\n.entry k;"),
           inModule(".extern .func f(); .visible .func f() {}"),
           inFunction("p: .callprototype _ (); p: .callprototype _ ();"),
           inFunction("p: .callprototype _ (); call p;"),
           inFunction("p: .callprototype _ (.param .u32 _); call callee, (r), p;"),
           inFunction("call callee, (own);"),
           inFunction(".param .u32 a; mov.u64 d, a;"),

           inFunction("add.f32 x, x, 1;"),
           inModule(".global .f32 a = 1;"),
           inFunction("add.u32 r, %tid.x, 1;"),
           inFunction("cvt.rn.f32.u32 x, %tid.x;"),
           inFunction("add.u64 d, g, 4;"),
           inFunction("ld.global.u32 r, [d-4];"),
           inModule(".global .u32 a[2]; .global .u64 p = a-4;"),
           inFunction("ld.global.u32 r, [v.x];"),
           inFunction("mov.u64 d, v.x+4;"),
           inFunction("ld.global.u32 r, [16];"),
           inFunction("ld.global.u32 r, [r];"),
           inFunction("cvta.global.u32 r, r;"),
           inFunction("mov.u32 r, g;"),
           inFunction("tex.1d.v4.f32.s32 {x, x, x, x}, [r, {r}];"),
           inFunction("tex.3d.v4.f32.s32 {x, x, x, x}, [t, {r, r, r}];"),
           inFunction("mad.f32 x, x, x, x;"),
       }) {
    EXPECT_EQ(mistakesIn("3.1", text), "") << text;
    EXPECT_NE(mistakesIn("3.2", text), "") << text;
  }
}

TEST(Dialect, EarlyPtxTakesATargetOptionOfALaterVersion) {
  EXPECT_EQ(mistakesIn("2.0", ".target sm_20, debug"), "");
}

TEST(Dialect, ASumOfANarrowRegisterIsIrregularAfterEarlyPtx) {
  const auto irregularities = [](const std::string& version) {
    const std::string text = ".version " + version + "\n" + inFunction("add.u64 d, r+4, 1;");
    return parseOrThrow(text, "k.ptx")->findFunction("f")->body().irregularities.size();
  };
  EXPECT_EQ(irregularities("3.1"), 0u);
  EXPECT_EQ(irregularities("3.2"), 1u);
}

TEST(Dialect, OnlyEarlyPtxPadsAShortRowOfAnInitializer) {
  const auto bytes = [](const std::string& version) {
    const std::string text = inModule(".global .u8 a[2][2] = {{1}, {2}};");
    return parseOrThrow(".version " + version + "\n" + text, "k.ptx")->variables[0].initializer;
  };
  EXPECT_EQ(bytes("3.1"), (std::vector<uint8_t>{1, 0, 2}));
  EXPECT_EQ(bytes("3.2"), (std::vector<uint8_t>{1, 2}));
}

}  // namespace
}  // namespace heddle::frontend
