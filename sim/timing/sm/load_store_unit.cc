#include "sim/timing/sm/load_store_unit.h"

#include "sim/model/fibonacci_hash.h"
#include "sim/model/sectors.h"

namespace heddle::sim {
namespace {

using Kind = LineAccess::Kind;

// These only tune the host. It prefetches so many free MSHRs, and the data and tags of so many
// adjacent lines, since other warps tend to want those next.
constexpr unsigned kMshrsAhead = 10;
constexpr LineNumber kAdjacentLines = 8;

void countRequest(const TimingRequest& request, Counters& counters) {
  unsigned sectors = 0;
  for (const LineAccess& access : request.lines) sectors += sectorCount(access.sectors);
  const Kind kind = request.lines.front().kind;
  if (kind == Kind::Atomic) {
    ++counters[Counter::AtomicRequests];
  } else if (kind != Kind::Prefetch) {
    ++counters[kind == Kind::Store ? Counter::StoreRequests : Counter::LoadRequests];
    counters[kind == Kind::Store ? Counter::StoreSectors : Counter::LoadSectors] += sectors;
  }
}

}  // namespace

LoadStoreUnit::LoadStoreUnit(const GpuConfig& config, const SmPlace& place,
                             Interconnect& interconnect, Arena& arena)
    : config_(config),
      interconnect_(interconnect),
      sm_(place.index),
      gpc_(place.gpc),
      thread_(place.thread),
      requestSectorTime_(ticksOf(kSectorBytes) / config.interconnect.requestBytesPerCycle),
      shortestWrite_(ticksOf(config.interconnect.smallestWrite) /
                     config.interconnect.requestBytesPerCycle),
      ownSectorTime_(ticksOf(kSectorBytes) / config.interconnect.replyBytesPerCycle),
      queueCycles_(config.sm.loadStoreQueue),
      mshrLimit_(config.l1.missQueue),
      tagBankOf_(hashNamed(config.l1.tagBankHash), config.l1.tagsPerCycle),
      l1_(config.l1.size, config.l1.ways, config.l1.setHash,
          {"l1.replacement", config.l1.replacement}, arena),
      constants_(config.constantCache) {
  if (L1Policies::areNeeded(config, interconnect))
    policies_ = std::make_unique<L1Policies>(config, place.index, interconnect);
}

void LoadStoreUnit::takePolicyCounts(std::vector<PolicyCount>& counts) {
  l1_.takePolicyCounts(counts);
  if (policies_) policies_->takeCounts(counts);
}

void LoadStoreUnit::reset(Bytes carveout, Cycle coldMissLatency) {
  l1_.reset(config_.l1.size - carveout);
  constants_.reset(coldMissLatency);
}

// If too few replies are known to free an MSHR, it asks again in the next window.
Cycle LoadStoreUnit::mshrFreeAt() const {
  const size_t mustFinish = mshrsInUse() - mshrLimit_;
  return mustFinish < finishing_.size() ? finishing_[mustFinish].doneAt : windowEnd_;
}

void LoadStoreUnit::prefetchMshrs() const {
  prefetchOnHost(finishing_.data(), (finishing_.size() + 1) * sizeof(Finishing));
  mshrs_.prefetchFreeList();
  for (const L2Reply& reply : interconnect_.peekAtReplies(sm_))
    prefetchObject(mshrs_[reply.l1Mshr]);
}

void LoadStoreUnit::prefetchWaiters() const {
  for (const L2Reply& reply : interconnect_.peekAtReplies(sm_)) {
    const Waiter& waiter = mshrs_[reply.l1Mshr].waiter;
    prefetchOnHost<TimedWarp::kHotBytes>(waiter.warp);
    prefetchObject(waiters_[waiter.next]);
  }
}

void LoadStoreUnit::freeFinishedMshrs(Cycle now) {
  auto finished = finishing_.begin();
  for (; finished != finishing_.end() && finished->doneAt <= now; ++finished) {
    tmaMshrs_ -= finished->usesTma ? 1 : 0;
    mshrs_.remove(finished->mshr);
  }
  if (finished == finishing_.begin()) return;
  finishing_.erase(finishing_.begin(), finished);
  for (unsigned next = 0; next <= kMshrsAhead; ++next) mshrs_.prefetchFree(next);
}

void LoadStoreUnit::receive(Cycle start, Cycle end, std::vector<TimedWarp*>& unblocked) {
  if (start != windowEnd_ && isFullUntilReply()) sleptFullUntil_ = start;
  windowEnd_ = end;
  recentGroups_ = {};
  freeFinishedMshrs(start);
  const Tick backlog = replyPort_.freeAt - std::min(replyPort_.freeAt, ticksOf(start));
  replyPortUse_ = {};
  if (backlog == 0 && interconnect_.peekAtReplies(sm_).empty()) return;

  const std::span<const L2Reply> replies = interconnect_.takeReplies(sm_);
  inFlight_ -= replies.size();
  unsigned sectors = 0;
  for (const L2Reply& reply : replies) {
    Mshr& mshr = mshrs_[reply.l1Mshr];
    const Cycle doneAt = mshr.doneAt =
        cycleAtOrAfter(replyPort_.reserve(reply.arrival, mshr.replySectors * replySectorTime_));
    sectors += mshr.replySectors;
    finishing_.emplace_back() = {doneAt, reply.l1Mshr, mshr.waiter.usesTma};
    --mshr.stats->requestsInFlight;
    mshr.stats->lastReply = std::max(mshr.stats->lastReply, doneAt);
    // The warps that waited read the line in the order in which they asked, one in each cycle.
    Cycle readAt = doneAt;
    for (const Waiter* waiter = &mshr.waiter;; waiter = &waiters_[waiter->next]) {
      if (waiter->warp != nullptr &&
          waiter->warp->scoreboard.complete(waiter->slot, readAt++ + waiter->latency)) {
        unblocked.push_back(waiter->warp);
      }
      if (waiter->next == 0) break;
      waiters_.remove(waiter->next);
    }
  }
  const auto busy = static_cast<double>(backlog + sectors * replySectorTime_);
  replyPortUse_ = {std::min(busy / static_cast<double>(ticksOf(end - start)), 1.0),
                   replyPort_.freeAt, sectors};
}

[[gnu::always_inline]] inline uint32_t LoadStoreUnit::send(const LineAccess& access,
                                                           const Origin& origin, Cycle now) {
  const Waiter& waiter = origin.waiter;
  const unsigned count = sectorCount(access.sectors);
  const bool carriesData = access.kind == Kind::Store || access.kind == Kind::Atomic;
  const bool bringsData = access.kind != Kind::Store && access.kind != Kind::Prefetch &&
                          waiter.slot != Scoreboard::kStoreSlot;
  const auto line = static_cast<LineNumber>(access.line);
  WorkerStats& stats = origin.workerStats[thread_];
  const uint32_t index = mshrs_.take();
  mshrs_.prefetchFree(kMshrsAhead);
  Mshr& mshr = mshrs_[index];
  mshr.doneAt = kNever;
  mshr.stats = &stats;
  mshr.waiter = waiter;
  mshr.lastWaiter = 0;
  mshr.line = line;
  mshr.replySectors = bringsData ? count : 0;
  mshr.fillsL1 = access.kind == Kind::Load;
  ++stats.requestsInFlight;
  ++inFlight_;
  tmaMshrs_ += waiter.usesTma ? 1 : 0;

  Tick leaves = requestPort_.reserve(
      ticksOf(now),
      std::max(kTicksPerCycle,
               carriesData ? std::max(count * requestSectorTime_, shortestWrite_) : 0));
  if (waiter.warp != nullptr) {
    waiter.warp->scoreboard.expect(waiter.slot);
    waiter.warp->scoreboard.holdUntil(requestPort_.freeAt / kTicksPerCycle);
  }
  if (policies_) [[unlikely]]
    leaves = policies_->departs(access, index, leaves);
  interconnect_.send(thread_) = {.arrival = leaves + interconnect_.latency,
                                 .workerStats = origin.workerStats,
                                 .line = line,
                                 .l1Mshr = index,
                                 .write = access.write,
                                 .sm = sm_,
                                 .gpc = gpc_,
                                 .eviction = origin.l2Eviction,
                                 .sectors = access.sectors,
                                 .kind = access.kind,
                                 .atomicPasses = access.atomicPasses,
                                 .bytesPerSector = access.bytesPerSector,
                                 .floatBytes = access.floatBytes};
  return index;
}

inline CacheLine& LoadStoreUnit::lineFor(LineNumber number) {
  return l1_.findOrAllocate(number, [](const CacheLine& /*evicted*/) {});
}

// Returns when the sectors that need no reply are in the L1.
inline Cycle LoadStoreUnit::loadLine(const LineAccess& access, const Origin& origin, Cycle now,
                                     Counters& counters) {
  const Waiter& waiter = origin.waiter;
  CacheLine& line = lineFor(static_cast<LineNumber>(access.line));
  l1_.hint(line, origin.l1Eviction);
  const auto missing = static_cast<uint8_t>(access.sectors & ~line.present);
  counters[Counter::L1HitSectors] += sectorCount(access.sectors & line.present);
  counters[Counter::L1MissSectors] += sectorCount(missing);
  Cycle ready = now;
  // Sectors may still be on their way, unless their MSHR has finished or been used again.
  if (line.pending != 0) {
    Mshr& earlier = mshrs_[line.mshr];
    if (earlier.line != line.number || !earlier.fillsL1 || earlier.doneAt <= now) {
      line.pending = 0;
    } else if ((line.pending & access.sectors) != 0 && earlier.doneAt != kNever) {
      ready = earlier.doneAt;
    } else if ((line.pending & access.sectors) != 0) {
      const uint32_t added = waiters_.add(waiter);
      (earlier.lastWaiter == 0 ? earlier.waiter : waiters_[earlier.lastWaiter]).next = added;
      earlier.lastWaiter = added;
      waiter.warp->scoreboard.expect(waiter.slot);
    }
  }
  if (missing != 0) {
    line.mshr = send({.line = access.line, .sectors = missing}, origin, now);
    line.present |= missing;
    line.pending |= missing;
  }
  return ready;
}

void LoadStoreUnit::prefetchForLoad(const Spread& spread, std::span<const LineAccess> lines) {
  const bool usesL1 = lines.front().kind == Kind::Load;
  lookUps_ += usesL1 ? lines.size() : 0;
  if (spread.pattern == Spread::Pattern::Same || spread.highest >= kAdjacentLines * kLineBytes) {
    for (const LineAccess& access : lines.first(usesL1 ? lines.size() : 0))
      l1_.prefetch(static_cast<LineNumber>(access.line));
    prefetchOnHost(spread.place.host);
    interconnect_.expect(sm_, static_cast<LineNumber>(lines.front().line));
    return;
  }
  const LineNumber group = static_cast<LineNumber>(lines.front().line) / kAdjacentLines;
  if (std::exchange(recentGroups_[fibonacciHash<4>(group)], group) == group) return;
  for (LineNumber line = 0; line < (usesL1 ? kAdjacentLines : 0); ++line)
    l1_.prefetch(group * kAdjacentLines + line);
  // The next group is likely to be wanted too, by this block or by the one on the next SM.
  constexpr size_t kGroupBytes = kAdjacentLines * kLineBytes;
  prefetchOnHost<2 * kGroupBytes>(reinterpret_cast<const void*>(
      reinterpret_cast<uintptr_t>(spread.place.host) - spread.place.address % kGroupBytes));
}

Cycle LoadStoreUnit::accessLines(const TimingRequest& request, const Origin& origin, Cycle now,
                                 Cycle filled, Counters& counters) {
  countRequest(request, counters);
  for (const LineAccess& access : request.lines) {
    if (policies_) [[unlikely]]
      policies_->arrives(access, &access - request.lines.data(), origin.waiter.warp, now, l1_);
    if (access.kind == Kind::Load) {
      filled = std::max(filled, loadLine(access, origin, now, counters));
      continue;
    }
    if (access.isLocal) lineFor(static_cast<LineNumber>(access.line)).present |= access.sectors;
    if (access.kind == Kind::UncachedLoad)
      counters[Counter::L1MissSectors] += sectorCount(access.sectors);
    send(access, origin, now);
  }
  return filled;
}

void LoadStoreUnit::sendPrefetches(WorkerStats* workerStats, Cycle now) {
  PrefetchUnit& prefetcher = policies_->prefetcher;
  if (prefetcher.wanted.empty()) return;
  TimingRequest request;
  // No warp waits for it, but unlike a store it brings data.
  const Origin origin{.waiter = {.slot = Scoreboard::kStoreSlot + 1}, .workerStats = workerStats};
  Counters uncounted;  // The counters of loads and of the L1 are those of the warps alone.
  for (const auto [line, sectors] : prefetcher.wanted) {
    const CacheLine* held = l1_.peek(static_cast<LineNumber>(line));
    const auto missing = static_cast<uint8_t>(sectors & ~(held != nullptr ? held->present : 0));
    if (missing == 0) continue;
    const bool hasRoom = mshrsInUse() < mshrLimit_;
    prefetcher.count(hasRoom ? 1 : 0, hasRoom ? 0 : 1);
    if (!hasRoom) continue;
    request.lines = {{.line = line, .sectors = missing}};
    accessLines(request, origin, now, now, uncounted);
    l1_.peek(static_cast<LineNumber>(line))->isPrefetched = 1;
  }
  prefetcher.wanted.clear();
}

// The tags are in banks that each look up one line in a cycle, so the busiest bank sets the time.
uint32_t LoadStoreUnit::tagPasses(const TimingRequest& request) const {
  if (request.lines.size() == 1 || tagBankOf_.count() == 1) return request.lines.size();
  std::array<uint32_t, kWarpSize> depth{};
  uint32_t deepest = 0;
  for (const LineAccess& access : request.lines)
    deepest = std::max(deepest, ++depth[tagBankOf_(static_cast<LineNumber>(access.line))]);
  return deepest;
}

// A loop's compare-and-swap fails if any other update of its word came after its load. So a word
// takes one update in each trip, from whichever warp.
Cycle LoadStoreUnit::retryAtomics(const TimingRequest& request, Cycle start) {
  constexpr unsigned kTableBits = 10;
  retriedWords_.resize(1 << kTableBits);
  const Cycle trip = config_.shared.atomicRetryLatency;
  Cycle done = start + request.retryTrips * trip;
  for (const uint32_t word : request.retriedWords) {
    RetriedWord& entry = retriedWords_[fibonacciHash<kTableBits>(word)];
    if (entry.word != word) entry = {word};
    done = std::max(done, entry.updates.reserve(start, trip) + trip);
  }
  // The trips that it loses to other warps go through the pipeline too.
  const Cycle lostTrips = trip == 0 ? 0 : (done - start) / trip - request.retryTrips;
  pipelineFreeAt_ += lostTrips * TimingRequest::kPassesPerTrip;
  return done;
}

Cycle LoadStoreUnit::access(const TimingRequest& request, TimedWarp& warp, unsigned slot, Cycle now,
                            Counters& counters) {
  const Cycle extraLatency = warp.next->latency;
  const bool usesTma = request.group == AsyncKind::Bulk || request.group == AsyncKind::Signalled;
  uint32_t sharedPasses = request.sharedPasses;
  if (request.sharedBytes != 0)
    sharedPasses +=
        (request.sharedBytes + 4 * config_.shared.banks - 1) / (4 * config_.shared.banks);
  const uint32_t linePasses =
      request.lines.empty() ? 0 : std::max(request.l1Passes, tagPasses(request));
  const uint32_t passes = std::max(sharedPasses, linePasses);
  Cycle& freeAt = usesTma ? tmaFreeAt_ : pipelineFreeAt_;
  const Cycle start = std::max(now, freeAt);
  Cycle done = now;
  Cycle blockedUntil = 0;
  if (passes != 0) freeAt = start + passes;
  if (usesTma && !request.lines.empty()) {
    freeAt = std::max<Cycle>(freeAt, start + config_.sm.tmaCopyCycles);
    blockedUntil = now + config_.sm.tmaIssueInterval;
  }
  if (!usesTma) counters[Counter::LoadStorePasses] += passes;

  if (sharedPasses != 0) {
    ++counters[Counter::SharedRequests];
    counters[Counter::SharedPasses] += sharedPasses;
    counters[Counter::SharedBankConflicts] += request.sharedPasses - request.idealSharedPasses;
    done = freeAt - 1 +
           (request.remoteShared ? config_.shared.clusterLatency : config_.shared.latency);
  }
  if (!request.retriedWords.empty()) [[unlikely]]
    done = blockedUntil = std::max(done, retryAtomics(request, start));
  if (!request.constantAddresses.empty())
    done = std::max(done, constants_.read(request.constantAddresses, now));

  Scoreboard& scoreboard = warp.scoreboard;
  if (request.lines.empty()) {
    scoreboard.inMemory &= ~Scoreboard::bit(slot);
  } else {
    scoreboard.inMemory |= Scoreboard::bit(slot);
    const Origin origin{
        .waiter = {.warp = &warp,
                   .latency = static_cast<uint32_t>(config_.l1.latency + extraLatency),
                   .slot = static_cast<uint8_t>(slot),
                   .usesTma = usesTma},
        .workerStats = warp.workerStats,
        .l1Eviction = warp.next->l1Eviction,
        .l2Eviction = warp.next->l2Eviction};
    const Cycle filled = accessLines(request, origin, start, freeAt - 1, counters);
    done = std::max(done, filled + config_.l1.latency);
    if (policies_) [[unlikely]]
      sendPrefetches(warp.workerStats, start);
  }
  scoreboard.note(slot, done + extraLatency);
  return blockedUntil;
}

}  // namespace heddle::sim
