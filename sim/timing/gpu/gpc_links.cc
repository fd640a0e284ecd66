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

void GpcLinks::add(unsigned gpc, const ReplyPortUse& use, Cycle start, Cycle end) {
  Link& link = links_[gpc];
  if (link.windowEnd != end)
    link = {.windowEnd = end, .repliesEndAt = ticksOf(end), .wire = link.wire};
  link.portsInUse += use.fraction;
  link.repliesEndAt = std::max(link.repliesEndAt, use.endsAt);
  link.wire.reserve(ticksOf(start), static_cast<Tick>(use.sectors * sectorTime_));
}

Tick GpcLinks::sectorTime(unsigned gpc, Cycle start, Cycle end) const {
  const Link& link = links_[gpc];
  if (link.windowEnd != start) return 0;
  const Tick window = ticksOf(end - start);
  const Tick behind = link.wire.freeAt - std::min(link.wire.freeAt, link.repliesEndAt + window);
  if (behind == 0) return static_cast<Tick>(link.portsInUse * sectorTime_);
  // It makes that up over several windows, so as not to overshoot.
  const double catchUp =
      1 +
      std::min(static_cast<double>(behind) / (kCatchUpWindows * static_cast<double>(window)), 1.0);
  return static_cast<Tick>(link.portsInUse * sectorTime_ * catchUp);
}

}  // namespace heddle::sim
