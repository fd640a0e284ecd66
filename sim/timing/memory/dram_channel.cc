#include "sim/timing/memory/dram_channel.h"

#include <utility>

#include "sim/model/sectors.h"

namespace heddle::sim {

uint32_t linesPerDramRow(const DramConfig& config) {
  return config.rowSize * config.channels / kLineBytes;
}

DramChannel::DramChannel(const GpuConfig& config, unsigned phase)
    : banks_(config.dram, SmClock(config.sm.clock)),
      policy_("dram.policy", config.dram.policy),
      queueSize_(config.dram.queue),
      writesPerBatch_(config.dram.writesPerBatch()),
      maxQueuedWrites_(config.dram.maxQueuedWrites()),
      linesPerRow_(linesPerDramRow(config.dram)),
      bankOf_(hashNamed(config.dram.bankHash), config.dram.banks, kGoldenRatio32) {
  const DramConfig& dram = config.dram;
  const SmClock clock(config.sm.clock);
  // The bus moves `channelBits` twice in each of its cycles.
  sectorTime_ = clock.ticksIn(kSectorBytes * 8, dram.clock, 2ULL * dram.channelBits);
  latency_ = clock.ticksIn(dram.latency);
  turnaround_ = clock.ticksIn(dram.turnaround);
  refreshInterval_ = std::max<Tick>(clock.ticksIn(dram.refreshInterval), 1);
  refreshDuration_ = clock.ticksIn(dram.refreshDuration);
  nextRefresh_ = refreshInterval_ * phase / dram.channels;
}

// Delays a transfer past the refresh that is due. The whole channel refreshes at once, as soon as
// the bus is free. Earlier refreshes that fell while it was idle cost nothing.
Tick DramChannel::afterRefresh(Tick start) {
  if (start < nextRefresh_) return start;
  const Tick latest = start - (start - nextRefresh_) % refreshInterval_;
  nextRefresh_ = latest + refreshInterval_;
  return std::max(start, std::max(latest, busFreeAt_) + refreshDuration_);
}

DramQueue::Place DramChannel::askPolicy(const DramQueue& queue, bool writes, Tick now) const {
  const std::vector<DramQueue::Place> places = queue.admitted();
  std::vector<DramCandidate> candidates;
  candidates.reserve(places.size());
  for (const DramQueue::Place place : places) {
    const DramRequest& request = queue.at(place);
    candidates.push_back({request.arrival, banks_.readyAt(request), request.row, request.bank,
                          request.sectors, writes, banks_.isOpen(request)});
  }
  const size_t choice = policy_.ask(&DramPolicy::choose, candidates, now);
  if (choice >= places.size()) policy_.refuseChoice("request", choice, places.size());
  return places[choice];
}

std::optional<DramChannel::Read> DramChannel::serve() {
  const Tick now = nextChoice();
  const bool writes = nextWrite() == now;
  if (writes) writesLeft_ = (writesLeft_ == 0 ? writesPerBatch_ : writesLeft_) - 1;
  DramQueue& queue = writes ? writes_ : reads_;
  const bool turns = std::exchange(wroteLast_, writes) != writes;
  if (turns) queue.tidy(banks_);
  queue.admit(now, queueSize_, banks_);
  const DramRequest request =
      queue.take(policy_ ? askPolicy(queue, writes, now) : queue.rowHitsFirst(banks_, now));
  if (writes) queuedWriteSectors_ -= request.sectors;

  const Tick turned = busFreeAt_ + (turns ? turnaround_ : 0);
  const bool hitRow = banks_.isOpen(request);
  const Tick start = afterRefresh(std::max({now, turned, banks_.readyAt(request)}));
  busFreeAt_ = start + request.sectors * sectorTime_;
  banks_.use(request, busFreeAt_);
  if (onServe) [[unlikely]] {
    onServe(request.tag, {.bank = request.bank,
                          .row = request.row,
                          .bytes = request.sectors * kSectorBytes,
                          .isWrite = writes,
                          .hitRow = hitRow,
                          .queuedAt = cycleAtOrAfter(request.arrival),
                          .start = cycleAtOrAfter(start),
                          .end = cycleAtOrAfter(busFreeAt_)});
  }
  if (writes ? writesLeft_ == 0 : queue.needsTidying()) queue.tidy(banks_);
  if (writes) return std::nullopt;
  return Read{request.tag, busFreeAt_ + latency_, hitRow};
}

}  // namespace heddle::sim
