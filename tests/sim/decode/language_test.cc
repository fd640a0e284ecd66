// Calls, variables, address spaces, contraction and refusals.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "frontend/parse.h"
#include "isa/rules/rules.h"
#include "sim/config/load.h"
#include "sim/decode/loaded_module.h"
#include "sim/decode/lowering/legacy_defaults.h"
#include "tests/sim/test_gpu.h"

namespace heddle::sim {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

const std::string kStore = " st.global.u32 [%out], %r0;";

// Each thread's %r0, which must not depend on the mode or on folding.
std::vector<uint32_t> resultsOf(const std::string& body, const std::string& before = "") {
  const TestKernel kernel{.body = body + kStore, .before = before};
  const auto results = TestGpu().results(kernel);
  EXPECT_EQ(
      TestGpu({.functional = true}, {"decoder.fold=false", "decoder.fuse=false"}).results(kernel),
      results);
  return results;
}

TEST(Operands, ASpecialRegisterCanGuardAndTakeAnOffset) {
  EXPECT_EQ(resultsOf("@!%is_explicit_cluster add.u32 %r0, %laneid+4, 1; @%is_explicit_cluster "
                      "mov.u32 %r0, 0;"),
            tabulate(32, [](uint32_t t) { return t + 5; }));
}

// As in the code that ptxas makes.
TEST(Operands, ASubscriptCountsScalarsInAnArrayOfVectors) {
  EXPECT_THAT(resultsOf("mov.u32 %r2, 2; ld.const.u32 %r0, pairs[1]; ld.const.u32 %r1, pairs[%r2];"
                        "add.u32 %r0, %r0, %r1;",
                        ".const .v2 .u32 pairs[3] = {{1, 2}, {4, 8}, {16, 32}};"),
              Each(6));
}

TEST(Operands, AMatrixProductMayDiscardPartOfItsResult) {
  EXPECT_THAT(
      resultsOf(
          "mov.b32 %r1, 0x01010101; mov.b32 %r2, 100; mov.b32 %r0, 200;"
          "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {_, %r0}, {%r1}, {%r1}, {%r2, %r0};"),
      Each(216));
}

TEST(Operands, AReferenceKnowsItsType) {
  EXPECT_THAT(
      resultsOf("istypep.texref %p0, image; mov.u64 %rd0, canvas; istypep.surfref %p1, %rd0;"
                "istypep.texref %p2, %rd0; selp.u32 %r0, 1, 0, %p0; @%p1 add.u32 %r0, %r0, 2;"
                "@%p2 add.u32 %r0, %r0, 4;",
                ".global .texref image; .global .surfref canvas;"),
      Each(3));
}

uint32_t fibonacci(uint32_t n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

TEST(Calls, RecurseToDepthsThatDifferByLane) {
  const std::string fib = R"(.func (.reg .u32 r) fib(.reg .u32 n) {
    .reg .u32 a, b; .reg .pred small, odd;
    setp.lt.u32 small, n, 2; mov.u32 r, n; @small ret;
    and.b32 a, n, 1; setp.ne.u32 odd, a, 0;
    sub.u32 a, n, 1; call (a), fib, (a); sub.u32 b, n, 2; call (b), fib, (b);
    @odd add.u32 r, a, b; @!odd add.u32 r, b, a; ret; })";
  EXPECT_EQ(resultsOf("rem.u32 %r2, %t, 11; call (%r0), fib, (%r2); add.u32 %r0, %r0, %r2;", fib),
            tabulate(32, [](uint32_t t) { return fibonacci(t % 11) + t % 11; }));
}

TEST(Calls, GiveMutuallyRecursiveFunctionsTheirOwnFrames) {
  const std::string functions = R"(.func (.reg .u32 r) odd(.reg .u32 n);
    .func (.reg .u32 r) even(.reg .u32 n) { .local .u32 kept; .reg .pred p; .reg .u32 m;
      st.local.u32 [kept], n; mov.u32 r, 0; setp.eq.u32 p, n, 0; @p ret;
      sub.u32 m, n, 1; call (r), odd, (m); ld.local.u32 m, [kept]; add.u32 r, r, m; ret; }
    .func (.reg .u32 r) odd(.reg .u32 n) { call (r), even, (n); add.u32 r, r, 1000; ret; })";
  EXPECT_EQ(resultsOf("and.b32 %r2, %t, 7; call (%r0), even, (%r2);", functions),
            tabulate(32, [](uint32_t t) { return t % 8 * 1000 + t % 8 * (t % 8 + 1) / 2; }));
}

