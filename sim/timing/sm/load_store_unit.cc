#include "sim/timing/sm/load_store_unit.h"

#include "sim/timing/sectors.h"

namespace heddle::sim {
namespace {

using Kind = LineAccess::Kind;

void countRequest(const Demand& demand, Counters& counters) {
  unsigned sectors = 0;
  for (const LineAccess& access : demand.lines) sectors += sectorCount(access.sectors);
  const Kind kind = demand.lines.front().kind;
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
      ownSectorTime_(ticksOf(kSectorBytes) / config.interconnect.replyBytesPerCycle),
      l1_(config.l1.ways, config.l1.replacement, arena),
      constants_(config.constantCache) {}

void LoadStoreUnit::reset(Bytes carveout, Cycle coldLatency) {
  l1_.reset(config_.l1.size - carveout, CacheTags::Indexing::Prime);
  constants_.reset(coldLatency);
}

Cycle LoadStoreUnit::admitsAt() const {
  const Cycle queued =
      pipelineFreeAt_ - std::min<Cycle>(pipelineFreeAt_, config_.sm.loadStoreQueue);
  const size_t held = inFlight_ + finishing_.size() - bulkMisses_;
  if (held < config_.l1.missQueue) return queued;
  const size_t mustFinish = held - config_.l1.missQueue;
  return std::max(
      queued, mustFinish < finishing_.size() ? misses_[finishing_[mustFinish]].doneAt : windowEnd_);
}

void LoadStoreUnit::receive(Cycle start, Cycle end, std::vector<TimedWarp*>& unblocked) {
  windowEnd_ = end;
  repliedSectors_ = 0;
  l1_.prefetchFor(std::exchange(lookUps_, 0));
  auto finished = finishing_.begin();
  for (; finished != finishing_.end() && misses_[*finished].doneAt <= start; ++finished) {
    bulkMisses_ -= misses_[*finished].waiter.isBulk ? 1 : 0;
    misses_.remove(*finished);
  }
  finishing_.erase(finishing_.begin(), finished);
  Tick replying = replyPort_.freeAt - std::min(replyPort_.freeAt, ticksOf(start));
  const auto notePortUse = [&] {
    replyPortUse_ =
        std::min(static_cast<double>(replying) / static_cast<double>(ticksOf(end - start)), 1.0);
  };
  if (inFlight_ == 0) return notePortUse();

  interconnect_.replies.collect(sm_, replies_);
  const auto due = std::partition(replies_.begin(), replies_.end(), [&](const Reply& reply) {
    return reply.arrival >= ticksOf(end);
  });
  for (const Reply& reply : std::span(due, replies_.end()))
    __builtin_prefetch(&misses_[reply.miss]);
  std::sort(due, replies_.end());
  for (const Reply& reply : std::span(due, replies_.end()))
    prefetchBytes(misses_[reply.miss].waiter.warp, TimedWarp::kHotBytes);
  for (const Reply& reply : std::span(due, replies_.end())) {
    Miss& miss = misses_[reply.miss];
    miss.doneAt =
        cycleAtOrAfter(replyPort_.reserve(reply.arrival, miss.replySectors * replySectorTime_));
    replying += miss.replySectors * replySectorTime_;
    repliedSectors_ += miss.replySectors;
    finishing_.push_back(reply.miss);
    --inFlight_;
    --miss.share->requestsInFlight;
    miss.share->lastReply = std::max(miss.share->lastReply, miss.doneAt);
    for (const Waiter* waiter = &miss.waiter;; waiter = &waiters_[waiter->next]) {
      if (waiter->warp->scoreboard.complete(waiter->slot, miss.doneAt + waiter->latency))
        unblocked.push_back(waiter->warp);
      if (waiter->next == 0) break;
      waiters_.remove(waiter->next);
    }
  }
  replies_.erase(due, replies_.end());
  notePortUse();
}

uint32_t LoadStoreUnit::send(const LineAccess& access, const Waiter& waiter, Cycle now) {
  const unsigned count = sectorCount(access.sectors);
  const bool carriesData = access.kind == Kind::Store || access.kind == Kind::Atomic;
  const bool bringsData = access.kind != Kind::Store && access.kind != Kind::Prefetch &&
                          waiter.slot != Scoreboard::kStoreSlot;
  TimedWarp& warp = *waiter.warp;
  const auto line = static_cast<LineNumber>(access.line);
  const uint32_t miss = misses_.add({.share = warp.share,
                                     .waiter = waiter,
                                     .line = line,
                                     .replySectors = static_cast<uint8_t>(bringsData ? count : 0),
                                     .fillsL1 = access.kind == Kind::Load});
  warp.scoreboard.expect(waiter.slot);
  ++warp.share->requestsInFlight;
  ++inFlight_;
  bulkMisses_ += waiter.isBulk ? 1 : 0;

  const Tick leaves = requestPort_.reserve(
      ticksOf(now), std::max(kTicksPerCycle, carriesData ? count * requestSectorTime_ : 0));
  warp.scoreboard.holdUntil(requestPort_.freeAt / kTicksPerCycle);
  outgoing_.push_back({.arrival = leaves + interconnect_.latency,
                       .shares = warp.shares,
                       .line = line,
                       .miss = miss,
                       .write = access.write,
                       .sm = sm_,
                       .gpc = gpc_,
                       .sectors = access.sectors,
                       .kind = access.kind,
                       .atomicPasses = access.atomicPasses});
  return miss;
}

void LoadStoreUnit::postRequests() {
  interconnect_.forEachHome(
      outgoing_.size(), [&](size_t i) { return outgoing_[i].line; },
      [&](size_t i, Interconnect::Home home) {
        interconnect_.requests.post(thread_, home.partition, outgoing_[i]).slice = home.slice;
      });
  outgoing_.clear();
}

CacheLine& LoadStoreUnit::lineFor(LineNumber number, TimedWarp& warp, Cycle now) {
  ++lookUps_;
  if (CacheLine* found = l1_.find(number)) return *found;
  CacheLine evicted;
  CacheLine& line = l1_.insert(number, evicted);
  if (evicted.dirty != 0) {
    send({.line = evicted.number, .sectors = evicted.dirty, .kind = Kind::Store},
         {.warp = &warp, .slot = Scoreboard::kStoreSlot}, now);
  }
  return line;
}

// Returns when the sectors that need no reply are in the L1.
Cycle LoadStoreUnit::loadLine(const LineAccess& access, const Waiter& waiter, Cycle now,
                              Counters& counters) {
  CacheLine& line = lineFor(static_cast<LineNumber>(access.line), *waiter.warp, now);
  const auto missing = static_cast<uint8_t>(access.sectors & ~line.held);
  counters[Counter::L1HitSectors] += sectorCount(access.sectors & line.held);
  counters[Counter::L1MissSectors] += sectorCount(missing);
  Cycle ready = now;
  if (line.onOrder != 0) {
    Miss& earlier = misses_[line.fill];
    if (earlier.line != line.number || !earlier.fillsL1 || earlier.doneAt <= now) {
      line.onOrder = 0;
    } else if ((line.onOrder & access.sectors) != 0 && earlier.doneAt != kNever) {
      ready = earlier.doneAt;
    } else if ((line.onOrder & access.sectors) != 0) {
      Waiter added = waiter;
      added.next = earlier.waiter.next;
      earlier.waiter.next = waiters_.add(added);
      waiter.warp->scoreboard.expect(waiter.slot);
    }
  }
  if (missing != 0) {
    line.fill = send({.line = access.line, .sectors = missing}, waiter, now);
    line.held |= missing;
    line.onOrder |= missing;
  }
  return ready;
}

// The tags are in banks that each look up one line a cycle. A line's bank is the exclusive or of
// all the digits of its number, in base `banks`, so that any power-of-two stride reaches every
// bank.
uint32_t LoadStoreUnit::tagPasses(const Demand& demand) const {
  const unsigned banks = config_.l1.tagsPerCycle;
  if (demand.lines.size() == 1 || banks == 1) return demand.lines.size();
  std::array<uint32_t, kWarpSize> depth{};
  uint32_t deepest = 0;
  for (const LineAccess& access : demand.lines) {
    auto folded = static_cast<LineNumber>(access.line);
    for (unsigned shift = std::countr_zero(banks); shift < 32; shift *= 2)
      folded ^= folded >> shift;
    deepest = std::max(deepest, ++depth[folded & (banks - 1)]);
  }
  return deepest;
}

void LoadStoreUnit::access(const Demand& demand, TimedWarp& warp, unsigned slot, Cycle now,
                           Cycle extraLatency, Counters& counters) {
  const bool isBulk = demand.group == AsyncKind::Bulk || demand.group == AsyncKind::Signalled;
  uint32_t sharedPasses = demand.sharedPasses;
  if (demand.sharedBytes != 0)
    sharedPasses +=
        (demand.sharedBytes + 4 * config_.shared.banks - 1) / (4 * config_.shared.banks);
  const uint32_t linePasses =
      demand.lines.empty() ? 0 : std::max(demand.l1Passes, tagPasses(demand));
  const uint32_t passes = std::max(sharedPasses, linePasses);
  Cycle& freeAt = isBulk ? copyEngineFreeAt_ : pipelineFreeAt_;
  const Cycle start = std::max(now, freeAt);
  Cycle done = now;
  if (passes != 0) freeAt = start + passes;
  if (!isBulk) counters[Counter::LoadStorePasses] += passes;

  if (sharedPasses != 0) {
    ++counters[Counter::SharedRequests];
    counters[Counter::SharedPasses] += sharedPasses;
    counters[Counter::SharedBankConflicts] += demand.sharedPasses - demand.idealSharedPasses;
    done =
        freeAt - 1 + (demand.remoteShared ? config_.shared.clusterLatency : config_.shared.latency);
  }
  if (!demand.constantAddresses.empty())
    done = std::max(done, constants_.read(demand.constantAddresses, now));

  Scoreboard& scoreboard = warp.scoreboard;
  if (demand.lines.empty()) {
    scoreboard.inMemory &= ~Scoreboard::bit(slot);
  } else {
    scoreboard.inMemory |= Scoreboard::bit(slot);
    countRequest(demand, counters);
    const Waiter waiter{.warp = &warp,
                        .latency = static_cast<uint32_t>(config_.l1.latency + extraLatency),
                        .slot = static_cast<uint8_t>(slot),
                        .isBulk = isBulk};
    Cycle filled = freeAt - 1;
    for (const LineAccess& access : demand.lines) {
      if (access.kind == Kind::Load) {
        filled = std::max(filled, loadLine(access, waiter, start, counters));
      } else if (access.isLocal) {
        CacheLine& line = lineFor(static_cast<LineNumber>(access.line), warp, start);
        line.held |= access.sectors;
        line.dirty |= access.sectors;
      } else {
        if (access.kind == Kind::UncachedLoad)
          counters[Counter::L1MissSectors] += sectorCount(access.sectors);
        send(access, waiter, start);
      }
    }
    done = std::max(done, filled + config_.l1.latency);
  }
  scoreboard.note(slot, done + extraLatency);
}

}  // namespace heddle::sim
