#pragma once

#include "sim/timing/sm/sub_core.h"

// How a warp is delayed, and how its cycles are charged to warp states.
namespace heddle::sim {

// Keeps the warp from issuing before `until`. Its whole stall is charged to the delay that ends
// last.
inline void delayUntil(TimedWarp& warp, Cycle until, WarpState why) {
  if (until <= warp.readyAt) return;
  warp.readyAt = until;
  warp.stallReason = why;
}

// Splits the cycles since the warp's last issue. It stalled until `readyAt`, waited for its units
// until `unblockedAt`, and was passed over for other warps until `now`.
inline void addStates(WarpStateCycles& states, const TimedWarp& warp, Cycle unblockedAt,
                      Cycle now) {
  states[warp.stallReason] += warp.readyAt - warp.stalledSince;
  states[warp.next->usesLoadStoreUnit() ? WarpState::MemoryThrottle : WarpState::UnitBusy] +=
      unblockedAt - warp.readyAt;
  states[WarpState::NotSelected] += now - unblockedAt;
  ++states[WarpState::Issuing];
}

// Delays the warp for the operands of its next micro-op, whose one or two slots must be known.
inline void delayForOperands(TimedWarp& warp) {
  const IssueInfo& next = *warp.next;
  const Scoreboard& scoreboard = warp.scoreboard;
  const Cycle done =
      std::max(scoreboard.resultReadyAt(next.waits[0]), scoreboard.resultReadyAt(next.waits[1]));
  // A table spares the host a branch. The reason changes only if the operands are the last to be
  // ready, and the scoreboard is the long one if they come from memory.
  const std::array reasons{warp.stallReason, warp.stallReason, WarpState::ShortScoreboard,
                           WarpState::LongScoreboard};
  warp.stallReason =
      reasons[2 * (done > warp.readyAt) + ((next.waitsFor & scoreboard.inMemory) != 0)];
  warp.readyAt = std::max(warp.readyAt, done);
}

}  // namespace heddle::sim