TEST(Calls, ReportEndlessRecursion) {
  TestGpu gpu;
  EXPECT_THROW(gpu.run({.body = "call again;", .before = ".func again() { call again; ret; }"}),
               KernelFault);
}

TEST(Calls, GoThroughPointersThatDifferByLane) {
  const std::string functions =
      ".func (.param .u32 r) twice(.param .u32 a) { .reg .u32 x; ld.param.u32 x, [a];"
      "  add.u32 x, x, x; st.param.u32 [r], x; ret; }"
      ".func (.param .u32 r) next(.param .u32 a) { .reg .u32 x; ld.param.u32 x, [a];"
      "  add.u32 x, x, 1; st.param.u32 [r], x; ret; }"
      ".global .u64 table[2] = {twice, next};";
  const auto expected = tabulate(32, [](uint32_t t) { return t % 2 == 0 ? 2 * t : t + 1; });
  for (const char* targets : {"shape", "list", "table"}) {
    EXPECT_EQ(
        resultsOf(
            fmt::format(R"(and.b32 %r2, %t, 1; mov.u64 %rd0, table; mad.wide.u32 %rd0, %r2, 8, %rd0;
      ld.global.u64 %rd1, [%rd0]; .param .u32 in, result; st.param.u32 [in], %t;
      shape: .callprototype (.param .u32 _) _ (.param .u32 _); list: .calltargets twice, next;
      call (result), %rd1, (in), {}; ld.param.u32 %r0, [result];)",
                        targets),
            functions),
        expected);
  }
}

TEST(Calls, FollowAChainOfAliasesAndPassOverKernelsInAList) {
  const std::string functions = R"(.func (.reg .u32 r) seven() { mov.u32 r, 7; ret; }
    .func (.reg .u32 r) outer(); .func (.reg .u32 r) inner();
    .alias outer, inner; .alias inner, seven;
    .entry other(.param .u64 p) { ret; })";
  EXPECT_THAT(resultsOf("mov.u64 %rd1, outer; list: .calltargets other, outer;"
                        "call (%r0), %rd1, list;",
                        functions),
              Each(7));
}

TEST(Calls, PassStructsByteByByteAndByAddress) {
  const std::string function =
      R"(.func (.param .align 2 .b8 r[4]) pick(.param .align 8 .b8 s[16], .param .u32 at) {
    .reg .u32 x, y; .reg .u64 p, q;
    mov.u64 p, s; ld.param.u32 x, [at]; cvt.u64.u32 q, x; add.u64 p, p, q; ld.local.u8 x, [p];
    ld.param.s8 y, [s+1]; st.param.b16 [r], x; st.param.b16 [r+2], y; ret; })";
  const uint8_t bytes[] = {1, 0xfe, 4, 3, 8, 7, 6, 5, 9, 10, 11, 12, 13, 14, 15, 16};
  EXPECT_EQ(resultsOf(R"(.param .align 8 .b8 s[16]; .param .u32 at; .param .align 2 .b8 r[4];
    st.param.b8 [s], 1; st.param.b8 [s+1], 0xfe; st.param.b16 [s+2], 0x0304; st.param.b32 [s+4], 0x05060708;
    st.param.b64 [s+8], 0x100f0e0d0c0b0a09; and.b32 %r2, %t, 15; st.param.u32 [at], %r2;
    call (r), pick, (s, at); ld.param.u16 %r2, [r]; ld.param.s16 %r3, [r+2]; add.s32 %r0, %r2, %r3;)",
                      function),
            tabulate(32, [&](uint32_t t) { return bytes[t % 16] - 2U; }));
}

