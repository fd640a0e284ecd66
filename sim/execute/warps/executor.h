#pragma once

#include "sim/execute/warps/warp.h"

// The steps that both the timed and the untimed runner are made of.
namespace heddle::sim {

inline void executeLanes(Warp& warp, const Uop& uop, LaneMask active) {
  const LaneMask lanes = active & warp.predicate(uop.guard);
  if (lanes != 0 && uop.handler != nullptr) uop.handler(warp, uop, lanes);
}

// Does the same for the active lanes of each warp in a group.
inline void executeGroup(WarpGroup group, const Uop& uop) {
  if (uop.groupHandler != nullptr) return uop.groupHandler(group, uop);
  for (WarpRegisters* warp : group) executeLanes(Warp::of(*warp), uop, warp->active);
}

// Executes from the warp's pc up to `end`. All of those micro-ops must be Effect::Compute.
inline void computeUntil(Warp& warp, uint32_t end) {
  const LaneMask active = warp.active;
  const Uop* const last = warp.uops + end;
  for (const Uop* uop = warp.uops + warp.pc; uop < last; uop += uop->step) {
    executeLanes(warp, *uop, active);
  }
  warp.pc = end;
}

// Executes the micro-op at the warp's pc, whatever its effect.
inline void executeNext(Warp& warp) {
  const Uop& uop = warp.uops[warp.pc];
  if (uop.effect >= Effect::WholeWarp && warp.diverged() &&
      (warp.active & warp.predicate(uop.guard)) != 0) [[unlikely]] {
    warp.awaitWholeWarp();
    return;
  }
  ++warp.pc;
  executeLanes(warp, uop, warp.active);
}

}  // namespace heddle::sim
