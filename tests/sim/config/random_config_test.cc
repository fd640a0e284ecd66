#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <random>

#include "sim/config/keys.h"
#include "sim/config/load.h"
#include "sim/results/run_record.h"
#include "sim/timing/index_hash.h"
#include "sim/timing/policies/registry.h"
#include "sim/workload/workload.h"
#include "tests/scratch_folder.h"

namespace heddle::sim {
namespace {

// Uses every path to memory, a barrier, a divergent branch and slow arithmetic.
constexpr const char* kModule = R"(
.version 8.0
.target sm_70
.address_size 64
.const .u32 weights[2] = {1, 1};
.entry mix(.param .u64 in, .param .u64 out, .param .u64 sum) {
  .shared .u32 tile[128];
  .local .u32 own[2];
  .reg .f64 %f;
  .reg .pred %odd;
  .reg .b32 %t, %i, %v, %w, %s;
  .reg .b64 %p, %o;
  mov.u32 %t, %tid.x;
  mov.u32 %i, %ctaid.x;
  mad.lo.u32 %i, %i, 64, %t;
  ld.param.u64 %p, [in];
  mad.wide.u32 %p, %i, 160, %p;
  ld.global.u32 %v, [%p];
  mov.u32 %s, tile;
  mad.lo.u32 %s, %t, 8, %s;
  st.shared.u32 [%s], %v;
  bar.sync 0;
  ld.shared.u32 %v, [%s];
  cvt.rn.f64.u32 %f, %v;
  div.rn.f64 %f, %f, 1.0;
  cvt.rni.u32.f64 %v, %f;
  and.b32 %w, %t, 4;
  mov.u32 %s, own;
  add.u32 %s, %s, %w;
  st.local.u32 [%s], %v;
  ld.local.u32 %v, [%s];
  shfl.sync.bfly.b32 %v, %v, 1, 31, -1;
  shfl.sync.bfly.b32 %v, %v, 1, 31, -1;
  ld.param.u64 %p, [out];
  mad.wide.u32 %p, %i, 4, %p;
  st.global.u32 [%p], %v;
  and.b32 %w, %t, 1;
  setp.ne.u32 %odd, %w, 0;
  mov.u64 %o, weights;
  mad.wide.u32 %o, %w, 4, %o;
  ld.const.u32 %w, [%o];
  @%odd bra done;
  ld.param.u64 %p, [sum];
  atom.global.add.u32 %w, [%p], %w;
  membar.gl;
done:
  ret;
}
)";

constexpr const char* kManifest = R"(
module: mix.ptx
buffers:
  in: {type: u32, count: 40 * 320, fill: index}
  out: {type: u32, count: 320}
  sum: {type: u32, count: 1}
launches:
  - {kernel: mix, grid: 5, block: 64, args: [in, out, sum], repeat: 2}
expect:
  out: {fill: 40 * index}
  sum: {values: [320]}
)";

// The ends of the range, or anything between with each magnitude as likely.
uint64_t pickNumber(const ConfigKey& key, std::mt19937_64& random) {
  const uint64_t power = uint64_t{1} << random() % std::bit_width(key.most);
  const uint64_t choices[] = {key.least, key.most, power, power + random() % power};
  return std::clamp(choices[random() % std::size(choices)], key.least, key.most);
}

void changeKey(GpuConfig& config, std::mt19937_64& random) {
  const ConfigKey& key = configKeys()[random() % configKeys().size()];
  const ConfigField field = key.field(config);
  if (const auto* value = std::get_if<uint32_t*>(&field)) **value = pickNumber(key, random);
  if (const auto* value = std::get_if<uint64_t*>(&field)) **value = pickNumber(key, random);
  if (const auto* value = std::get_if<bool*>(&field)) **value = !**value;
  if (const auto* list = std::get_if<std::vector<uint64_t>*>(&field)) {
    (*list)->resize(1 + random() % 4);
    for (uint64_t& value : **list) value = pickNumber(key, random);
    std::ranges::sort(**list);
  }
  if (const auto* list = std::get_if<std::vector<std::string>*>(&field)) {
    (*list)->resize(random() % ((*list)->size() + 1));
  }
}

