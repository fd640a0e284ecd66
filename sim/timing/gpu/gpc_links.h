#pragma once

#include <vector>

#include "sim/timing/sm/load_store_unit.h"

namespace heddle::sim {

// The links that carry the L2's replies to the GPCs. All the SMs of a GPC share one. They run apart
// within a window, so they cannot queue for it. Instead, each SM's reply port is slowed to its
// share of the link, judged by the last window. If together they took more than the link carries,
// they are slowed further until it has caught up.
class GpcLinks {
 public:
  explicit GpcLinks(const GpuConfig& config);

  // Once the SMs have run a window, call this for each whose port was busy, in the SMs' order.
  void add(unsigned gpc, const ReplyPortUse& use, Cycle start, Cycle end);
  // Returns the least time that a sector takes through one of the GPC's ports in this window.
  Tick sectorTime(unsigned gpc, Cycle start, Cycle end) const;

 private:
  struct Link {
    Cycle windowEnd = kNever;  // The next two are for the window that ended then.
    double portsInUse = 0;     // This sums the busy fractions of its SMs' reply ports.
    Tick repliesEndAt = 0;     // The last of its SMs has its replies by then.
    Server wire;
  };

  std::vector<Link> links_;
  double sectorTime_ = 0;  // This is in ticks, and is 0 if the links have no limit.
};

}  // namespace heddle::sim
