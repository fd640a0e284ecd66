#include <cuda_occupancy.h>
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "sim/config/load.h"
#include "sim/model/gpc_layout.h"
#include "tests/sim/test_gpu.h"

namespace heddle::sim {
namespace {

cudaOccDeviceProp propertiesOf(const GpuConfig& config) {
  cudaOccDeviceProp device;
  device.computeMajor = static_cast<int>(config.architecture / 10);
  device.computeMinor = static_cast<int>(config.architecture % 10);
  device.maxThreadsPerBlock = static_cast<int>(config.sm.maxThreadsPerBlock);
  device.maxThreadsPerMultiprocessor = static_cast<int>(config.sm.maxThreads);
  device.regsPerBlock = device.regsPerMultiprocessor = static_cast<int>(config.sm.registers);
  device.warpSize = kWarpSize;
  device.numSms = static_cast<int>(config.sm.count);
  device.sharedMemPerBlock = config.shared.defaultMaxPerBlock;
  device.sharedMemPerBlockOptin = config.shared.maxPerBlock;
  device.sharedMemPerMultiprocessor = config.shared.carveouts.back();
  device.reservedSharedMemPerBlock = config.shared.reservedPerBlock;
  return device;
}

int blocksByTheToolkit(const GpuConfig& config, const Launch& launch) {
  const cudaOccDeviceProp device = propertiesOf(config);
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = device.maxThreadsPerBlock;
  kernel.numRegs = static_cast<int>(*launch.registers);
  kernel.numBlockBarriers = static_cast<int>(launch.program->barriers);
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = config.shared.maxPerBlock;
  cudaOccDeviceState state;
  state.carveoutConfig = static_cast<int>(launch.carveoutPercent.value_or(-1));
  cudaOccResult result{};
  EXPECT_EQ(cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state,
                                                    static_cast<int>(launch.block.x),
                                                    launch.dynamicSharedBytes),
            CUDA_OCC_SUCCESS);
  return result.activeBlocksPerMultiprocessor;
}

TEST(Occupancy, IsThatOfTheToolkitsCalculatorOnEveryShippedConfig) {
  const auto program = std::make_shared<Program>();
  Launch launch{.program = program};
  for (const std::string& name : shippedConfigs()) {
    const GpuConfig config = loadConfig(name);
    std::mt19937 random(1);
    for (int i = 0; i < 4000; ++i) {
      program->barriers = random() % 2 == 0 ? 1 : random() % 17;
      launch.block.x = 1 + random() % (32 << random() % 6);
      launch.registers = 1 + random() % (i % 2 == 0 ? 64 : 255);
      launch.dynamicSharedBytes = random() % (1 << random() % 19);
      launch.carveoutPercent = i % 3 == 0 ? std::optional<uint32_t>(random() % 101) : std::nullopt;
      ASSERT_EQ(occupancyOf(config, launch).blocksPerSm, blocksByTheToolkit(config, launch))
          << fmt::format("{}: {} threads, {} registers, {} bytes, {} barriers", name,
                         launch.block.x, *launch.registers, launch.dynamicSharedBytes,
                         program->barriers);
    }
  }
}

TEST(Occupancy, CountsBarriersAsPtxasDoes) {
  TestGpu gpu;
  const auto barriers = [&](const std::string& body) {
    return gpu.launchOf({body}).program->barriers;
  };
  EXPECT_EQ(barriers("bar.warp.sync -1;"), 0);
  EXPECT_EQ(barriers("bar.sync 0;"), 1);
  EXPECT_EQ(barriers("bar.arrive 3, 32; barrier.sync 1;"), 4);
  EXPECT_EQ(barriers("setp.eq.u32 %p0, %t, 0; bar.red.popc.u32 %r2, 5, %p0;"), 6);
  EXPECT_EQ(barriers("shr.u32 %r2, %t, 5; bar.sync %r2, 32;"), 16);
}

TEST(Occupancy, KernelsOnOneSmShareItsBarriers) {
  TestGpu gpu({}, {"sm.count=1"});
  const Launch launch = gpu.launchOf({"bar.sync 15; nanosleep.u32 20000;", {3}});
  const Picoseconds alone = gpu.device.run(launch).duration;
  const Picoseconds start = gpu.device.now();
  gpu.device.start(launch);
  gpu.device.start(launch);
  while (!gpu.device.idle()) gpu.device.advance();
  EXPECT_GT(gpu.device.now() - start, alone * 3 / 2);
}

TEST(GpcLayout, DealsOutEverySmInPairs) {
  for (uint32_t count = 1; count <= 144; ++count) {
    for (const uint32_t perGpc : {1U, 2U, 7U, 16U, 18U}) {
      const GpcLayout layout({.count = count, .perGpc = perGpc, .perTpc = 2});
      const std::vector<unsigned> gpcs = layout.gpcOfEachSm();
      ASSERT_EQ(gpcs.size(), count);
      uint32_t pairs = 0;
      for (unsigned gpc = 0; gpc < layout.count(); ++gpc) {
        ASSERT_EQ(std::ranges::count(gpcs, gpc), layout.sizeOf(gpc));
        ASSERT_LE(layout.sizeOf(gpc), perGpc);
        pairs += layout.sizeOf(gpc) / 2;
      }
      EXPECT_TRUE(perGpc % 2 == 1 || pairs == count / 2) << count << " SMs";
    }
  }
}

// Blocks that wait for each other end only if they all run at once.
TEST(Occupancy, AllThePromisedClustersRunAtOnce) {
  const char* const meet = R"(
      mov.u32 %r2, %nctaid.x; red.global.add.u32 [%a], 1;
    wait: nanosleep.u32 1000; ld.volatile.global.u32 %r3, [%a]; setp.lt.u32 %p0, %r3, %r2; @%p0 bra wait;)";
  for (const bool functional : {false, true}) {
    TestGpu gpu({.functional = functional, .threads = 2, .maxCycles = 1'000'000}, {});
    for (const auto& [size, kib, expected] :
         {std::tuple(2U, 200U, 66U), {4, 200, 32}, {16, 200, 8}, {5, 100, 50}}) {
      const Address arrived = gpu.zeros(1);
      Launch launch = gpu.launchOf({meet, {size * expected}, {1}, {arrived}, "", Dim3{size}});
      launch.dynamicSharedBytes = kib << 10;
      launch.cooperative = true;
      EXPECT_EQ(gpu.device.run(launch).occupancy.clustersPerGpu, expected);
      EXPECT_EQ(gpu.download(arrived, 1).front(), size * expected);
      launch.grid.x += size;
      EXPECT_THROW(gpu.device.run(launch), LaunchError);
    }
  }
}

}  // namespace
}  // namespace heddle::sim