// These must divide one another, so changing one at a time seldom gives a valid config.
void changePartitions(GpuConfig& config, std::mt19937_64& random) {
  constexpr const char* kHashes[] = {"address floordiv 4096", "0 - address floordiv 128",
                                     "address * address + address floordiv 128",
                                     "address floordiv 256 + 7 floordiv (address mod 256 - 128)"};
  config.l2.sliceOf = kHashes[random() % std::size(kHashes)];
  config.l2.halves = 1 + random() % 2;
  config.l2.slices = config.dram.channels = config.l2.halves * (1 + random() % 7);
  (random() % 2 ? config.l2.slices : config.dram.channels) *= 1 + random() % 73;
}

void changeTables(GpuConfig& config, std::mt19937_64& random) {
  constexpr ConfigKey kCycles{.most = kMaxLatency};
  MachineOp& op = config.machineOps[random() % config.machineOps.size()];
  op.latency = pickNumber(kCycles, random);
  op.busy.resize(random() % 3);
  for (MachineOp::Use& use : op.busy) {
    use.unit = random() % config.sm.units.size();
    use.cycles = pickNumber(kCycles, random);
  }
  auto& sequence = config.instructions[random() % config.instructions.size()].machineOps;
  sequence.resize(size_t{1} << random() % 9);
  for (uint16_t& index : sequence) index = random() % config.machineOps.size();
}

GpuConfig randomConfig(GpuConfig config, std::mt19937_64& random) {
  const auto pickName = [&](const auto& names) { return names[random() % names.size()]; };
  for (const ConfigKey& key : configKeys()) {
    if (key.policy)
      *std::get<PolicyConfig*>(key.field(config)) = {
          std::string(pickName(policyNames(*key.policy)))};
  }
  for (std::string* hash : {&config.l1.setHash, &config.l1.tagBankHash, &config.l2.setHash,
                            &config.dram.channelHash, &config.dram.bankHash})
    *hash = pickName(kHashNames);
  for (uint64_t changes = random() % 100; changes > 0; --changes) {
    GpuConfig changed = config;
    const uint64_t kind = random() % 40;
    (kind == 0 ? changePartitions : kind < 12 ? changeTables : changeKey)(changed, random);
    if (!findProblem(changed)) config = changed;
  }
  return config;
}

// With --gtest_shuffle, --gtest_random_seed chooses other configs.
TEST(RandomConfig, RunsTheKernelOrSaysWhyItDoesNotFit) {
  constexpr int kConfigs = 40;
  const test::ScratchFolder folder;
  folder.write("mix.ptx", kModule);
  const std::string manifest = folder.write("mix.yaml", kManifest);
  const GpuConfig bases[] = {loadConfig("h100", {"sm.count=4"}), loadConfig("v100", {"sm.count=3"}),
                             loadConfig("p100", {"sm.count=2"})};
  std::mt19937_64 random(GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed()
                                                 : 0);
  int ran = 0;
  for (int i = 0; i < kConfigs; ++i) {
    const RunOptions options{.config = randomConfig(bases[i % std::size(bases)], random),
                             .threads = 1,
                             .flushCaches = i % 4 < 2};
    SCOPED_TRACE(folder.write("config.yaml", configToYaml(options.config)));
    RunRecorder recorder(options);
    try {
      Workload workload(manifest, {}, options, recorder);
      workload.run();
      for (const auto& [met, message] : workload.checkExpectations()) EXPECT_TRUE(met) << message;
      ++ran;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("mix.yaml:8:5: error: "));
    }
  }
  EXPECT_GT(ran, kConfigs / 3);
}

}  // namespace
}  // namespace heddle::sim
