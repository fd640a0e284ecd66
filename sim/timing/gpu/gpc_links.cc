#include "sim/timing/gpu/gpc_links.h"

#include "sim/model/gpc_layout.h"

namespace heddle::sim {
namespace {

constexpr double kCatchUpWindows = 8;

}  // namespace

GpcLinks::GpcLinks(const GpuConfig& config) : links_(GpcLayout(config.sm).count()) {
  const Bytes rate = config.interconnect.gpcBytesPerCycle;
  if (rate == 0) return;
  const Tick atOneByte = SmClock(config.sm.clock).ticksIn(kSectorBytes, l2ClockOf(config));
  sectorTime_ = static_cast<double>(atOneByte) / static_cast<double>(rate);
}

void GpcLinks::apportion(std::span<const std::unique_ptr<Sm>> sms, std::span<const unsigned> busy,
                         Cycle start, Cycle end) {
  if (sectorTime_ == 0) return;
  for (Link& link : links_) link = {.repliesEndAt = ticksOf(end), .wire = link.wire};
  for (const unsigned sm : busy) {
    Link& link = links_[sms[sm]->place().gpc];
    const LoadStoreUnit& unit = sms[sm]->loadStore();
    link.portsInUse += unit.replyPortUse();
    link.repliesEndAt = std::max(link.repliesEndAt, unit.repliesEndAt());
    link.wire.reserve(ticksOf(start), static_cast<Tick>(unit.repliedSectors() * sectorTime_));
  }
  const Tick window = ticksOf(end - start);
  for (const unsigned sm : busy) {
    const Link& link = links_[sms[sm]->place().gpc];
    const Tick behind = link.wire.freeAt - std::min(link.wire.freeAt, link.repliesEndAt + window);
    // It makes that up over several windows, so as not to overshoot.
    const double catchUp =
        1 + std::min(static_cast<double>(behind) / (kCatchUpWindows * static_cast<double>(window)),
                     1.0);
    sms[sm]->loadStore().slowReplies(static_cast<Tick>(link.portsInUse * sectorTime_ * catchUp));
  }
}

}  // namespace heddle::sim
