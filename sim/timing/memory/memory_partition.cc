#include "sim/timing/memory/memory_partition.h"

#include <algorithm>
#include <iterator>

#include "sim/model/sectors.h"

namespace heddle::sim {
namespace {

using Kind = AccessKind;

// A DRAM read's tag has its slice, and below that its MSHR in this many bits.
constexpr unsigned kMshrBits = 16;
// These only tune the host, which prefetches for so many MSHRs, requests and writes ahead.
constexpr unsigned kMshrsAhead = 8;
constexpr size_t kRequestsAhead = 10;
constexpr size_t kWritesAhead = 10;

}  // namespace

Cycle meanDramCycles(const GpuConfig& config) {
  const SmClock clock(config.sm.clock);
  const DramConfig& dram = config.dram;
  const Tick far = clock.ticksIn(config.l2.farLatency, l2ClockOf(config));
  return clock.cyclesIn(dram.latency + (dram.rowIdleLimit == 0 ? dram.precharge : 0) +
                        dram.activate) +
         cycleAtOrAfter(far - far / config.l2.halves);
}

MemoryPartition::MemoryPartition(const GpuConfig& config, unsigned index, unsigned thread,
                                 Interconnect& interconnect, std::span<const WriteLog* const> logs,
                                 Scratch& scratch, Arena& arena)
    : interconnect_(interconnect),
      scratch_(scratch),
      logs_(logs),
      index_(index),
      thread_(thread),
      halves_(config.l2.halves),
      mshrsPerSlice_(std::min(config.l2.missQueue, 1U << kMshrBits)),
      dirtyWays_(config.l2.dirtyWays),
      sectorsPerBurst_(config.dram.accessSize / kSectorBytes),
      sliceBytes_(config.l2.size / config.l2.slices),
      interleaveShift_(std::countr_zero(config.dram.channelInterleave / kLineBytes)),
      channelInHalf_(hashNamed(config.dram.channelHash),
                     config.dram.channels / interconnect.partitions() / halves_, kGoldenRatio32) {
  const L2Config& l2 = config.l2;
  const SmClock clock(config.sm.clock);
  const Hertz l2Clock = l2ClockOf(config);
  const auto portTime = [&](Bytes bytes) {
    return std::max(clock.ticksIn(1, l2Clock), clock.ticksIn(bytes, l2Clock, l2.bytesPerCycle));
  };
  shortestRead_ = portTime(l2.smallestRead);
  shortestWrite_ = portTime(l2.smallestWrite);
  fillSectorTime_ =
      l2.fillBytesPerCycle == 0 ? 0 : clock.ticksIn(kSectorBytes, l2Clock, l2.fillBytesPerCycle);
  sectorTime_ = clock.ticksIn(kSectorBytes, l2Clock, l2.bytesPerCycle);
  linkSectorTime_ = clock.ticksIn(kSectorBytes, l2Clock, l2.linkBytesPerCycle);
  atomicTime_ = clock.ticksIn(kSectorBytes, l2Clock, l2.atomicBytesPerCycle);
  floatAtomicTime_ = std::max(atomicTime_, clock.ticksIn(l2.floatAtomicInterval, l2Clock));
  atomicLineTime_ = clock.ticksIn(l2.atomicLineInterval, l2Clock);
  farLatency_ = clock.ticksIn(l2.farLatency, l2Clock);
  // No reply may fall in the window of its request.
  replyLatency_ = std::max(clock.ticksIn(l2.latency, l2Clock) + interconnect.latency,
                           ticksOf(interconnect.roundTrip()) - interconnect.latency);

  const unsigned partitions = interconnect.partitions();
  for (unsigned i = 0; i < l2.slices / partitions; ++i) {
    slices_.push_back(
        {.coalescer = RequestCoalescer(l2.mergedReads, clock.ticksIn(l2.latency, l2Clock)),
         .tags = CacheTags(sliceBytes_, l2.ways, l2.setHash, {"l2.replacement", l2.replacement},
                           arena)});
  }
  for (unsigned i = 0; i < config.dram.channels / partitions; ++i)
    channels_.emplace_back(config, i * partitions + index);
  flush();
}

void MemoryPartition::flush() {
  for (Slice& slice : slices_) slice.tags.reset(sliceBytes_);
}

Tick MemoryPartition::busyUntil() const {
  Tick latest = 0;
  for (const Slice& slice : slices_) latest = std::max(latest, slice.port.freeAt);
  return latest;
}

uint64_t MemoryPartition::queuedWriteBytes() const {
  uint64_t sectors = 0;
  for (const DramChannel& channel : channels_) sectors += channel.queuedWriteSectors();
  return sectors * kSectorBytes;
}

void MemoryPartition::listWork(std::vector<Tick>& work) const {
  for (const Slice& slice : slices_) work.push_back(slice.work);
}

DramChannel& MemoryPartition::channelOf(unsigned slice, LineNumber line) {
  const unsigned half = slice & (halves_ - 1);
  if (channels_.size() == halves_) return channels_[half];
  return channels_[channelInHalf_(line >> interleaveShift_) * halves_ + half];
}

unsigned MemoryPartition::roundToBursts(unsigned sectors) const {
  // Each sector brings the other of its pair: the even bits are copied up and the odd ones down. So
  // 0b0100 becomes 0b1100.
  if (sectorsPerBurst_ == 2) return sectors | (sectors & 0b0101) << 1 | (sectors & 0b1010) >> 1;
  return sectorsPerBurst_ > 2 ? kAllSectors : sectors;
}

inline void MemoryPartition::post(uint32_t sm, uint32_t l1Mshr, bool crosses, Tick ready) {
  interconnect_.reply(thread_, {ready + replyLatency_ + (crosses ? farLatency_ : 0), l1Mshr, sm});
}

inline void MemoryPartition::settle(Mshr& mshr) {
  if (!std::exchange(mshr.isUnsettled, false)) return;
  ++mshr.workerStats[thread_].counters[mshr.hitRow ? Counter::DramRowHits : Counter::DramRowMisses];
  if (!mshr.hasWaiters) return;
  for (const Waiter* waiter = &mshr.waiter;; waiter = &waiters_[waiter->next]) {
    post(waiter->sm, waiter->l1Mshr, waiter->crosses,
         mshr.answer(waiter->notBefore, waiter->transfer));
    if (waiter->next == 0) break;
    waiters_.remove(waiter->next);
  }
}

LineNumber MemoryPartition::lineOfRead(uint32_t tag) const {
  return slices_[tag >> kMshrBits].mshrLines[tag % (1U << kMshrBits)];
}

void MemoryPartition::stepChannel(DramChannel& channel) {
  const std::optional<DramChannel::Read> read = channel.serve();
  if (!read) return;
  Mshr& mshr = slices_[read->tag >> kMshrBits].mshrs[read->tag % (1U << kMshrBits)];
  prefetchObject(mshr);
  if (Mshr* earlier = std::exchange(unsettled_[readsScheduled_++ % unsettled_.size()], &mshr))
    settle(*earlier);
  mshr.doneAt = read->doneAt;
  mshr.hitRow = read->hitRow;
  mshr.isUnsettled = true;
}

void MemoryPartition::writeBack(unsigned slice, CacheLine line, Tick now, Counters& counters) {
  DramChannel& channel = channelOf(slice, line.number);
  // With the write queue full, the slice stalls until the channel has made room.
  while (channel.writesAreFull()) {
    stepChannel(channel);
    slices_[slice].port.reserve(channel.busFreeAt(), 0);
  }
  const unsigned sectors = sectorCount(roundToBursts(line.dirty));
  channel.write(line.number, sectors, now);
  counters[Counter::DramWriteBytes] += sectors * kSectorBytes;
}

[[gnu::always_inline]] inline CacheLine& MemoryPartition::lineIn(unsigned slice, LineNumber number,
                                                                 Tick now, Counters& counters) {
  return lineIn(slice, number, [&](const CacheLine& evicted) {
    if (evicted.dirty != 0) writeBack(slice, evicted, now, counters);
  });
}

// The atomic unit is pipelined. A floating-point sum takes several of its cycles, which shows only
// when the next needs its result: for lanes at one word, or for requests to one line in a row.
// Meanwhile the slice serves other requests.
Tick MemoryPartition::sum(const L2Request& request, Slice& home, Tick now) const {
  const unsigned inTurn = request.atomicPasses - sectorCount(request.sectors) + 1;
  return home.summedAt = now + inTurn * floatAtomicTime_;
}

void MemoryPartition::fetch(unsigned slice, CacheLine& line, unsigned sectors, Tick now,
                            const L2Request& request) {
  Slice& home = slices_[slice];
  if (home.mshrs.empty()) [[unlikely]] {
    home.mshrs.resize(mshrsPerSlice_);
    home.mshrLines.resize(mshrsPerSlice_);
  }
  // The line's earlier sectors have arrived if their MSHR is done, or has gone to another line.
  if (home.mshrLines[line.mshr] != line.number || home.mshrs[line.mshr].doneAt <= now)
    line.pending = 0;

  const uint32_t index = home.nextMshr;
  home.nextMshr = index + 1 == mshrsPerSlice_ ? 0 : index + 1;
  Mshr& mshr = home.mshrs[index];
  prefetchOnHost(&mshr + kMshrsAhead);
  // If the oldest MSHR is still in use, all are, and the slice stalls until that one is free.
  while (mshr.doneAt == kNeverTick) stepChannel(channelOf(slice, home.mshrLines[index]));
  if (mshr.doneAt > now) now = home.port.reserve(mshr.doneAt, 0);
  settle(mshr);
  mshr.doneAt = kNeverTick;
  mshr.workerStats = request.workerStats;
  mshr.answers = {};
  mshr.hasWaiters = false;
  home.mshrLines[index] = line.number;

  const unsigned moved = roundToBursts(sectors);
  // The data will take the slice again as it arrives. That is booked now, to keep bookings in
  // order.
  home.port.reserve(now, sectorCount(moved) * fillSectorTime_);
  home.work += sectorCount(moved) * fillSectorTime_;
  line.pending |= moved & ~line.present;
  line.present |= moved;
  line.mshr = index;
  channelOf(slice, line.number)
      .read(line.number, sectorCount(moved), now, slice << kMshrBits | index);
  request.workerStats[thread_].counters[Counter::DramReadBytes] +=
      sectorCount(moved) * kSectorBytes;
}

[[gnu::always_inline]] inline void MemoryPartition::reply(const L2Request& request, Slice& home,
                                                          const CacheLine& line, Tick notBefore,
                                                          Tick transfer, bool crosses) {
  if ((line.pending & request.sectors) == 0 || request.kind == Kind::Store ||
      home.mshrLines[line.mshr] != line.number) {
    return post(request.sm, request.l1Mshr, crosses, notBefore);
  }
  Mshr& mshr = home.mshrs[line.mshr];
  if (mshr.doneAt != kNeverTick) {
    settle(mshr);
    return post(request.sm, request.l1Mshr, crosses, mshr.answer(notBefore, transfer));
  }
  const uint32_t added = mshr.hasWaiters ? waiters_.take() : 0;
  if (added != 0) (mshr.lastWaiter == 0 ? mshr.waiter : waiters_[mshr.lastWaiter]).next = added;
  (added == 0 ? mshr.waiter : waiters_[added]) = {notBefore, transfer,   request.l1Mshr,
                                                  0,         request.sm, crosses};
  mshr.lastWaiter = added;
  mshr.hasWaiters = true;
}

void MemoryPartition::dropCopy(unsigned slice, CacheLine& line) {
  if (line.isCopied == 0) return;
  line.isCopied = 0;
  if (CacheLine* copy = slices_[slice ^ 1].tags.find(line.number)) copy->present = 0;
}

template <AccessKind kKind>
inline void MemoryPartition::serveAs(const L2Request& request) {
  Counters& counters = request.workerStats[thread_].counters;
  const unsigned count = sectorCount(request.sectors);
  constexpr bool kWrites = kKind == Kind::Store || kKind == Kind::Atomic;
  Slice& home = slices_[request.slice];
  const bool goesFar = isFar(request.sm, request.slice);
  Slice& near = slices_[request.slice ^ (goesFar ? 1 : 0)];
  const bool merges =
      !kWrites && near.coalescer.joins(request, std::max(request.arrival, near.port.freeAt));
  counters[merges                 ? Counter::L2MergedSectors
           : !kWrites             ? Counter::L2ReadSectors
           : kKind == Kind::Store ? Counter::L2WriteSectors
                                  : Counter::L2AtomicSectors] += count;
  const bool countsHits = !kWrites && !merges;
  // Within the L2, a store moves only the bytes that it writes.
  const auto timeOf = [&](unsigned sectors, Tick sectorTime) {
    return kWrites ? sectors * sectorTime * request.bytesPerSector / kSectorBytes
                   : sectors * sectorTime;
  };
  const Tick shortest = kWrites ? shortestWrite_ : shortestRead_;
  const Tick transfer = merges ? 0 : std::max(shortest, timeOf(count, sectorTime_));
  Tick ready = request.arrival;
  CacheLine* copy = nullptr;
  if (goesFar) {
    ready = near.port.reserve(ready, transfer);
    near.work += transfer;
    if (kKind != Kind::Atomic) {
      copy = &lineIn(request.slice ^ 1, request.line, ready, counters);
      near.tags.hint(*copy, request.eviction);
    }
    if (!kWrites && (request.sectors & ~copy->present) == 0) {
      if (countsHits) counters[Counter::L2ReadHitSectors] += count;
      reply(request, home, *copy, ready, transfer, false);
      return;
    }
    const unsigned crossing = kWrites ? count : sectorCount(roundToBursts(request.sectors));
    ready = (kWrites ? near : home).link.reserve(ready, timeOf(crossing, linkSectorTime_));
  }

  // The request books each resource from its own arrival, so that the bookings stay in order, and
  // then waits for the slowest.
  const bool changesLine =
      kKind == Kind::Atomic && std::exchange(home.lastAtomic, request.line) != request.line;
  const unsigned passes =
      kKind != Kind::Atomic ? 0
                            : request.atomicPasses * (request.floatBytes == sizeof(double) ? 2 : 1);
  const Tick service =
      std::max({passes * atomicTime_, transfer, changesLine ? atomicLineTime_ : 0});
  const Tick now = home.port.reserve(request.arrival, service);
  home.work += service;
  CacheLine& line = lineIn(request.slice, request.line, now, counters);
  home.tags.hint(line, request.eviction);
  const unsigned missing = request.sectors & ~line.present;
  if (countsHits) counters[Counter::L2ReadHitSectors] += count - sectorCount(missing);
  if (missing != 0 && kKind != Kind::Store) fetch(request.slice, line, missing, now, request);
  if (kWrites) {
    if (CacheLine* old = lineToClean(request.slice, line)) {
      writeBack(request.slice, *old, now, counters);
      old->dirty = 0;
    }
    line.present |= request.sectors;
    line.dirty |= request.sectors;
    if (copy == nullptr) dropCopy(request.slice, line);
  }
  // The near half keeps a copy. Its pending sectors are tracked by the home slice's MSHR.
  if (copy != nullptr) {
    line.isCopied = 1;
    copy->present |= kWrites ? request.sectors : roundToBursts(request.sectors) & line.present;
    copy->pending = line.pending;
    copy->mshr = line.mshr;
  }
  Tick worked = kKind == Kind::Atomic ? now + service : now;
  if (kKind == Kind::Atomic && request.floatBytes != 0) {
    const Tick start = changesLine ? now : std::max(now, home.summedAt);
    worked = std::max(worked, sum(request, home, start));
    // Sums that wait for each other keep the atomic unit busy for longer than the port.
    if (!changesLine) home.work += std::max(home.summedAt - start, service) - service;
  }
  // The SM's own half acknowledges a store, so only other replies cross back from the far half.
  const bool crosses = goesFar && kKind != Kind::Store;
  reply(request, home, line, std::max(ready, worked), transfer, crosses);
}

void MemoryPartition::serve(const L2Request& request) {
  if (request.kind == Kind::Store) return serveAs<Kind::Store>(request);
  if (request.kind == Kind::Atomic) return serveAs<Kind::Atomic>(request);
  serveAs<Kind::Load>(request);
}

void MemoryPartition::prefetchParts() const {
  prefetchOnHost(slices_.data(), slices_.size() * sizeof(Slice));
  prefetchOnHost(channels_.data(), channels_.size() * sizeof(DramChannel));
}

void MemoryPartition::prefetchQueues() const {
  PacedPrefetcher& prefetcher = scratch_.prefetcher;
  prefetcher.finish();
  for (const DramChannel& channel : channels_) channel.prefetch(prefetcher);
  for (const Slice& slice : slices_) {
    if (slice.mshrs.empty()) continue;
    prefetcher.add(std::span(slice.mshrLines));
    prefetchOnHost<kMshrsAhead / 2 * sizeof(Mshr)>(&slice.mshrs[slice.nextMshr]);
  }
  prefetcher.add(std::span(heldOver_));
  interconnect_.peekAtRequests(index_,
                               [&](std::span<const L2Request> some) { prefetcher.add(some); });
}

inline void MemoryPartition::prefetchFor(const L2Request& request) const {
  prefetchTags(request.slice, request.line, request.sm);
  const Slice& near = slices_[request.slice ^ (isFar(request.sm, request.slice) ? 1 : 0)];
  near.coalescer.prefetch(request);
  scratch_.prefetcher.step();
}

// Every request that arrives before the horizon is known by now. Later ones wait, since the next
// window may send some that arrive before them.
void MemoryPartition::serveUntil(Tick horizon, std::span<const L2Request> fresh) {
  std::span<const L2Request> requests = fresh;
  if (!heldOver_.empty()) {
    std::vector<L2Request>& merged = scratch_.merged;
    merged.resize(std::max(merged.size(), heldOver_.size() + fresh.size()));
    requests = {merged.begin(), std::merge(heldOver_.begin(), heldOver_.end(), fresh.begin(),
                                           fresh.end(), merged.begin())};
  }
  const auto later =
      std::partition_point(requests.begin(), requests.end(),
                           [&](const L2Request& one) { return one.arrival < horizon; });
  const std::span due(requests.begin(), later);
  pipelineOnHost<kRequestsAhead>(
      due, [&](const L2Request& request) { prefetchFor(request); },
      [&](const L2Request& request) {
        if (!watch_ || screen(request)) [[likely]]
          serve(request);
      });
  heldOver_.assign(later, requests.end());
}

// Stores and atomics take effect here, in an order that does not depend on the host's threads.
void MemoryPartition::commitWrites(std::span<const L2Request> fresh) {
  using Write = Scratch::Write;
  std::vector<Write>& writes = scratch_.writes;
  writes.resize(std::max(writes.size(), fresh.size()));
  size_t count = 0;
  for (const L2Request& request : fresh) {
    writes[count] = {request.write, request.sm};
    count += request.write != WriteLog::kNone ? 1 : 0;
  }
  pipelineOnHost<kWritesAhead>(
      std::span(writes).first(count),
      [&](const Write& write) { logs_[write.sm]->prefetch(write.entry); },
      [&](const Write& write) { logs_[write.sm]->prefetchContents(write.entry); },
      [&](const Write& write) { logs_[write.sm]->commit(write.entry); });
}

Tick MemoryPartition::advance(Tick horizon) {
  const std::span<const L2Request> fresh = interconnect_.takeRequests(thread_, index_);
  commitWrites(fresh);
  serveUntil(horizon, fresh);
  Tick nextEvent = heldOver_.empty() ? kNeverTick : heldOver_.front().arrival;
  for (DramChannel& channel : channels_) {
    while (channel.nextChoice() < horizon) stepChannel(channel);
    nextEvent = std::min(nextEvent, channel.nextChoice());
  }
  for (size_t left = std::min(std::exchange(readsScheduled_, 0), unsettled_.size()); left != 0;
       --left)
    settle(*std::exchange(unsettled_[left - 1], nullptr));
  return nextEvent;
}

}  // namespace heddle::sim
