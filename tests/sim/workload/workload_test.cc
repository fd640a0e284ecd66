#include "sim/workload/workload.h"

#include <gmock/gmock.h>

#include "sim/config/load.h"
#include "sim/model/fault.h"
#include "sim/results/run_record.h"
#include "sim/workload/npy.h"
#include "tests/scratch_folder.h"

namespace heddle::sim {
namespace {

using test::refusal;
using testing::ElementsAre;
using testing::HasSubstr;

// `echo` stores its arguments, and `bump` adds a constant to a variable.
constexpr const char* kModule = R"(
.version 8.0
.target sm_80
.address_size 64
.visible .global .u32 total[2] = {10, 20};
.visible .const .u32 step;
.visible .entry echo(.param .u64 out, .param .u32 a, .param .f32 b, .param .align 8 .b8 s[16]) {
  .reg .b32 %r<3>;
  .reg .b64 %d<2>;
  ld.param.u64 %d0, [out];
  ld.param.u32 %r0, [a];
  ld.param.b32 %r1, [b];
  ld.param.u16 %r2, [s];
  ld.param.u64 %d1, [s+8];
  st.global.u32 [%d0], %r0;
  st.global.u32 [%d0+4], %r1;
  st.u32 [%d1], %r2;
  ret;
}
.visible .entry _Z4bumpIiEvv() .maxntid 64 {
  .reg .b32 %r<2>;
  ld.const.u32 %r0, [step];
  red.global.add.u32 [total+4], %r0;
  ret;
}
.visible .entry _Z4bumpIfEvv() { ret; }
)";

class Manifest : public testing::Test {
 protected:
  // What each expectation says.
  std::vector<std::string> run(const std::string& text, const std::vector<std::string>& params = {},
                               const std::string& module = kModule) {
    folder.write("m.ptx", module);
    RunRecorder recorder(options);
    Workload workload(folder.write("w.yaml", "module: m.ptx\n" + text), params, options, recorder);
    workload.run();
    std::vector<std::string> messages;
    for (const ExpectationResult& result : workload.checkExpectations()) {
      messages.push_back(result.message);
    }
    return messages;
  }

  test::ScratchFolder folder;
  RunOptions options{
      .config = loadConfig("h100", {"sm.count=2"}), .functional = true, .threads = 1};
};

TEST_F(Manifest, CountsClustersWhereBlocksAreClusters) {
  const std::string clusters = R"(.version 9.0 .target sm_90 .address_size 64
      .global .u32 threads;
      .entry count() .reqntid 64 .reqnctapercluster 2 .blocksareclusters { red.global.add.u32 [threads], 1; })";
  const std::string manifest = R"(
variables: {threads: {type: u32}}
launches: [{kernel: count, grid: 3}, {kernel: count, grid: 1, block: 64}]
expect: {threads: {values: [512]}})";
  EXPECT_THAT(run(manifest, {}, clusters), ElementsAre(HasSubstr("as expected")));
}

TEST_F(Manifest, PassesEachKindOfArgument) {
  EXPECT_THAT(run(R"(
params: {n: 1, below: -n}
buffers:
  out: {type: s32, count: 4}
launches:
  - kernel: echo
    grid: 1
    block: [1, 1]
    args: [out, below - 1, 2, [{u16: 7}, {buffer: out, offset: 3}]]
expect:
  out: {values: [-6, 0x40000000, 0, 7]}
)",
                  {"n=5"}),
              ElementsAre("out: as expected"));
}

TEST_F(Manifest, SetsAndReadsModuleVariablesOverRepeatedLaunches) {
  EXPECT_THAT(run(R"(
variables:
  step: {type: u32, values: [3]}
  total: {type: u32, save: total.npy}
launches:
  - {kernel: bump<int>, grid: 2, block: 5, repeat: 4}
expect:
  total: {values: [10, 140]}
  step: {fill: 4}
)"),
              ElementsAre("total: as expected", HasSubstr("step[0] is 3, not 4")));
  const NpyArray saved = parseNpy(folder.read("total.npy"));
  EXPECT_EQ(saved.type->name, "u32");
  EXPECT_EQ(saved.data, std::string("\x0a\0\0\0\x8c\0\0\0", 8));
}

TEST_F(Manifest, FilesCarryTypeAndShapeFromRunToRun) {
  run("buffers: {x: {type: f64, shape: [2, 3], fill: index, save: x.npy}}\nlaunches: []");
  EXPECT_THAT(
      run(R"(
buffers:
  same: {file: x.npy, save: y.npy}
  narrow: {type: f16, file: x.npy}
  other: {type: f16, values: [0, 1, 2, 3, 4, 5.01]}
  empty: {type: u8, count: 0}
launches: []
expect:
  narrow: {buffer: other, atol: 0.02}
  other: {file: x.npy, rtol: 1e-6}
  empty: {values: []}
)"),
      ElementsAre("narrow: as expected", HasSubstr("in 1 of 6 elements"), "empty: as expected"));
  EXPECT_EQ(folder.read("y.npy"), folder.read("x.npy"));
}

TEST_F(Manifest, AFaultNamesTheBufferThatWasOverrun) {
  const auto overrun = [&] {
    run("buffers: {first: {type: u8, count: 4}, out: {type: s32, count: 1}}\n"
        "launches: [{kernel: echo, grid: 1, block: 1, args: [out, 1, 1, [{u16: 7}, first]]}]");
  };
  EXPECT_THAT(overrun, testing::ThrowsMessage<KernelFault>(
                           HasSubstr("offset 4 of the buffer 'out', which has 4 bytes")));
}

