#include "sim/timing/memory/l2_cache.h"

#include <algorithm>
#include <array>

namespace heddle::sim {
namespace {

// These only tune the host. A preload finds the homes of so many lines in one step, and its threads
// count so many of them as the work of one partition.
constexpr size_t kPreloadedAtOnce = 1 << 15;
constexpr size_t kPreloadedInOnePart = 1 << 9;

}  // namespace

L2Cache::L2Cache(const GpuConfig& config, Interconnect& interconnect,
                 std::vector<const WriteLog*> logs, StepSharing& sharing, Arena& arena)
    : config_(config),
      interconnect_(interconnect),
      sharing_(sharing),
      logs_(std::move(logs)),
      nextEvents_(interconnect.partitions(), kNeverTick) {
  partitions_.reserve(interconnect.partitions());
  for (unsigned i = 0; i < interconnect.partitions(); ++i) {
    threadOf_.push_back(i % sharing.threads());
    partitions_.emplace_back(config, i, threadOf_[i], interconnect, logs_, arena);
  }
}

void L2Cache::advance(Tick horizon) {
  IndexSet due;
  interconnect_.listPartitionsWithRequests(due);
  unfinished_.forEach([&](unsigned index) {
    if (nextEvents_[index] < horizon) due.add(index);
  });
  if (due.empty()) return;

  sharing_.run(due.size(), [&](ThreadRange threads) {
    std::array<uint16_t, IndexSet::kCapacity> own;
    size_t size = 0;
    due.forEach([&](unsigned index) {
      own[size] = index;
      size += threads.contains(threadOf_[index]) ? 1 : 0;
    });
    for (size_t i = 0; i < size; ++i) {
      // The host fetches the next partitions while it works on this one.
      if (i + 2 < size) prefetchObject(partitions_[own[i + 2]]);
      if (i + 1 < size) partitions_[own[i + 1]].prefetchState();
      sharing_.attempt(threads, own[i],
                       [&] { nextEvents_[own[i]] = partitions_[own[i]].advance(horizon); });
    }
  });
  sharing_.throwFirstFault();

  due.forEach([&](unsigned index) {
    if (nextEvents_[index] == kNeverTick) {
      unfinished_.remove(index);
    } else {
      unfinished_.add(index);
    }
  });
  interconnect_.noteReplies();
}

void L2Cache::preloadOwn(ThreadRange threads, LineNumber first, size_t count) {
  std::array<uint32_t, 64> batch;
  for (size_t next = 0; next < count;) {
    size_t size = 0;
    for (; next < count && size < batch.size(); ++next) {
      batch[size] = next;
      size += threads.contains(threadOf_[homes_[next].partition]) ? 1 : 0;
    }
    for (const uint32_t i : std::span(batch.data(), size))
      partitions_[homes_[i].partition].prefetchTags(homes_[i].slice, first + i);
    for (const uint32_t i : std::span(batch.data(), size)) {
      sharing_.attempt(threads, i, [&] {
        partitions_[homes_[i].partition].preload(homes_[i].slice, first + i, kAllSectors);
      });
    }
  }
}

void L2Cache::preload(Address address, uint64_t bytes) {
  const Address end = address + bytes;
  const uint64_t endLine = (end - 1) / kLineBytes + 1;
  // Anything before the last two cachefuls would be evicted anyway.
  for (uint64_t line = (end - std::min(bytes, 2 * config_.l2.size)) / kLineBytes; line < endLine;
       line += kPreloadedAtOnce) {
    const size_t count = std::min<uint64_t>(endLine - line, kPreloadedAtOnce);
    homes_.resize(std::max(homes_.size(), count));
    sharing_.run(count / kPreloadedInOnePart, [&](ThreadRange threads) {
      const size_t from = count * threads.first / sharing_.threads();
      interconnect_.forEachHome(
          count * threads.end / sharing_.threads() - from,
          [&](size_t i) { return static_cast<LineNumber>(line + from + i); },
          [&](size_t i, Interconnect::Home home) { homes_[from + i] = home; });
    });
    sharing_.run(count / kPreloadedInOnePart, [&](ThreadRange threads) {
      preloadOwn(threads, static_cast<LineNumber>(line), count);
    });
    sharing_.throwFirstFault();
  }
}

void L2Cache::warm(std::span<UntimedAccess> accesses, UndoLog* undoLog) {
  const auto lineOf = [&](size_t i) { return static_cast<LineNumber>(accesses[i].access.line); };
  interconnect_.forEachHome(accesses.size(), lineOf, [&](size_t i, Interconnect::Home home) {
    accesses[i].home = home;
    partitions_[home.partition].prefetchTags(home.slice, lineOf(i), accesses[i].sm);
  });
  for (UntimedAccess& access : accesses) partitions_[access.home.partition].warm(access, undoLog);
}

void L2Cache::flush() { std::ranges::for_each(partitions_, &MemoryPartition::flush); }

uint64_t L2Cache::linesAllocated() const {
  uint64_t lines = 0;
  for (const MemoryPartition& partition : partitions_) lines += partition.linesAllocated();
  return lines;
}

Tick L2Cache::busyUntil() const {
  Tick latest = 0;
  for (const MemoryPartition& partition : partitions_)
    latest = std::max(latest, partition.busyUntil());
  return latest;
}

uint64_t L2Cache::queuedWriteBytes() const {
  uint64_t bytes = 0;
  for (const MemoryPartition& partition : partitions_) bytes += partition.queuedWriteBytes();
  return bytes;
}

std::vector<Tick> L2Cache::work() const {
  std::vector<Tick> work;
  work.reserve(config_.l2.slices);
  for (const MemoryPartition& partition : partitions_) partition.listWork(work);
  return work;
}

}  // namespace heddle::sim
