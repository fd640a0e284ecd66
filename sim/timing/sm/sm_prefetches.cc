// The host runs many SMs in turn, whose state does not fit in its cache. This fetches it ahead of
// use. It only tunes the host, and no simulated cache is involved.

#include "sim/timing/sm/late_loads.h"
#include "sim/timing/sm/sm.h"

namespace heddle::sim {
namespace {

// So much of a Warp and of a Block is in constant use.
constexpr size_t kHotWarpBytes = 128;
constexpr size_t kHotBlockBytes = 128;

std::span<const std::byte> bytesAt(const void* first, size_t count) {
  return {static_cast<const std::byte*>(first), count};
}

}  // namespace

void Sm::listPrefetches(Cycle end) {
  std::array<const TimedWarp*, kMaxSubCores * kMaxWarpsPerSubCore> due;
  size_t count = 0;
  for (const SubCore& subCore : subCores_)
    subCore.forEachDue(end, [&](const TimedWarp& warp) { due[count++] = &warp; });
  for (const TimedWarp* warp : std::span(due.data(), count)) prefetches_.add(warp->registers);
  loadStore_.prefetchL1(prefetches_);
  // What all warps share is worth fetching only for many of them.
  constexpr size_t kManyWarps = 8;
  if (count >= kManyWarps) {
    prefetches_.add(bytesAt(this, sizeof(Processor)));
    for (const Block& block : blocks_) prefetches_.add(bytesAt(&block, kHotBlockBytes));
  }
  for (const TimedWarp* warp : std::span(due.data(), count)) {
    prefetches_.add(bytesAt(warp->warp, kHotWarpBytes));
    prefetches_.add(bytesAt(warp, TimedWarp::kHotBytes));
  }
}

void Sm::loadLater(Warp& warp, const Uop& uop, const Spread& spread, Transfer transfer) {
  lateLoads_->add(warp, uop, spread, transfer, now + config_.l1.latency);
}

}  // namespace heddle::sim
