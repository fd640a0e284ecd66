#include "sim/execute/instructions/async/signalled_copies.h"

#include "sim/execute/check/checker.h"
#include "sim/execute/instructions/async/mbarrier.h"
#include "sim/execute/warps/pending_copies.h"

namespace heddle::sim {
namespace {

// The same range of the shared memory of another block of the cluster.
Place inBlock(const Place& place, Block& block) {
  return {StateSpace::Shared, block.sharedMemory() + place.address, place.address, &block};
}

}  // namespace

Stamp sendToReceivers(
    const Site& site, const Receivers& receivers,
    const std::function<std::unique_ptr<Transfer>(const Place&, const Stamp&)>& start) {
  Warp& warp = site.warp;
  const std::vector<Block*>& blocks = warp.block->cluster->blocks;
  const uint32_t mask = receivers.multicastMask ? *receivers.multicastMask & 0xffff
                                                : 1U << receivers.destination.owner->rank;
  if (mask >> blocks.size() != 0) {
    warp.fault(site.uop, site.lane, FaultKind::IllegalAddress,
               "multicasts to a block outside its cluster");
  }
  if (!receivers.multicastMask && receivers.mbarrier.owner != receivers.destination.owner) {
    warp.fault(site.uop, site.lane, FaultKind::IllegalAddress,
               "its mbarrier must be in the same block as its destination");
  }
  Stamp ofSource;
  forEachLane(mask, [&](unsigned rank) {
    Block& block = *blocks[rank];
    const Place mbarrier = inBlock(receivers.mbarrier, block);
    const Stamp stamp = warp.processor->checks ? Checker::of(warp).issue(site, mbarrier) : Stamp{};
    if (ofSource.time == 0 || &block == warp.block) ofSource = stamp;
    const auto address = static_cast<uint32_t>(mbarrier.address);
    PendingCopies::of(block).add(warp, address, receivers.bytes,
                                 start(inBlock(receivers.destination, block), stamp));
    signalWhenDone(warp, {&block, address, 0, receivers.bytes});
  });
  return ofSource;
}

void signalWhenDone(Warp& warp, const Signal& signal, AsyncKind kind) {
  if (!warp.processor->timed) {
    deliver(signal, false);
    return;
  }
  TimingRequest& request = warp.processor->request;
  if (!request.signals.empty() && request.signals.back().block == signal.block &&
      request.signals.back().address == signal.address) {
    request.signals.back().arrivals += signal.arrivals;
    request.signals.back().bytes += signal.bytes;
  } else {
    request.signals.push_back(signal);
  }
  request.group = kind;
  request.commitsGroup = true;
}

}  // namespace heddle::sim
