#include "sim/execute/warps/pending_copies.h"

#include <algorithm>

#include "sim/execute/warps/block.h"
#include "sim/execute/warps/lanes.h"

namespace heddle::sim {
namespace {

constexpr size_t kMostInQueue = 256;
constexpr size_t kMostSignalled = 1024;
// Many kernels wait only for their stores' sources, and never for the writes.
constexpr unsigned kMostUnwrittenGroups = 8;
constexpr uint8_t kMostCommits = UINT8_MAX;

}  // namespace

LaneMask PendingCopies::Grouped::olderThan(unsigned newest, LaneMask among) const {
  const auto limit = static_cast<uint8_t>(std::min<unsigned>(newest, kMostCommits - 1));
  if (commonCommits > limit) return among & lanes;
  LaneMask older = 0;
  forEachLane(hasOwnCommits ? among & lanes : 0, [&](unsigned lane) {
    older |= LaneMask{commonCommits + ownCommits[lane] > limit} << lane;
  });
  return older;
}

template <class Due>
void PendingCopies::land(Warp& warp, Queue& queue, Due due) {
  for (Grouped& copy : queue) {
    const LaneMask lanes = due(copy) & copy.lanes;
    if (lanes != 0) copy.transfer->land(warp, lanes);
    copy.lanes &= ~lanes;
  }
  std::erase_if(queue, [](const Grouped& copy) { return copy.lanes == 0; });
}

// What cp.async.mbarrier.arrive hands to its mbarrier.
class PendingCopies::EarlierCopies final : public Transfer {
 public:
  EarlierCopies(Queue& queue, LaneMask lanes, uint64_t last)
      : queue_(queue), lanes_(lanes), last_(last) {}
  void land(Warp& warp, LaneMask /*lanes*/) override {
    PendingCopies::land(warp, queue_,
                        [&](const Grouped& copy) { return copy.number <= last_ ? lanes_ : 0; });
  }

 private:
  Queue& queue_;
  LaneMask lanes_;
  uint64_t last_;
};

PendingCopies& PendingCopies::of(Block& block) {
  if (!block.copies) {
    block.copies = std::make_unique<PendingCopies>();
    block.copies->queues_ = std::vector<std::array<Queue, 2>>(block.warps.size());
  }
  return *block.copies;
}

void PendingCopies::add(Warp& warp, AsyncKind kind, LaneMask lanes,
                        std::unique_ptr<Transfer> transfer) {
  Queue& queue = queueOf(warp, kind);
  queue.push_back({.transfer = std::move(transfer), .number = ++issued_, .lanes = lanes});
  if (queue.size() <= kMostInQueue) return;
  queue.front().transfer->land(warp, queue.front().lanes);
  queue.erase(queue.begin());
}

void PendingCopies::commit(const Warp& warp, AsyncKind kind, LaneMask lanes) {
  const auto count = [](uint8_t& commits) { commits += commits == kMostCommits ? 0 : 1; };
  for (Grouped& copy : queueOf(warp, kind)) {
    if ((copy.lanes & ~lanes) == 0) {
      count(copy.commonCommits);
    } else {
      copy.hasOwnCommits = true;
      forEachLane(lanes & copy.lanes, [&](unsigned lane) { count(copy.ownCommits[lane]); });
    }
  }
}

void PendingCopies::wait(Warp& warp, AsyncKind kind, LaneMask lanes, unsigned newest) {
  land(warp, queueOf(warp, kind),
       [&](const Grouped& copy) { return copy.olderThan(newest, lanes); });
}

void PendingCopies::waitForSources(Warp& warp, LaneMask lanes, unsigned newest) {
  for (const Grouped& copy : queueOf(warp, AsyncKind::Bulk)) {
    if (copy.olderThan(newest, lanes) != 0) copy.transfer->readSource(warp);
  }
  wait(warp, AsyncKind::Bulk, lanes, std::max(newest, kMostUnwrittenGroups));
}

void PendingCopies::add(Warp& warp, uint32_t mbarrier, uint32_t bytes,
                        std::unique_ptr<Transfer> transfer) {
  signalled_.push_back({std::move(transfer), mbarrier, bytes});
  if (signalled_.size() <= kMostSignalled) return;
  signalled_.front().transfer->land(warp, kAllLanes);
  signalled_.erase(signalled_.begin());
}

void PendingCopies::track(Warp& warp, LaneMask lanes, uint32_t mbarrier) {
  add(warp, mbarrier, 0,
      std::make_unique<EarlierCopies>(queueOf(warp, AsyncKind::Copy), lanes, issued_));
}

void PendingCopies::noteSignal(uint32_t mbarrier, uint32_t bytes) {
  for (auto copy = signalled_.begin(); bytes != 0 && copy != signalled_.end(); ++copy) {
    const uint32_t part = copy->mbarrier == mbarrier ? std::min(bytes, copy->unsignalledBytes) : 0;
    copy->unsignalledBytes -= part;
    bytes -= part;
  }
}

void PendingCopies::completePhase(uint32_t mbarrier) {
  for (Signalled& copy : signalled_)
    copy.isComplete |= copy.mbarrier == mbarrier && copy.unsignalledBytes == 0;
}

void PendingCopies::observe(Warp& warp, uint32_t mbarrier) {
  const auto isDue = [&](const Signalled& copy) {
    return copy.isComplete && copy.mbarrier == mbarrier;
  };
  for (const Signalled& copy : signalled_) {
    if (isDue(copy)) copy.transfer->land(warp, kAllLanes);
  }
  std::erase_if(signalled_, isDue);
}

void PendingCopies::landStores(Warp& warp) {
  for (std::array<Queue, 2>& queues : queues_)
    land(warp, queues[1], [](const Grouped&) { return kAllLanes; });
}

bool PendingCopies::landAll(Warp& warp) {
  bool any = !signalled_.empty();
  for (const Signalled& copy : signalled_) copy.transfer->land(warp, kAllLanes);
  signalled_.clear();
  for (std::array<Queue, 2>& queues : queues_) {
    for (Queue& queue : queues) {
      any |= !queue.empty();
      land(warp, queue, [](const Grouped&) { return kAllLanes; });
    }
  }
  return any;
}

}  // namespace heddle::sim