TEST_F(Manifest, AProgramInItsPlaceIsToldApart) {
  const std::string script = folder.write("app", "#!/bin/sh\necho done\n");
  std::filesystem::permissions(script, std::filesystem::perms::owner_all);
  RunRecorder recorder(options);
  for (const std::string& program : {script, std::string("/proc/self/exe")}) {
    EXPECT_THAT(refusal([&] { const Workload workload(program, {}, options, recorder); }),
                HasSubstr("'heddle run -- " + program + "'"));
  }
}

TEST_F(Manifest, MistakesAreRefusedWithTheirPlace) {
  const auto buffers = [](const std::string& text) { return "launches: []\nbuffers: " + text; };
  const auto launch = [](const std::string& text) {
    return "buffers: {out: {type: s32, count: 4}}\nlaunches: [{" + text + "}]";
  };
  const auto echo = [&](const std::string& arguments) {
    return launch("kernel: echo, grid: 1, block: 1, args: [" + arguments + "]");
  };
  const std::pair<std::string, const char*> kCases[] = {
      {"launchs: []", "w.yaml:2:1: error: unknown key 'launchs'; did you mean 'launches'?"},
      {"format: 2", "needs a newer Heddle"},
      {"", "a workload needs 'launches'"},
      {"launches: []\ndefines: {N: 1}", "a .cu file"},
      {"params: {a: 1 floordiv 0}", "w.yaml:2:10: error: a:"},
      {"params: {size: 1, b: sise + 1}", "'sise' is not a param; did you mean 'size'?"},
      {buffers("{x: {type: float, count: 1}}"), "w.yaml:3:15: error: 'float' is not a type"},
      {buffers("{x: {type: f32}}"), "'x' needs 'count'"},
      {buffers("{x: {count: 1}}"), "'x' needs 'type'"},
      {buffers("{x: {type: u8, count: -1}}"), "'count' is -1"},
      {buffers("{x: {type: u8, count: 2, values: [1]}}"), "has 1 elements, but the buffer has 2"},
      {buffers("{x: {type: u8, values: [256]}}"), "256 does not fit in u8"},
      {buffers("{x: {type: u8, values: [1], fill: 1}}"), "both 'values' and 'fill'"},
      {buffers("{x: {type: f64, count: 100_000_000_000}}"), "needs 745 GiB, but the GPU has"},
      {buffers("{x: {file: gone.npy}}"), "gone.npy"},
      {buffers("{x: {file: m.ptx}}"), "not a .npy file"},
      {buffers("{x: {type: u8, count: 1, save: no/x.npy}}"), "w.yaml:3:35: error: cannot write"},
      {buffers("{x: {type: u8, count: 1, save: m.ptx}}"), "saving would replace"},
      {buffers("{x: {type: u8, count: 1}}\nparams: {x: 1}"), "already a param"},
      {buffers("{x: {type: u8, count: 1}}\nexpect: {x: {rtol: 1}}"), "needs one of"},
      {buffers("{out: {type: u8, count: 1}}\nexpect: {outt: {fill: 1}}"), "did you mean 'out'?"},
      {"launches: []\nvariables: {totals: {type: u8}}", "did you mean 'total'?"},
      {"launches: []\nvariables: {step: {type: u8, count: 5}}", "variable has 4"},
      {launch("kernel: ecko"), "the module has no kernel 'ecko'; did you mean 'echo'?"},
      {launch("kernel: bump"), "could be any of:\n  void bump<int>()\n  void bump<float>()"},
      {launch("kernel: bump<int>, block: 1"), "a launch needs 'grid'"},
      {launch("kernel: bump<int>, grid: 0, block: 1"), "'grid' is 0"},
      {launch("kernel: bump<int>, grid: 1, block: 65"), "at most 64 threads"},
      {launch("kernel: bump<float>, grid: 1, block: 2048"), "w.yaml:3:12: error:"},
      {launch("kernel: bump<float>, grid: 1, block: 1, shared: 1 MiB"), "shared"},
      {launch("kernel: bump<float>, grid: 1, block: 1, shared: 48 KB"), "write KiB"},
      {launch("kernel: bump<float>, grid: 1, block: 1, shared: 1_000_000 bytes"), "cannot launch"},
      {launch("kernel: bump<float>, grid: 1, block: 1, shared: 1\u00a0MiB"), "cannot launch"},
      {echo("out"), "'echo' takes 4 arguments (u64, u32, f32, 16 bytes), but is given 1"},
      {echo("outt, 1, 1, 1"), "'outt' is neither a buffer nor a param; did you mean 'out'?"},
      {echo("out + 4, 1, 1, 1"), "{buffer: out, offset: N}"},
      {echo("out, out, 1, 1"), "parameter 2 of 'echo' is .u32, but this is an address of 8 bytes"},
      {echo("out, 2.5, 1, 1"), "parameter 2 of 'echo' is .u32, which cannot hold 2.5"},
      {echo("out, 4294967296, 1, 1"), "cannot hold 4294967296"},
      {echo("out, 1, {s32: 1}, 1"), "is .f32, but this is s32"},
      {echo("out, 1, 1, 1"), "has 16 bytes; give a typed value"},
      {echo("out, 1, 1, [out]"), "has 16 bytes, but this is a struct of 8 bytes"},
  };
  for (const auto& row : kCases) {
    EXPECT_THAT(refusal([&] { run(row.first); }), HasSubstr(row.second)) << row.first;
  }
  EXPECT_THAT(refusal([&] { run("params: {size: 1}", {"sise=2"}); }),
              HasSubstr("--param sise=2: error: the workload has no param 'sise'"));
  EXPECT_THAT(folder.names(), ElementsAre("m.ptx", "w.yaml"));
}

}  // namespace
}  // namespace heddle::sim