TEST(Calls, IndexTheirParametersAndResultsByRegister) {
  const std::string function = R"(.func (.param .u32 r[2]) pick(.param .u32 a[2], .reg .u32 i) {
    .reg .u32 x; ld.param.u32 x, a[i]; st.param.u32 [r], 0; st.param.u32 [r+4], 0;
    st.param.u32 r[i], x; ret; })";
  EXPECT_EQ(resultsOf(R"(.param .u32 a[2], r[2]; st.param.u32 [a], 5; st.param.u32 [a+4], 7;
    and.b32 %r2, %t, 1; call (r), pick, (a, %r2);
    ld.param.u32 %r3, [r]; ld.param.u32 %r4, [r+4]; mad.lo.u32 %r0, %r4, 100, %r3;)",
                      function),
            tabulate(32, [](uint32_t t) { return t % 2 == 0 ? 5U : 700U; }));
}

TEST(Calls, CanBeGuardedAndCanExit) {
  const std::string function =
      ".func leave(.reg .u32 x) { .reg .pred p; setp.lt.u32 p, x, 8; @p exit; ret; }";
  EXPECT_EQ(resultsOf("setp.ge.u32 %p0, %t, 4; @%p0 call leave, (%t); mov.u32 %r0, 1;", function),
            tabulate(32, [](uint32_t t) { return t >= 4 && t < 8 ? 0U : 1U; }));
}

TEST(Stack, AllocaSurvivesCallsAndIsReleased) {
  const std::string function =
      ".func spoil() { .local .b32 x[4]; st.local.u32 [x], 99; st.local.u32 [x+12], 99; ret; }";
  EXPECT_EQ(resultsOf(R"(stacksave.u64 %rd0; cvt.u64.u32 %rd1, %t; add.u64 %rd1, %rd1, 4;
    alloca.u64 %rd2, %rd1, 16; st.local.u32 [%rd2], %t; call spoil; ld.local.u32 %r0, [%rd2];
    stackrestore.u64 %rd0; alloca.u64 %rd3, 8, 16; sub.u64 %rd3, %rd3, %rd2; cvt.u32.u64 %r2, %rd3; add.u32 %r0, %r0, %r2;)",
                      function),
            tabulate(32, [](uint32_t t) { return t; }));
}

TEST(ControlFlow, BranchesThroughTables) {
  EXPECT_EQ(resultsOf(R"(rem.u32 %r2, %t, 3; mov.u32 %r0, 5; cases: .branchtargets A, B, A;
    brx.idx %r2, cases; A: add.u32 %r0, %r0, %r2; B: add.u32 %r0, %r0, 10;)"),
            tabulate(32, [](uint32_t t) { return t % 3 == 1 ? 15 : 15 + t % 3; }));
}

TEST(ControlFlow, GathersLanesThatContinueEarly) {
  EXPECT_THAT(
      resultsOf(R"(mov.u32 %r2, 0; mov.u32 %r0, -1; and.b32 %r3, %t, 1; setp.eq.u32 %p1, %r3, 0;
    Top: activemask.b32 %r4; and.b32 %r0, %r0, %r4; add.u32 %r2, %r2, 1; setp.ge.u32 %p0, %r2, 5; @%p0 bra Done;
    @%p1 bra Top; st.global.u32 [%out], %r2; bra Top; Done:)"),
      Each(~0U));
}

TEST(Addresses, ConvertBetweenSpaces) {
  EXPECT_THAT(resultsOf(R"(.shared .u32 s[4]; .local .u32 l;
    cvta.shared.u64 %rd0, s; cvta.local.u64 %rd1, l; cvta.const.u64 %rd2, k; cvta.param.u64 %rd3, pa;
    st.u32 [%rd0+4], 3; st.u32 [%rd1], 40; ld.u32 %r2, [%rd2+4]; ld.shared.u32 %r3, [s+4]; ld.local.u32 %r4, [l];
    add.u32 %r0, %r2, %r3; add.u32 %r0, %r0, %r4;
    ld.u64 %rd4, [%rd3]; setp.eq.u64 %p0, %rd4, %a; @%p0 add.u32 %r0, %r0, 1000;
    cvta.to.const.u64 %rd5, %rd2; ld.const.u32 %r5, [%rd5]; add.u32 %r0, %r0, %r5;
    mov.u32 %r6, 1; ld.const.u32 %r5, k[%r6]; add.u32 %r0, %r0, %r5;)",
                        ".const .u32 k[2] = {20000, 500};"),
              Each(22043U));
}

