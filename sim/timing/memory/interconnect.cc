#include "sim/timing/memory/interconnect.h"

#include "sim/timing/memory/slice_hash.h"

namespace heddle::sim {
namespace {

unsigned partitionsOf(const GpuConfig& config) {
  return std::min(config.l2.slices, config.dram.channels) / config.l2.halves;
}

}  // namespace

Interconnect::Interconnect(const GpuConfig& config, unsigned threads)
    : latency(ticksOf(config.interconnect.latency)),
      requests(partitionsOf(config), threads),
      replies(config.sm.count, threads),
      partitions_(partitionsOf(config)),
      roundTrip_(std::max<Cycle>(
          (2 * latency + SmClock(config.sm.clock).ticksIn(config.l2.latency, l2ClockOf(config))) /
              kTicksPerCycle,
          1)),
      sliceOf_(compileSliceHash(config.l2)) {
  // With two halves, slices 2n and 2n + 1 are twins. Such pairs are dealt to the partitions in
  // turn, and a slice's lowest bit still gives its half there.
  const unsigned halves = config.l2.halves;
  for (unsigned slice = 0; slice < config.l2.slices; ++slice) {
    const unsigned pair = slice / halves;
    homes_.push_back(
        {pair % partitions_, static_cast<uint16_t>(pair / partitions_ * halves + slice % halves)});
  }
}

}  // namespace heddle::sim
