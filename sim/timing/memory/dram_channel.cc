#include "sim/timing/memory/dram_channel.h"

#include <utility>

#include "sim/model/sectors.h"

namespace heddle::sim {
namespace {

// The built-in policy is first ready, first come, first served (FR-FCFS). It first serves any
// request for the row that was used last. Otherwise it takes the oldest whose bank is ready now, or
// else the one that will be ready soonest.
size_t rowHitsFirst(std::span<const DramRequest> requests, const DramBanks& banks, Tick now) {
  const auto hit = std::ranges::find(requests, banks.lastRow(), &DramRequest::row);
  if (hit != requests.end()) return hit - requests.begin();
  size_t best = 0;
  Tick soonest = kNeverTick;
  for (size_t i = 0; i < requests.size() && soonest > now; ++i) {
    const Tick ready = banks.readyAt(requests[i]);
    if (ready < soonest) best = i, soonest = ready;
  }
  return best;
}

}  // namespace

uint32_t linesPerDramRow(const DramConfig& config) {
  return config.rowSize * config.channels / kLineBytes;
}

DramBanks::DramBanks(const DramConfig& config, const SmClock& clock)
    : banks_(config.banks),
      idleLimit_(config.rowIdleLimit == 0 ? kNeverTick / 2 : clock.ticksIn(config.rowIdleLimit)),
      activate_(clock.ticksIn(config.activate)),
      rowChange_(clock.ticksIn(config.precharge + config.activate)),
      activationInterval_(clock.ticksIn(config.activateInterval)) {}

void DramBanks::use(const DramRequest& request, Tick until) {
  // Activations keep their interval from the requests' arrivals alone. So a bank that is slow to
  // come free holds up no other.
  if (!isOpen(request))
    nextActivation_ = std::max(nextActivation_, request.arrival) + activationInterval_;
  banks_[request.bank] = {until, request.row};
  lastRow_ = request.row;
}

std::span<const DramRequest> DramChannel::Queue::arrived(Tick now, size_t limit) {
  limit = std::min(limit, size());
  while (arrived_ < limit && (*this)[arrived_].arrival <= now) ++arrived_;
  return {&requests_[first_], arrived_};
}

DramRequest DramChannel::Queue::take(size_t index) {
  DramRequest* oldest = &requests_[first_];
  const DramRequest taken = oldest[index];
  std::move_backward(oldest, oldest + index, oldest + index + 1);
  --arrived_;
  ++first_;
  // To save the host time, the front is cut off only once it is half of the vector.
  if (first_ >= 16 && first_ >= size()) {
    requests_.erase(requests_.begin(),
                    requests_.begin() + static_cast<ptrdiff_t>(std::exchange(first_, 0)));
  }
  return taken;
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

DramRequest DramChannel::requestFor(LineNumber line, unsigned sectors, Tick arrival,
                                    uint32_t tag) const {
  const uint32_t row = line / linesPerRow_;
  const auto bank = static_cast<uint16_t>(bankOf_(row));
  return {arrival, row, tag, bank, static_cast<uint8_t>(sectors)};
}

// Delays a transfer past the refresh that is due. The whole channel refreshes at once, as soon as
// the bus is free. Earlier refreshes that fell while it was idle cost nothing.
Tick DramChannel::afterRefresh(Tick start) {
  if (start < nextRefresh_) return start;
  const Tick latest = start - (start - nextRefresh_) % refreshInterval_;
  nextRefresh_ = latest + refreshInterval_;
  return std::max(start, std::max(latest, busFreeAt_) + refreshDuration_);
}

size_t DramChannel::askPolicy(std::span<const DramRequest> requests, bool writes, Tick now) const {
  std::vector<DramCandidate> candidates;
  candidates.reserve(requests.size());
  for (const DramRequest& request : requests) {
    candidates.push_back({request.arrival, banks_.readyAt(request), request.row, request.bank,
                          request.sectors, writes, banks_.isOpen(request)});
  }
  const size_t choice = policy_.ask(&DramPolicy::choose, candidates, now);
  if (choice >= requests.size()) policy_.refuseChoice("request", choice, requests.size());
  return choice;
}

std::optional<DramChannel::Read> DramChannel::serve() {
  const Tick now = nextChoice();
  const bool writes = nextWrite() == now;
  if (writes) writesLeft_ = (writesLeft_ == 0 ? writesPerBatch_ : writesLeft_) - 1;
  Queue& queue = writes ? writes_ : reads_;
  const std::span<const DramRequest> arrived = queue.arrived(now, queueSize_);
  const size_t choice = policy_               ? askPolicy(arrived, writes, now)
                        : arrived.size() == 1 ? 0
                                              : rowHitsFirst(arrived, banks_, now);
  const DramRequest request = queue.take(choice);
  if (writes) queuedWriteSectors_ -= request.sectors;

  const Tick turned = busFreeAt_ + (std::exchange(wroteLast_, writes) != writes ? turnaround_ : 0);
  const bool hitRow = banks_.isOpen(request);
  const Tick start = afterRefresh(std::max({now, turned, banks_.readyAt(request)}));
  busFreeAt_ = start + request.sectors * sectorTime_;
  banks_.use(request, busFreeAt_);
  if (writes) return std::nullopt;
  return Read{request.tag, busFreeAt_ + latency_, hitRow};
}

}  // namespace heddle::sim
