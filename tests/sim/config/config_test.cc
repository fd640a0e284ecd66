#include <gmock/gmock.h>

#include <algorithm>

#include "isa/source.h"
#include "sim/config/keys.h"
#include "sim/config/load.h"
#include "tests/scratch_folder.h"

namespace heddle::sim {
namespace {

using test::refusal;
using test::ScratchFolder;
using testing::HasSubstr;

const MachineOp& opNamed(const GpuConfig& config, const std::string& name) {
  return config.machineOps.at(std::ranges::find(config.machineOps, name, &MachineOp::name) -
                              config.machineOps.begin());
}

TEST(Config, ShippedOnesHaveTheirPublishedFigures) {
  const GpuConfig h100 = loadConfig("h100");
  EXPECT_EQ(h100.sm.count, 132U);
  EXPECT_EQ(h100.sm.clock, 1'980'000'000U);
  EXPECT_EQ(h100.l2.size, 50U << 20);
  EXPECT_EQ(h100.dram.size, uint64_t{80} << 30);
  EXPECT_EQ(h100.shared.carveouts.back(), 228U << 10);
  EXPECT_EQ(loadConfig("V100").sm.count, 80U);
}

TEST(Config, WhatIsShownLoadsAsTheSameConfig) {
  ASSERT_THAT(shippedConfigs(), testing::IsSupersetOf({"h100", "v100"}));
  for (const std::string& name : shippedConfigs()) {
    const std::string shown = configToYaml(loadConfig(name));
    EXPECT_EQ(configToYaml(configFromYaml(shown)), shown) << name;
  }
  for (const std::string name : {"null", "a: [b] # 'c'", "größe"}) {
    GpuConfig config = loadConfig("h100");
    config.name = name;
    EXPECT_EQ(configFromYaml(configToYaml(config)).name, name);
  }
}

TEST(Config, EachKeyHasItsOwnFieldAndARowInTheManual) {
  const std::string manual = isa::readFile(HEDDLE_SOURCE_DIR "/docs/configs.md");
  GpuConfig config;
  std::set<ConfigField> fields;
  for (const ConfigKey& key : configKeys()) {
    EXPECT_TRUE(fields.insert(key.field(config)).second) << key.name;
    EXPECT_NE(manual.find("`" + std::string(key.name) + "`"), std::string::npos) << key.name;
  }
}

TEST(Config, LaterFilesAndOverridesWin) {
  const ScratchFolder folder;
  folder.write("base/small.yaml", R"(
extends: h100
sm: {count: 64, scheduler: loose_round_robin}
l2: {size: 32 MiB, slice_of: (address floordiv 4096 + address floordiv 128) mod slices}
)");
  const std::string path = folder.write(
      "mine.yaml", "\ufeffextends: base/small.yaml\r\nsm.count: 2 * 8\r\nl1: {ways: 4}");
  const GpuConfig config = loadConfig(path, {"l1.ways=8", "sm.clock = 1.5GHz", "dram={banks: 16}"});
  EXPECT_EQ(config.sm.count, 16U);
  EXPECT_EQ(config.sm.scheduler.name, "loose_round_robin");
  EXPECT_EQ(config.sm.clock, 1'500'000'000U);
  EXPECT_EQ(config.l1.ways, 8U);
  EXPECT_EQ(config.l2.size, 32U << 20);
  EXPECT_EQ(config.dram.banks, 16U);
  EXPECT_EQ(config.dram.size, uint64_t{80} << 30);
}

TEST(Config, MachineOpsAndRulesChangeOneAtATime) {
  const GpuConfig base = loadConfig("h100");
  const GpuConfig config =
      loadConfig("h100", {"machine_ops.FFMA.latency=9", "machine_ops.IMAD.busy.fma=7",
                          "machine_ops.FADD={busy: {sfu: 3}}", "machine_ops.NEW={latency: 5}",
                          "instructions.mul.f32=[NEW, FFMA]"});
  EXPECT_EQ(opNamed(config, "FFMA").latency, 9U);
  EXPECT_EQ(opNamed(config, "FFMA").busy.size(), opNamed(base, "FFMA").busy.size());
  EXPECT_EQ(opNamed(config, "IMAD").busy.size(), opNamed(base, "IMAD").busy.size());
  EXPECT_EQ(opNamed(config, "IMAD").busy.at(0).cycles, 7U);
  ASSERT_EQ(opNamed(config, "FADD").busy.size(), 1U);
  EXPECT_EQ(config.sm.units.at(opNamed(config, "FADD").busy[0].unit), "sfu");
  EXPECT_EQ(config.instructions.size(), base.instructions.size());
  EXPECT_EQ(config.instructions.back().pattern, "mul.f32");
  EXPECT_EQ(config.machineOps.at(config.instructions.back().machineOps.at(0)).name, "NEW");
}

TEST(Config, AnArchitectureIsWrittenAsNvidiaWritesIt) {
  for (const std::string spelling : {"120", "12.0", "sm_120", "SM_120"}) {
    EXPECT_EQ(loadConfig("h100", {"architecture=" + spelling}).architecture, 120U) << spelling;
  }
}

TEST(Config, MistakesAreNamedWithTheirLine) {
  const std::pair<const char*, const char*> kCases[] = {
      {"sm: {cuont: 4}", "c:2:6: error: unknown key 'sm.cuont'; did you mean 'sm.count'?"},
      {"dran: {banks: 4}", "c:2:1: error: unknown key 'dran'; did you mean 'dram'?"},
      {"scheduler: x", "did you mean 'sm.scheduler'?"},
      {"sm: {count:4}", "YAML needs a space after ':'"},
      {"sm: 4", "'sm' needs entries of the form 'key: value', but found '4'"},
      {"sm: {count: }", "'count' needs a single value, but found nothing"},
      {"sm: {count: 0}", "c:2:6: error: sm.count is 0, but must be from 1 to 1024"},
      {"sm: {count: 4294967297}", "must be from 1 to 1024"},
      {"sm: {count: 1}\nsm.count: 2", "c:3:1: error: 'sm.count' is given twice, first at c:2:6"},
      {"l2: {size: 50 MB}", "c:2:6: error: l2.size: '50 MB' is ambiguous"},
      {"decoder: {fuse: maybe}", "true or false"},
      {"format: 2", "format 2 needs a newer Heddle"},
      {"sm: {scheduler: loose_round_robn}", "did you mean 'loose_round_robin'?"},
      {"l1: {replacement: best}", "c:2:6: error: l1.replacement"},
      {"dram: {policy: best}", "c:2:8: error: dram.policy"},
      {"l2: {set_hash: crc}", "c:2:6: error: l2.set_hash: there is no hash 'crc'; the choices are"},
      {"dram: {write_queue: 8}", "c:2:8: error: dram.write_queue (8) must hold a batch of 112"},
      {"dram: {channel_interleave: 384 B}", "power of two"},
      {"sm: {sub_cores: 1}", "c:2:6: error: sm.max_threads is 2048"},
      {"sm: {max_threads: 100}", "multiple of the warp size"},
      {"shared: {banks: 24}", "power of two"},
      {"shared: {carveouts: [8 KiB, 0]}", "ascending"},
      {"l1: {size: 64 KiB}", "c:2:6: error: l1.size (64 KiB) must hold"},
      {"l2: {size: 1 KiB}", "one set"},
      {"l2: {slices: 5}", "multiple of l2.halves"},
      {"l2: {slices: 64}", "c:2:6: error: of l2.slices (64) and dram.channels (80)"},
      {"l2: {slice_of: adress mod 4}", "adress"},
      {"l2: {slice_of: address mod 0}", "c:2:6: error: l2.slice_of"},
      {"dram: {refresh_duration: 4 us}", "half of dram.refresh_interval"},
      {"machine_ops: {FFMAA: {busy: {}}}", "needs a latency; did you mean 'FFMA'?"},
      {"machine_ops: {FFMA: {busy: {fmaa: 1}}}", "not in sm.units; did you mean 'fma'?"},
      {"machine_ops: {FFMA: {busy: {fma: 1, alu: 1, sfu: 1}}}", "at most two"},
      {"instructions: {popc: [POPCC]}", "c:2:23: error: 'POPCC' is not in machine_ops"},
      {"instructions: {pocp.b32: [FADD]}", "c:2:16: error: config key 'instructions': 'pocp'"},
      {"features: [bf16, wgma]", "c:2:1: error: features: there is no feature 'wgma'; did you"},
      {"features: [ray_tracing]", "the choices are async_copy, bf16"},
      {"architecture: 9", "must be from 30 to 299"},
      {"instructions: {popc: []}", "from 1 to 256"},
      {"instructions: {popc: [FADD*255, FADD*2, FADD]}", "from 1 to 256"},
  };
  for (const auto& row : kCases) {
    EXPECT_THAT(refusal([&] { configFromYaml(std::string("extends: h100\n") + row.first, "c"); }),
                HasSubstr(row.second));
  }
  EXPECT_THAT(refusal([] { configFromYaml("sm: {count: 1}"); }), HasSubstr("no value for name"));
  EXPECT_THAT(refusal([] { loadConfig("h100", {"sm.count=x"}); }),
              HasSubstr("--set sm.count=x: error: sm.count: 'x' is not a number"));
  EXPECT_THAT(refusal([] { loadConfig("h100", {"sm.count"}); }), HasSubstr("KEY=VALUE"));
  EXPECT_THAT(refusal([] { loadConfig("h1000"); }), HasSubstr("no config is named 'h1000'"));
}

TEST(Config, ExtendsMustEnd) {
  const ScratchFolder folder;
  folder.write("b.yaml", "extends: ./a.yaml");
  EXPECT_THAT(refusal([&] { loadConfig(folder.write("a.yaml", "extends: b.yaml")); }),
              HasSubstr("b.yaml:1:1: error: 'extends' forms a cycle"));
  EXPECT_THAT(refusal([&] { loadConfig(folder.write("c.yaml", "\nextends: gone.yaml")); }),
              HasSubstr("c.yaml:2:1: error: cannot extend"));
}

TEST(Config, OneBuiltInCodeCanBeValidated) {
  GpuConfig config = loadConfig("h100");
  EXPECT_NO_THROW(validateConfig(config));
  config.l2.ways = 0;
  EXPECT_THAT(refusal([&] { validateConfig(config); }), HasSubstr("l2.ways is 0"));
}

}  // namespace
}  // namespace heddle::sim
