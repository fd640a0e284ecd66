#pragma once

#include <memory>
#include <span>
#include <vector>

#include "sim/timing/sm/sm.h"

namespace heddle::sim {

// The link that carries the L2's replies to all the SMs of a GPC. SMs run alone within a window, so
// each gets the share of the link that the last window shows. If they took more than it carries,
// they are slowed until it has caught up.
class GpcLinks {
 public:
  explicit GpcLinks(const GpuConfig& config);

  // Call after the `busy` SMs have run a window.
  void apportion(std::span<const std::unique_ptr<Sm>> sms, std::span<const unsigned> busy,
                 Cycle start, Cycle end);

 private:
  struct Link {
    double portsInUse = 0;
    Tick repliesEndAt = 0;  // at the last of its SMs
    Server wire;
  };

  std::vector<Link> links_;
  double sectorTime_ = 0;  // in ticks; 0 if the links have no limit
};

}  // namespace heddle::sim
