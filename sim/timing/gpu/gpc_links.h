#pragma once

#include <memory>
#include <span>
#include <vector>

#include "sim/timing/sm/sm.h"

namespace heddle::sim {

// The links that carry the L2's replies to the GPCs. All the SMs of a GPC share one. They run apart
// within a window, so they cannot queue for it. Instead, each SM's reply port is slowed to its
// share of the link, judged by the last window. If together they took more than the link carries,
// they are slowed further until it has caught up.
class GpcLinks {
 public:
  explicit GpcLinks(const GpuConfig& config);

  // Call after the `busy` SMs have run a window.
  void apportion(std::span<const std::unique_ptr<Sm>> sms, std::span<const unsigned> busy,
                 Cycle start, Cycle end);

 private:
  struct Link {
    double portsInUse = 0;  // This sums the busy fractions of its SMs' reply ports.
    Tick repliesEndAt = 0;  // The last of its SMs has its replies by then.
    Server wire;
  };

  std::vector<Link> links_;
  double sectorTime_ = 0;  // This is in ticks, and is 0 if the links have no limit.
};

}  // namespace heddle::sim