TEST(Addresses, StayGenericWhenPointersIntoAnotherSpaceCancel) {
  for (const char* space : {"local", "shared"}) {
    EXPECT_THAT(
        resultsOf(fmt::format(
            ".{0} .u32 v[2]; cvta.{0}.u64 %rd0, v; add.u64 %rd1, %rd0, 1; not.b64 %rd2, %rd0;"
            "add.u64 %rd3, %rd2, %rd1; add.u64 %rd4, %out, %rd3; st.u32 [%rd4], 7; ld.global.u32 "
            "%r0, [%out];",
            space)),
        Each(7U))
        << space;
  }
}

TEST(Addresses, KnowTheirSpace) {
  const char* spaces[] = {"shared", "local", "const", "global"};
  for (size_t asked = 0; asked < 4; ++asked) {
    EXPECT_EQ(
        resultsOf(fmt::format(
                      R"(.shared .u32 s; .local .u32 l; cvta.shared.u64 %rd0, s; and.b32 %r2, %t, 3;
      setp.eq.u32 %p0, %r2, 1; @%p0 cvta.local.u64 %rd0, l; setp.eq.u32 %p0, %r2, 2; @%p0 cvta.const.u64 %rd0, k;
      setp.eq.u32 %p0, %r2, 3; @%p0 mov.u64 %rd0, %a; isspacep.{} %p1, %rd0; selp.u32 %r0, 1, 0, %p1;)",
                      spaces[asked]),
                  ".const .u32 k;"),
        tabulate(32, [&](uint32_t t) { return t % 4 == asked ? 1U : 0U; }))
        << spaces[asked];
  }
}

TEST(Registers, PackUnpackAndExtend) {
  EXPECT_EQ(resultsOf(R"(.reg .b16 h<4>; .reg .v2 .u32 v; mad.lo.u32 %r2, %t, 0x10001, 0x80007000;
    mov.b32 {h0, h1}, %r2; mov.b64 %rd0, {h1, h0, h0, h1}; mov.b64 v, %rd0; mov.v2.u32 v, {v.y, v.x};
    st.global.u32 [%out], v.y; ld.global.s16 %rd1, [%out]; shr.u64 %rd1, %rd1, 60; cvt.u32.u64 %r3, %rd1; add.u32 %r0, v.x, %r3;)"),
            tabulate(32, [](uint32_t t) { return t * 0x10001 + 0x80007000 + 15; }));
}

// (1 + 2^-12)^2 has a last bit of 2^-24, which only a fused operation keeps.
TEST(Contraction, FollowsPtxasInEveryConfig) {
  const float x = 1 + 0x1p-12F;
  const float rounded = x * x;
  const auto check = [](const std::string& body, float expected) {
    EXPECT_THAT(
        resultsOf("mov.f32 %f0, 0f3F800800; mov.f32 %f1, 0f3F800000;" + body + "mov.b32 %r0, %f3;"),
        Each(std::bit_cast<uint32_t>(expected)))
        << body;
  };
  const std::string product = "mul.f32 %f2, %f0, %f0;";
  check(product + "sub.f32 %f3, %f2, %f1;", std::fma(x, x, -1.F));
  check(product + "sub.f32 %f3, %f1, %f2;", std::fma(-x, x, 1.F));
  check(product + "neg.f32 %f4, %f2; mov.f32 %f5, %f4; add.f32 %f3, %f5, %f1;",
        std::fma(-x, x, 1.F));
  check(product + "mul.f32 %f4, %f0, %f0; sub.f32 %f3, %f2, %f4;", std::fma(x, x, -rounded));
  check(product +
            "mul.f32 %f4, %f0, %f0; sub.f32 %f3, %f2, %f4; add.f32 %f5, %f2, %f1; st.global.f32 "
            "[%out], %f5;",
        std::fma(-x, x, rounded));
  check(product + "sub.rn.f32 %f3, %f2, %f1;", rounded - 1);
  check(product + "sub.ftz.f32 %f3, %f2, %f1;", rounded - 1);
  check(product + "st.global.f32 [%out], %f2; sub.f32 %f3, %f2, %f1;", rounded - 1);
  check(product + "setp.gt.u32 %p0, %t, 99; @%p0 exit; sub.f32 %f3, %f2, %f1;", rounded - 1);
}

