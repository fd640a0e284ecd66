#include "sim/workload/copy_time.h"

#include <algorithm>

namespace heddle::sim {
namespace {

Picoseconds timeToMove(uint64_t bytes, BytesPerSecond bandwidth) {
  return __uint128_t{bytes} * 1'000'000'000'000 / bandwidth;
}

}  // namespace

Picoseconds copyTime(const GpuConfig& config, CopyKind kind, uint64_t bytes) {
  const BytesPerSecond dram =
      config.dram.clock * 2 * config.dram.channels * config.dram.channelBits / 8;
  if (crossesHostLink(kind)) {
    return config.hostLink.latency + timeToMove(bytes, std::min(config.hostLink.bandwidth, dram));
  }
  return config.launch.overhead + timeToMove(kind == CopyKind::Fill ? bytes : 2 * bytes, dram);
}

}  // namespace heddle::sim
