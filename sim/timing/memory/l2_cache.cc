#include "sim/timing/memory/l2_cache.h"

#include <algorithm>
#include <array>

#include "sim/timing/policies/registry.h"

namespace heddle::sim {
namespace {

// These only tune the host. A preload finds the homes of so many lines in one step, and its threads
// count so many of them as the work of one partition.
constexpr size_t kPreloadedAtOnce = 1 << 15;
constexpr size_t kPreloadedInOnePart = 1 << 9;
// The host prefetches the tags for so many untimed accesses ahead.
constexpr size_t kLinesAhead = 20;

}  // namespace

L2Cache::L2Cache(const GpuConfig& config, Interconnect& interconnect,
                 std::vector<const WriteLog*> logs, StepSharing& sharing, Arena& arena,
                 std::vector<Observer*> observers)
    : config_(config),
      interconnect_(interconnect),
      sharing_(sharing),
      logs_(std::move(logs)),
      scratch_(sharing.threads()),
      nextEvents_(interconnect.partitions(), kNeverTick),
      observers_(std::move(observers)) {
  interconnect.prefetchTags = [this](Interconnect::Home home, LineNumber line, unsigned sm) {
    partitions_[home.partition].prefetchTags(home.slice, line, sm);
  };
  partitions_.reserve(interconnect.partitions());
  for (unsigned i = 0; i < interconnect.partitions(); ++i) {
    threadOf_.push_back(i % sharing.threads());
    partitions_.emplace_back(config, i, threadOf_[i], interconnect, logs_, scratch_[threadOf_[i]],
                             arena);
  }
  if (config.l2.prefetcher.name != builtInPolicy(PolicyKind::Prefetcher))
    prefetcher_ = std::make_unique<L2Prefetcher>(config, interconnect, sharing.threads());
  if (!interconnect.carriesDescriptions()) return;
  for (MemoryPartition& partition : partitions_)
    partition.watch(observers_, prefetcher_ != nullptr);
}

void L2Cache::takePolicyCounts(std::vector<PolicyCount>& counts) {
  for (MemoryPartition& partition : partitions_) partition.takePolicyCounts(counts);
  if (prefetcher_) prefetcher_->takeCounts(counts);
}

void L2Cache::advance(Tick horizon) {
  due_.clear();
  interconnect_.listPartitionsWithRequests(due_);
  unfinished_.forEach([&](unsigned index) {
    if (nextEvents_[index] < horizon) due_.add(index);
  });
  if (due_.empty()) return;

  sharing_.run(due_.sizeUpTo(StepSharing::kLeastParts), [&](ThreadRange threads) {
    std::array<uint16_t, IndexSet::kCapacity> own;
    size_t size = 0;
    due_.forEach([&](unsigned index) {
      own[size] = index;
      size += threads.contains(threadOf_[index]) ? 1 : 0;
    });
    const auto advanceOne = [&](unsigned index) {
      sharing_.attempt(threads, index,
                       [&] { nextEvents_[index] = partitions_[index].advance(horizon); });
    };
    if (size == 1) return advanceOne(own[0]);
    pipelineOnHost<1>(
        std::span(own.data(), size), [&](unsigned index) { prefetchObject(partitions_[index]); },
        [&](unsigned index) { partitions_[index].prefetchParts(); },
        [&](unsigned index) { partitions_[index].prefetchQueues(); }, advanceOne);
  });
  sharing_.throwFirstFault();

  due_.forEach([&](unsigned index) {
    if (nextEvents_[index] == kNeverTick) {
      unfinished_.remove(index);
    } else {
      unfinished_.add(index);
    }
  });
  interconnect_.noteReplies();
}

void L2Cache::preloadOwn(ThreadRange threads, LineNumber first, size_t count) {
  std::array<uint32_t, 1024> batch;
  for (size_t next = 0; next < count;) {
    size_t size = 0;
    for (; next < count && size < batch.size(); ++next) {
      batch[size] = next;
      size += threads.contains(threadOf_[homes_[next].partition]) ? 1 : 0;
    }
    pipelineOnHost<kLinesAhead>(
        std::span(batch.data(), size),
        [&](uint32_t i) {
          partitions_[homes_[i].partition].prefetchTags(homes_[i].slice, first + i);
        },
        [&](uint32_t i) {
          sharing_.attempt(threads, i, [&] {
            partitions_[homes_[i].partition].preload(homes_[i].slice, first + i, kAllSectors);
          });
        });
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
  interconnect_.forEachHome(accesses.size(), lineOf,
                            [&](size_t i, Interconnect::Home home) { accesses[i].home = home; });
  pipelineOnHost<kLinesAhead>(
      accesses,
      [&](const UntimedAccess& one) {
        partitions_[one.home.partition].prefetchTags(
            one.home.slice, static_cast<LineNumber>(one.access.line), one.sm);
      },
      [&](UntimedAccess& one) { partitions_[one.home.partition].warm(one, undoLog); });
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