class Modules : public testing::Test {
 protected:
  LoadedModule& load(const std::string& text, const LoadOptions& options = {}) {
    return module_.emplace(frontend::parseOrThrow(text, "m.ptx"), gpu_.device.config(),
                           gpu_.device.memory(), VectorLevel::Portable, options);
  }
  auto refusal(const char* kernel) {
    return [=, this] { module_->kernel(kernel); };
  }

  static constexpr const char* kHeader = ".version 9.0\n.target sm_100a\n.address_size 64\n";
  TestGpu gpu_{{}, {"sm.count=2"}, "v100"};
  std::optional<LoadedModule> module_;
};

TEST_F(Modules, InitialiseAndFreeTheirVariables) {
  const Address provided = gpu_.zeros(1);
  const uint64_t usedBefore = gpu_.device.memory().used();
  const LoadedModule& module =
      load(std::string(kHeader) +
               R"(.const .u8 pad; .const .u32 k[2] = {7, 8}; .global .u32 g[3] = {1, 2};
        .global .u64 pointers[3] = {generic(g) + 4, k, generic(k)}; .global .attribute(.managed) .u32 m = 9;
        .extern .global .u32 missing;)",
           {.provideVariable = [&](const isa::Variable& variable) {
             return variable.managed ? std::optional(provided) : std::nullopt;
           }});
  const VariableInfo g = *module.variable("g");
  EXPECT_EQ(g.size, 12);
  EXPECT_THAT(gpu_.download(g.address, 3), ElementsAre(1, 2, 0));
  EXPECT_THAT(gpu_.download<uint64_t>(module.variable("pointers")->address, 3),
              ElementsAre(g.address + 4, 4, module.variable("k")->address));
  EXPECT_THAT(gpu_.download(provided, 1), ElementsAre(9));
  EXPECT_FALSE(module.variable("missing"));
  module_.reset();
  EXPECT_EQ(gpu_.device.memory().used(), usedBefore);
}

TEST_F(Modules, DescribeKernelsWithoutDecodingThem) {
  const LoadedModule& module =
      load(std::string(kHeader) +
           ".entry k(.param .u8 a, .param .align 16 .b8 s[20], .param .f64 d) .maxntid 64, 2 { "
           "tcgen05.fence::before_thread_sync; }");
  const KernelInfo& info = *module.kernelInfo("k");
  EXPECT_EQ(info.parameters[1].offset, 16);
  EXPECT_EQ(info.parameters[2].offset, 40);
  EXPECT_EQ(info.parameterBytes, 48);
  EXPECT_EQ(info.maxThreads, 128);
  EXPECT_EQ(module.kernelInfo("other"), nullptr);
}

TEST_F(Modules, TakeLaunchBoundsOfAnySize) {
  LoadedModule& module = load(std::string(kHeader) + ".entry k() .maxntid 65536, 65536 { ret; }");
  EXPECT_GE(module.kernelInfo("k")->maxThreads, 1024U);
  EXPECT_NE(module.kernel("k"), nullptr);
}

