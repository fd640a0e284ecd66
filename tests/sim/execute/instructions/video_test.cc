#include <gtest/gtest.h>

#include "frontend/parse.h"
#include "tests/sim/execute/instructions/harness.h"

namespace heddle::sim::testing {
namespace {

struct Example {
  std::string text;
  std::array<uint32_t, 3> sources;
  uint32_t result;
};

void expectExample(const Example& example) {
  const auto module = frontend::parseOrThrow(
      ".version 8.0 .target sm_90 .entry k() { .reg .b32 a, b, c, d; " + example.text + "; }",
      "video.ptx");
  const isa::Instruction& instruction = module->functions[0].body().instructions[0];
  Bench bench;
  const Operand result = bench.addRow();
  std::vector<Operand> sources;
  for (size_t i = 1; i < instruction.operands.size(); ++i)
    sources.push_back(bench.addConstant(example.sources[i - 1]));
  ASSERT_TRUE(
      bench.bind(instruction.operation, {result}, sources, hostVectorLevel(), instruction.operands))
      << example.text;
  bench.run();
  EXPECT_EQ(bench.row(result)[0], example.result) << example.text;
}

// Each result is what the sm_90 code that ptxas 13.0 emits for the instruction computes.
TEST(Video, AgreesWithPtxas) {
  const Example examples[] = {
      {"vabsdiff.s32.s32.s32.sat d.b3, a, b, c", {0x7e16b953, 0xd748df44, 0x3f}, 0x7f00003f},
      {"vabsdiff.s32.u32.u32 d, a.h1, b", {0xffff8000, 0x3d2f18b7, 0x7488e657}, 0x3d2e18b8},
      {"vabsdiff.u32.s32.u32.sat d.b1, a, b, c", {0x80ff7f01, 0xffff8000, 0x39}, 0xff39},
      {"vabsdiff2.s32.s32.s32.add d.h10, a.h03, b, c",
       {0x579b56bf, 0xd1c1f900, 0x80ff7f01},
       0x81002b3e},
      {"vabsdiff2.s32.s32.u32 d.h10, a.h11, b, c", {0x2884aec, 0x80000000, 0xa999bfc}, 0x7d780288},
      {"vabsdiff4.s32.s32.s32.sat d.b320, a.b0541, b, c",
       {0xe666fb1f, 0x80ff7f01, 0xffff8000},
       0x7f7f8006},
      {"vabsdiff4.u32.u32.s32.add d.b321, a.b0114, b, c", {0x7b149c14, 0xd107515e, 0x1c}, 0x13f},
      {"vadd.s32.s32.s32.sat d, a, b.b2", {0xdeb92854, 0x40d097bf, 0x7fffffff}, 0xdeb92824},
      {"vadd.s32.s32.u32.sat.max d, a.h0, b.b2, c",
       {0xb8f9e1b5, 0xffff8000, 0xf5a3b2e3},
       0xffffe2b4},
      {"vadd.u32.s32.s32.sat d.b2, a, b.b0, c", {0x45c28433, 0xaabff4a0, 0x511bd6a0}, 0x51ffd6a0},
      {"vadd2.s32.s32.s32 d.h10, a, b, c", {0xad85fb68, 0x4b72ea7b, 0x16}, 0xf8f7e5e3},
      {"vadd2.u32.u32.s32.add d.h10, a.h33, b, c", {0x59a3e5a3, 0x74fe85ec, 0x4}, 0xe4ea},
      {"vadd4.s32.u32.u32.add d.b3210, a, b, c", {0xec2328af, 0xa0bde86, 0xbe4004d7}, 0xbe400836},
      {"vadd4.u32.u32.u32.add d.b320, a, b, c", {0x3b70a040, 0xffffffff, 0x7fffffff}, 0x800003e7},
      {"vavrg2.s32.s32.u32.add d.h10, a, b, c", {0x4f1aa6bf, 0x7fffffff, 0x181414ad}, 0x1814cf99},
      {"vavrg2.s32.u32.u32.sat d.h1, a.h22, b.h03, c",
       {0x1a1a7f4f, 0xcfa070d3, 0x7fffffff},
       0x7811ffff},
      {"vavrg4.s32.s32.u32.sat d.b3210, a, b, c", {0x9c100984, 0xeb34595a, 0xb6f0890c}, 0x442231ef},
      {"vavrg4.u32.s32.s32 d.b1, a, b.b5763, c", {0xe33c4faa, 0xb69b41e0, 0x80000000}, 0x8000f500},
      {"vmad.s32.s32.s32.po.sat.shr7 d, a, b.b1, c",
       {0x7fffffff, 0x29471381, 0x7fffffff},
       0x13ffffff},
      {"vmad.s32.s32.s32.sat d, a.h0, b, -c", {0xfd5c8e51, 0x119628c6, 0x2}, 0x80000000},
      {"vmad.s32.u32.u32 d, -a.b3, -b.h0, c", {0x1d66f3bd, 0x56601c6, 0x6eda2752}, 0x6eda5ac0},
      {"vmad.u32.s32.s32.sat d, a.b2, b.h0, -c", {0xec62c0d4, 0xffff8000, 0x80ff7f01}, 0x7ecf80ff},
      {"vmad.u32.s32.u32.shr15 d, -a, -b.h0, c", {0xce5e6a47, 0x80000000, 0xf6cd3cdc}, 0xffffed9a},
      {"vmad.u32.u32.u32.shr7 d, a.b0, -b.h0, c", {0xe49c68d8, 0x253eb380, 0x93242a61}, 0xff25196c},
      {"vmax.s32.s32.s32 d.b1, a.b1, b.b2, c", {0x2b0617c, 0x796743ce, 0xd5c739f4}, 0xd5c767f4},
      {"vmax.s32.s32.s32.sat.add d, a.h1, b.h1, c", {0x96aa0c9f, 0x5a4de296, 0x2ba242d}, 0x2ba7e7a},
      {"vmax.u32.s32.s32.sat d.h0, a.b1, b.b3, c",
       {0xffff8000, 0x7f4ad84d, 0x7fffffff},
       0x7fff007f},
      {"vmax2.s32.u32.u32 d.h1, a, b.h22, c", {0xa41009d5, 0x45ac8631, 0x865fb6d2}, 0xa410b6d2},
      {"vmax2.u32.s32.u32 d.h10, a, b.h00, c", {0xc7dd5509, 0x7fffffff, 0x1}, 0x55095509},
      {"vmax4.s32.u32.s32 d.b31, a.b7136, b, c", {0x9414a583, 0xffff8000, 0x40ca2975}, 0xffca9475},
      {"vmax4.u32.s32.u32.sat d.b320, a, b.b2346, c", {0x872aefe2, 0xc3d5e38b, 0x10}, 0x2a8700d5},
      {"vmin.s32.s32.s32.sat.add d, a.b1, b.b3, c",
       {0x7fffffff, 0xdbe35cfa, 0x2a27bb0d},
       0x2a27bae8},
      {"vmin.s32.s32.s32.sat.min d, a.b3, b.h0, c",
       {0xab6388c1, 0x80000000, 0x5b4c7587},
       0xffffffab},
      {"vmin.u32.s32.s32 d.b0, a.h1, b.h1, c", {0x7fffffff, 0x326a827e, 0x6d60ba}, 0x6d606a},
      {"vmin2.s32.s32.s32 d.h10, a.h11, b, c", {0xffffffff, 0xb98f14ed, 0xe3c19dc5}, 0xb98fffff},
      {"vmin2.u32.u32.u32.sat d.h10, a, b.h32, c",
       {0x2c4fe88d, 0x76f6c205, 0xffffffff},
       0x2c4fc205},
      {"vmin4.s32.s32.s32 d.b3210, a.b6051, b, c",
       {0x9625d6f3, 0x2351f92c, 0x80000000},
       0x23f3f9d6},
      {"vmin4.s32.u32.s32 d.b3210, a, b, c", {0xd8b222fa, 0x3650338b, 0x80000000}, 0x3650228b},
      {"vset.s32.s32.ne d, a, b.b1", {0x5e92c33d, 0x80ff7f01, 0x3b0140b1}, 0x1},
      {"vset.u32.u32.ge.add d, a.h1, b.b3, c", {0xffffffff, 0xcd722683, 0x80000000}, 0x80000001},
      {"vset.u32.u32.ne d.h0, a.b0, b.h1, c", {0x2944aa67, 0xffff8000, 0xb4249d80}, 0xb4240001},
      {"vset2.u32.s32.eq d.h0, a.h31, b, c", {0x80cf464, 0x80ff7f01, 0x80ff7f01}, 0x80ff0000},
      {"vset2.u32.u32.ge d, a.h20, b.h30, c", {0x9f444089, 0x84ccaede, 0x5}, 0x10001},
      {"vset4.s32.s32.ne d.b210, a, b, c", {0x857d2e30, 0xace1fc2f, 0x3e}, 0x10101},
      {"vset4.u32.u32.eq.add d.b3, a.b7474, b, c",
       {0xc2502c09, 0xa44360dc, 0xb7f234e5},
       0xb7f234e6},
      {"vshl.s32.u32.u32.sat.clamp.max d, a.b0, b, c", {0x1e81b630, 0xe, 0x30}, 0xc0000},
      {"vshl.s32.u32.u32.sat.wrap d, a.h1, b", {0x4372d762, 0x6a19e51a, 0xffffffff}, 0x7fffffff},
      {"vshl.u32.s32.u32.sat.wrap.add d, a.b2, b.h1, c", {0x83b354a, 0x7aafd0ef, 0x3c}, 0x1d803c},
      {"vshr.s32.s32.u32.clamp.add d, a.h1, b, c", {0x80c6d05d, 0x1, 0x186ec570}, 0x186e85d3},
      {"vshr.u32.u32.u32.sat.clamp d.b0, a, b, c", {0xd8bb8c9f, 0x31, 0xffffffff}, 0xffffff00},
      {"vshr.u32.u32.u32.sat.wrap d, a.h0, b.b2", {0x63a87593, 0x7d21571c, 0xcaffc753}, 0x3ac9},
      {"vsub.s32.s32.u32 d, a, b.h0", {0x777d9b78, 0xffda1afc, 0x740a5896}, 0x777d807c},
      {"vsub.u32.u32.s32.sat.add d, a.b3, b.b2, c", {0x34d4ee5f, 0x7fffffff, 0x1be40cd}, 0x1be4102},
      {"vsub.u32.u32.u32 d, a, b.b1", {0x80ff7f01, 0x80ff7f01, 0xab378457}, 0x80ff7e82},
      {"vsub2.s32.s32.s32.add d.h1, a.h13, b, c", {0x80ff7f01, 0x7fffffff, 0xc6262753}, 0xc6252853},
      {"vsub2.s32.s32.u32.sat d.h10, a, b, c", {0xd8da0a99, 0xe8479260, 0x3a}, 0x80008000},
      {"vsub4.s32.s32.u32.add d, a, b, c", {0x4b893018, 0x7e868854, 0x34}, 0xfffffe70},
      {"vsub4.s32.u32.s32.sat d.b21, a, b, c", {0xf3a449e3, 0xa1caf3ef, 0x7fffffff}, 0x7f7f56ff},
  };
  for (const Example& example : examples) expectExample(example);
}

TEST(Video, FollowsTheManualWherePtxasDoesNot) {
  const Example examples[] = {
      {"vadd.u32.u32.u32 d.h1, a, b, c", {1, 2, 0xaaaabbbb}, 0x0003bbbb},
      {"vsub.u32.u32.u32.sat d.b0, a, b, c", {1, 2, 0xaaaabbbb}, 0xaaaabb00},
      {"vadd.u32.s32.s32.min d, a, b, c", {0xffffffff, 0, 5}, 0xffffffff},
      {"vset.u32.u32.gt.max d, a, b, c", {2, 1, 0x80000000}, 0x80000000},
      {"vmad.u32.u32.u32.shr7 d, a, b, c", {0, 0, 0x80000000}, 0x01000000},
  };
  for (const Example& example : examples) expectExample(example);
}

}  // namespace
}  // namespace heddle::sim::testing
