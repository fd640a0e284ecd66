// An asynchronous copy signals its mbarrier when its data has arrived. An SM times that here.

#include "sim/execute/instructions/async/mbarrier.h"
#include "sim/timing/sm/sm.h"

namespace heddle::sim {

void Sm::timeSignals() {
  std::erase_if(awaitedSignals_, [&](const AwaitedSignal& awaited) {
    const Scoreboard& scoreboard = awaited.warp->scoreboard;
    if (!scoreboard.isKnown(awaited.slots)) return false;
    const Cycle at = std::max({scoreboard.readyAt(awaited.slots), awaited.notBefore, now});
    const auto later = std::ranges::find_if(
        timedSignals_, [&](const TimedSignal& other) { return other.at <= at; });
    timedSignals_.insert(later,
                         {at, awaited.signal, awaited.signal.block != awaited.warp->warp->block});
    nextSignal_ = timedSignals_.back().at;
    // The cluster's shared memory must outlast the signal.
    awaited.warp->placement->end = std::max(awaited.warp->placement->end, at);
    return true;
  });
}

void Sm::deliverSignal() {
  stepping_ = kMaxSubCores;
  const TimedSignal due = timedSignals_.back();
  timedSignals_.pop_back();
  now = due.at;
  nextSignal_ = timedSignals_.empty() ? kNever : timedSignals_.back().at;
  due.signal.block->cluster->clock = now;
  deliver(due.signal, due.remote);
}

void Sm::deliverAllSignals() {
  stepping_ = kMaxSubCores;
  for (; !timedSignals_.empty(); timedSignals_.pop_back())
    deliver(timedSignals_.back().signal, false);
  for (const AwaitedSignal& awaited : awaitedSignals_) deliver(awaited.signal, false);
  awaitedSignals_.clear();
  nextSignal_ = kNever;
}

}  // namespace heddle::sim