TEST_F(Modules, RefuseOnlyTheKernelsThatCannotRun) {
  LoadedModule& module =
      load(std::string(kHeader) + R"(.extern .global .u32 missing; .extern .func absent();
    .func inner() { cp.async.wait_all; ret; }
    .entry newer() { call inner; }
    .entry blackwell() { tcgen05.fence::before_thread_sync; }
    .entry calls() { call absent; }
    .entry reads() { st.global.u32 [missing], 1; }
    .entry saturates() { .reg .s32 r; addc.sat.s32 r, r, r; }
    .entry shapeless() { .reg .pred p; movmatrix.sync.aligned.m8n8.trans.b16 p, p; }
    .entry gaps() { .reg .b64 x; st.global.v4.b64 [x], {x, _, x, x}; }
    .entry vast() { .param .b8 words[2000000000]; }
    .entry fine() { ret; cp.async.wait_all; })");
  const auto says = [](const char* place, const char* cause) {
    return ThrowsMessage<InputError>(AllOf(HasSubstr(place), HasSubstr(cause)));
  };
  EXPECT_THAT(refusal("newer"),
              says("m.ptx:5:", "'cp.async.wait_all' needs the feature 'async_copy'"));
  EXPECT_THAT(refusal("blackwell"), says("m.ptx:7:", "tcgen05.fence"));
  EXPECT_THAT(refusal("calls"), says("m.ptx:8:", "'absent'"));
  EXPECT_THAT(refusal("reads"), says("m.ptx:9:", "'missing'"));
  EXPECT_THAT(refusal("saturates"),
              says("m.ptx:10:", "'addc.sat.s32', but PTX gives it no meaning"));
  EXPECT_THAT(refusal("shapeless"), says("m.ptx:11:", "has to fit .b32, but is .pred"));
  EXPECT_THAT(refusal("gaps"), says("m.ptx:12:", "a vector that has '_' in it"));
  EXPECT_THAT(refusal("vast"),
              says("m.ptx:13:", "'words' brings the parameters in 'vast' to over"));
  EXPECT_THAT(refusal("nothing"), says("m.ptx", "no kernel 'nothing'"));
  EXPECT_EQ(module.kernel("fine"), module.kernel("fine"));
}

TEST_F(Modules, RefuseDoublesThatTheTargetMapsToFloats) {
  LoadedModule& module = load(R"(.version 1.4
    .target sm_10, map_f64_to_f32
    .entry doubles { .reg .f64 d; add.f64 d, d, d; }
    .entry floats { .reg .f32 f; add.f32 f, f, f; })");
  EXPECT_THAT(refusal("doubles"), ThrowsMessage<InputError>(HasSubstr("'map_f64_to_f32'")));
  EXPECT_NE(module.kernel("floats"), nullptr);
}

TEST(LegacyModules, ImplyModifiers) {
  const auto named = [](const char* mnemonic) {
    return isa::resolveMnemonic(mnemonic, {.sm = 90}).operation;
  };
  const auto spelled = [](isa::Operation operation, isa::PtxVersion version, uint16_t sm) {
    isa::Module module;
    module.version = version;
    module.target.sm = sm;
    return decode::withLegacyDefaults(operation, module);
  };
  EXPECT_EQ(spelled(named("add.f32"), {1, 4}, 13), named("add.ftz.f32"));
  EXPECT_EQ(spelled(named("add.f32"), {2, 0}, 20), named("add.f32"));
  EXPECT_EQ(spelled(named("add.f64"), {1, 4}, 13), named("add.f64"));
  EXPECT_EQ(spelled({.opcode = isa::Opcode::Div, .types = {isa::Type::F32}}, {1, 3}, 10),
            named("div.approx.ftz.f32"));
  EXPECT_EQ(spelled(named("cvt.f64.f32"), {1, 4}, 13), named("cvt.f64.f32"));
  EXPECT_EQ(spelled(named("cvt.f64.f32"), {2, 0}, 13), named("cvt.ftz.f64.f32"));
}

TEST_F(Modules, RunLegacyCodeWithShortAddresses) {
  LoadedModule& module = load(R"(.version 1.4
    .target sm_13
    .global .u32 bias = 100;
    .entry k(.param .u32 out) { .reg .u16 %h; .reg .u32 %r<5>; .shared .u32 s[32];
      mov.u16 %h, %tid.x; mul.wide.u16 %r0, %h, 4; mov.u32 %r1, s; add.u32 %r1, %r1, %r0; st.shared.u32 [%r1], %r0;
      bar.sync 0; ld.shared.u32 %r2, [s+8]; ld.global.u32 %r3, [bias]; add.u32 %r2, %r2, %r3;
      ld.param.u32 %r4, [out]; add.u32 %r4, %r4, %r0; st.global.u32 [%r4], %r2; exit; })");
  const Address out = gpu_.zeros(32);
  const auto bytes = std::as_bytes(std::span(&out, 1)).first(4);
  gpu_.device.run(
      {.program = module.kernel("k"), .block = {32}, .parameters = {bytes.begin(), bytes.end()}});
  EXPECT_THAT(gpu_.download(out, 32), Each(108U));
}

}  // namespace
}  // namespace heddle::sim
