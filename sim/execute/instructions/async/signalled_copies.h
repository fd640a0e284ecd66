#pragma once

#include <functional>
#include <memory>

#include "sim/execute/instructions/memory/ranges.h"

// Asynchronous copies that tell an mbarrier when they are complete.
namespace heddle::sim {

class Transfer;

// Delivers the signal once the copies that the micro-op has started are complete.
void signalWhenDone(Warp& warp, const Signal& signal, AsyncKind kind = AsyncKind::Signalled);

// Where a copy that completes at an mbarrier goes.
struct Receivers {
  Place destination;
  Place mbarrier;
  std::optional<uint32_t> multicastMask;  // of blocks, each of which gets both at the same offset
  uint32_t bytes = 0;
};
// Starts the copy for each receiver, with the transfer that `start` makes for its destination.
// Returns the checker's stamp for the read of the source.
Stamp sendToReceivers(
    const Site& site, const Receivers& receivers,
    const std::function<std::unique_ptr<Transfer>(const Place&, const Stamp&)>& start);

}  // namespace heddle::sim
