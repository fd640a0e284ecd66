// What a MemoryPartition does only for policies and observers.
#include "sim/model/memory_events.h"
#include "sim/model/sectors.h"
#include "sim/timing/memory/memory_partition.h"

namespace heddle::sim {

void MemoryPartition::watch(std::span<Observer* const> observers, bool logsLoads) {
  watch_ = std::make_unique<Watch>(Watch{observers, logsLoads});
  for (unsigned i = 0; i < channels_.size() && !observers.empty(); ++i) {
    channels_[i].onServe = [this, i](uint32_t tag, DramUse use) {
      use.line = lineOfNumber(use.isWrite ? tag : lineOfRead(tag));
      use.channel = i * interconnect_.partitions() + index_;
      for (Observer* observer : watch_->observers) observer->dramAccessed(use);
    };
  }
}

void MemoryPartition::describe(unsigned slice, const MemoryAccess& access) {
  for (const unsigned half : {0U, halves_ - 1}) slices_[slice ^ half].tags.describe(access);
}

bool MemoryPartition::screen(const L2Request& request) {
  const bool isPrefetch = request.sm == L2Request::kNoSm;
  MemoryAccess access = isPrefetch ? MemoryAccess{.line = lineOfNumber(request.line),
                                                  .sectors = request.sectors,
                                                  .kind = AccessKind::Prefetch}
                                   : interconnect_.descriptionOf(request);
  access.cycle = cycleAtOrAfter(request.arrival);
  describe(request.slice, access);

  CacheLine* line = slices_[request.slice].tags.peek(request.line);
  const bool reads = request.kind != AccessKind::Store && request.kind != AccessKind::Atomic;
  if (reads && !isPrefetch && isFar(request.sm, request.slice)) {
    CacheLine* copy = slices_[request.slice ^ 1].tags.peek(request.line);
    if (copy != nullptr && (request.sectors & ~copy->present) == 0) line = copy;
  }
  const uint8_t hitSectors = line != nullptr ? line->present & request.sectors : 0;
  const unsigned slice = (request.slice / halves_ * interconnect_.partitions() + index_) * halves_ +
                         request.slice % halves_;
  for (Observer* observer : watch_->observers) observer->l2Accessed({access, slice, hitSectors});

  if (isPrefetch) {
    if (hitSectors != request.sectors) servePrefetch(request, request.sectors & ~hitSectors);
  } else if (watch_->logsLoads && reads) {
    watch_->loads.push_back(
        {request.arrival, access, PrefetchUnit::noteLoad(line, request.sectors)});
  }
  return !isPrefetch;
}

// A prefetch takes the port as a read does, but never stalls the slice for an MSHR.
void MemoryPartition::servePrefetch(const L2Request& request, unsigned missing) {
  Slice& home = slices_[request.slice];
  const Tick start = std::max(request.arrival, home.port.freeAt);
  if (!home.mshrs.empty() && home.mshrs[home.nextMshr].doneAt > start) {
    ++watch_->droppedPrefetches;
    return;
  }
  ++watch_->issuedPrefetches;
  home.port.reserve(start, shortestRead_);
  home.work += shortestRead_;
  CacheLine& line = lineIn(request.slice, request.line, [&](const CacheLine& evicted) {
    if (evicted.dirty != 0)
      writeBack(request.slice, evicted, start, request.workerStats[thread_].counters);
  });
  line.isPrefetched = 1;
  fetch(request.slice, line, missing, start, request);
}

void MemoryPartition::takePolicyCounts(std::vector<PolicyCount>& counts) {
  for (Slice& slice : slices_) slice.tags.takePolicyCounts(counts);
  for (DramChannel& channel : channels_) channel.takePolicyCounts(counts);
}

}  // namespace heddle::sim
