#include "sim/timing/memory/memory_partition.h"

#include <algorithm>
#include <iterator>

#include "sim/timing/sectors.h"

namespace heddle::sim {
namespace {

using Kind = LineAccess::Kind;

constexpr unsigned kFillBits = 16;

}  // namespace

Cycle meanDramCycles(const GpuConfig& config) {
  const SmClock clock(config.sm.clock);
  const DramConfig& dram = config.dram;
  const Tick far = clock.ticksIn(config.l2.farLatency, l2ClockOf(config));
  return clock.cyclesIn(dram.latency + dram.precharge + dram.activate) +
         cycleAtOrAfter(far - far / config.l2.halves);
}

MemoryPartition::MemoryPartition(const GpuConfig& config, unsigned index, unsigned thread,
                                 Interconnect& interconnect, std::span<const WriteLog* const> logs,
                                 Arena& arena)
    : interconnect_(interconnect),
      logs_(logs),
      index_(index),
      thread_(thread),
      halves_(config.l2.halves),
      sectorsPerAccess_(config.dram.accessSize / kSectorBytes),
      sliceBytes_(config.l2.size / config.l2.slices) {
  const L2Config& l2 = config.l2;
  const SmClock clock(config.sm.clock);
  const Hertz l2Clock = l2ClockOf(config);
  cycleTime_ = clock.ticksIn(1, l2Clock);
  sectorTime_ = clock.ticksIn(kSectorBytes, l2Clock, l2.bytesPerCycle);
  linkSectorTime_ = clock.ticksIn(kSectorBytes, l2Clock, l2.linkBytesPerCycle);
  atomicTime_ = clock.ticksIn(kSectorBytes, l2Clock, l2.atomicBytesPerCycle);
  farLatency_ = clock.ticksIn(l2.farLatency, l2Clock);
  // No reply may fall in the window of its request.
  replyLatency_ = std::max(clock.ticksIn(l2.latency, l2Clock) + interconnect.latency,
                           ticksOf(interconnect.roundTrip()) - interconnect.latency);

  const unsigned partitions = interconnect.partitions();
  for (unsigned i = 0; i < l2.slices / partitions; ++i) {
    slices_.push_back({.tags = CacheTags(l2.ways, l2.replacement, arena),
                       .fills = std::vector<Fill>(std::min(l2.missQueue, 1U << kFillBits)),
                       .merger = ReadMerger(l2.mergedReads, clock.ticksIn(l2.latency, l2Clock))});
  }
  for (unsigned i = 0; i < config.dram.channels / partitions; ++i)
    channels_.emplace_back(config, i * partitions + index);
  flush();
}

void MemoryPartition::flush() {
  for (Slice& slice : slices_) slice.tags.reset(sliceBytes_, CacheTags::Indexing::Golden);
}

inline CacheLine& MemoryPartition::lineIn(unsigned slice, LineNumber number, CacheLine& evicted) {
  CacheTags& tags = slices_[slice].tags;
  if (CacheLine* found = tags.find(number)) return *found;
  ++linesBrought_;
  return tags.insert(number, evicted);
}

void MemoryPartition::preload(unsigned slice, LineNumber number, unsigned sectors) {
  CacheLine evicted;
  CacheLine& line = lineIn(slice, number, evicted);
  line.held |= sectors;
  dropCopy(slice, line);
}

void MemoryPartition::warm(UntimedAccess& untimed, UndoLog* undoLog) {
  const LineAccess& access = untimed.access;
  const unsigned slice = untimed.home.slice;
  const auto number = static_cast<LineNumber>(access.line);
  const auto bring = [&](unsigned into) -> CacheLine& {
    if (undoLog != nullptr) slices_[into].tags.saveSetOf(number, *undoLog);
    CacheLine evicted;
    CacheLine& line = lineIn(into, number, evicted);
    untimed.dramWriteSectors += sectorCount(evicted.dirty);
    return line;
  };
  const bool writes = access.kind == Kind::Store || access.kind == Kind::Atomic;
  const unsigned sectors =
      access.kind == Kind::Store ? access.sectors : wholeAccesses(access.sectors);
  const bool copies = ((untimed.sm ^ slice) & (halves_ - 1)) != 0 && access.kind != Kind::Atomic;
  if (copies) {
    CacheLine& copy = bring(slice ^ 1);
    const bool hits = !writes && (access.sectors & ~copy.held) == 0;
    if (hits) return;
    copy.held |= sectors;
  }
  CacheLine& line = bring(slice);
  if (access.kind != Kind::Store && (access.sectors & ~line.held) != 0)
    untimed.dramReadSectors = sectorCount(sectors & ~line.held);
  line.held |= sectors;
  line.dirty |= writes ? access.sectors : 0;
  if (copies) {
    line.isCopied = 1;
  } else if (writes && line.isCopied != 0) {
    if (undoLog != nullptr) slices_[slice ^ 1].tags.saveSetOf(number, *undoLog);
    dropCopy(slice, line);
  }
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
  const uint64_t choices = channels_.size() / halves_;
  return channels_[(uint64_t{line / 4 * 0x9e3779b9U} * choices >> 32) * halves_ + half];
}

unsigned MemoryPartition::wholeAccesses(unsigned sectors) const {
  if (sectorsPerAccess_ == 2) return sectors | (sectors & 0b0101) << 1 | (sectors & 0b1010) >> 1;
  return sectorsPerAccess_ > 2 ? kAllSectors : sectors;
}

void MemoryPartition::stepChannel(DramChannel& channel) {
  const std::optional<DramChannel::Read> read = channel.serve();
  if (!read) return;
  Fill& fill = slices_[read->tag >> kFillBits].fills[read->tag % (1U << kFillBits)];
  fill.doneAt = read->doneAt;
  ++fill.shares[thread_].counters[read->hitRow ? Counter::DramRowHits : Counter::DramRowMisses];
  for (uint32_t index = std::exchange(fill.firstWaiter, 0); index != 0;
       index = waiters_[index].next) {
    const Waiter& waiter = waiters_[index];
    interconnect_.replies.post(
        thread_, waiter.sm, {std::max(fill.doneAt, waiter.notBefore) + waiter.delay, waiter.miss});
    waiters_.remove(index);
  }
}

CacheLine& MemoryPartition::lineIn(unsigned slice, LineNumber number, Tick now,
                                   Counters& counters) {
  CacheLine evicted;
  CacheLine& line = lineIn(slice, number, evicted);
  if (evicted.dirty != 0) {
    DramChannel& channel = channelOf(slice, evicted.number);
    while (channel.writesAreFull()) {
      stepChannel(channel);
      slices_[slice].port.reserve(channel.busFreeAt(), 0);
    }
    const unsigned sectors = sectorCount(wholeAccesses(evicted.dirty));
    channel.write(evicted.number, sectors, now);
    counters[Counter::DramWriteBytes] += sectors * kSectorBytes;
  }
  return line;
}

void MemoryPartition::fetch(unsigned slice, CacheLine& line, unsigned sectors, Tick now,
                            const Request& request) {
  Slice& home = slices_[slice];
  const Fill& earlier = home.fills[line.fill];
  if (line.onOrder != 0 && (earlier.line != line.number || earlier.doneAt <= now)) line.onOrder = 0;

  const uint32_t index = home.nextFill;
  home.nextFill = index + 1 == home.fills.size() ? 0 : index + 1;
  Fill& fill = home.fills[index];
  // With its miss queue full, the slice stalls.
  while (fill.doneAt == kNeverTick) stepChannel(channelOf(slice, fill.line));
  if (fill.doneAt > now) now = home.port.reserve(fill.doneAt, 0);
  fill = {.doneAt = kNeverTick, .shares = request.shares, .line = line.number};

  const unsigned moved = wholeAccesses(sectors);
  line.onOrder |= moved & ~line.held;
  line.held |= moved;
  line.fill = index;
  channelOf(slice, line.number)
      .read(line.number, sectorCount(moved), now, slice << kFillBits | index);
  request.shares[thread_].counters[Counter::DramReadBytes] += sectorCount(moved) * kSectorBytes;
}

void MemoryPartition::reply(const Request& request, Slice& home, const CacheLine& line,
                            Tick notBefore, Tick delay) {
  delay += replyLatency_;
  if ((line.onOrder & request.sectors) != 0 && request.kind != Kind::Store) {
    Fill& fill = home.fills[line.fill];
    if (fill.line == line.number && fill.doneAt == kNeverTick) {
      fill.firstWaiter =
          waiters_.add({notBefore, delay, request.miss, fill.firstWaiter, request.sm});
      return;
    }
    if (fill.line == line.number) notBefore = std::max(notBefore, fill.doneAt);
  }
  interconnect_.replies.post(thread_, request.sm, {notBefore + delay, request.miss});
}

void MemoryPartition::dropCopy(unsigned slice, CacheLine& line) {
  if (line.isCopied == 0) return;
  line.isCopied = 0;
  if (CacheLine* copy = slices_[slice ^ 1].tags.find(line.number)) copy->held = 0;
}

void MemoryPartition::serve(const Request& request) {
  Counters& counters = request.shares[thread_].counters;
  const unsigned count = sectorCount(request.sectors);
  const bool writes = request.kind == Kind::Store || request.kind == Kind::Atomic;
  Slice& home = slices_[request.slice];
  const bool isFar = ((request.sm ^ request.slice) & (halves_ - 1)) != 0;
  Slice& near = slices_[request.slice ^ (isFar ? 1 : 0)];
  const bool merges =
      !writes && near.merger.joins(request, std::max(request.arrival, near.port.freeAt));
  counters[merges                        ? Counter::L2MergedSectors
           : !writes                     ? Counter::L2ReadSectors
           : request.kind == Kind::Store ? Counter::L2WriteSectors
                                         : Counter::L2AtomicSectors] += count;
  const bool countsHits = !writes && !merges;
  const Tick transfer = merges ? 0 : std::max(cycleTime_, count * sectorTime_);
  Tick ready = request.arrival;
  CacheLine* copy = nullptr;
  if (isFar) {
    ready = near.port.reserve(ready, transfer);
    near.work += transfer;
    if (request.kind != Kind::Atomic)
      copy = &lineIn(request.slice ^ 1, request.line, ready, counters);
    if (!writes && (request.sectors & ~copy->held) == 0) {
      if (countsHits) counters[Counter::L2ReadHitSectors] += count;
      reply(request, home, *copy, ready, 0);
      return;
    }
    const unsigned crossing = writes ? count : sectorCount(wholeAccesses(request.sectors));
    ready = (writes ? near : home).link.reserve(ready, crossing * linkSectorTime_);
  }

  // Each server is reserved in order of arrival, and the request waits for the slowest.
  const Tick service = std::max(request.atomicPasses * atomicTime_, transfer);
  const Tick now = home.port.reserve(request.arrival, service);
  home.work += service;
  CacheLine& line = lineIn(request.slice, request.line, now, counters);
  const unsigned missing = request.sectors & ~line.held;
  if (countsHits) counters[Counter::L2ReadHitSectors] += count - sectorCount(missing);
  if (missing != 0 && request.kind != Kind::Store)
    fetch(request.slice, line, missing, now, request);
  if (writes) {
    line.held |= request.sectors;
    line.dirty |= request.sectors;
    if (copy == nullptr) dropCopy(request.slice, line);
  }
  if (copy != nullptr) {
    line.isCopied = 1;
    copy->held |= writes ? request.sectors : wholeAccesses(request.sectors) & line.held;
    copy->onOrder = line.onOrder;
    copy->fill = line.fill;
  }
  const Tick worked = request.kind == Kind::Atomic ? now + service : now;
  // The SM's own half acknowledges a store.
  const bool crosses = isFar && request.kind != Kind::Store;
  reply(request, home, line, std::max(ready, worked), crosses ? farLatency_ : 0);
}

void MemoryPartition::advance(Tick horizon) {
  const auto heldOver = static_cast<ptrdiff_t>(queue_.size());
  interconnect_.requests.collect(index_, queue_);
  const std::span fresh(queue_.begin() + heldOver, queue_.end());
  for (const Request& request : fresh) {
    prefetchTags(request.slice, request.line, request.sm);
    if (request.write != WriteLog::kNone) logs_[request.sm]->prefetch(request.write);
  }
  std::sort(fresh.begin(), fresh.end());
  for (const Request& request : fresh) {
    if (request.write != WriteLog::kNone) logs_[request.sm]->commit(request.write);
  }
  if (heldOver != 0 && !fresh.empty()) {
    merged_.clear();
    std::merge(queue_.begin(), queue_.begin() + heldOver, fresh.begin(), fresh.end(),
               std::back_inserter(merged_));
    queue_.swap(merged_);
  }

  auto next = queue_.begin();
  for (; next != queue_.end() && next->arrival < horizon; ++next) serve(*next);
  queue_.erase(queue_.begin(), next);
  nextEvent_ = queue_.empty() ? kNeverTick : queue_.front().arrival;
  for (DramChannel& channel : channels_) {
    while (channel.nextChoice() < horizon) stepChannel(channel);
    nextEvent_ = std::min(nextEvent_, channel.nextChoice());
  }
}

}  // namespace heddle::sim
