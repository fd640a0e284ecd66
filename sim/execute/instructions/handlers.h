#pragma once

#include <utility>

#include "sim/execute/instructions/families.h"
#include "sim/execute/warps/block.h"
#include "sim/execute/warps/processor.h"

// What the handlers share whose instructions reach beyond a warp's registers.
namespace heddle::sim {

inline uint32_t sourceWord(const Warp& warp, const Uop& uop, unsigned source, unsigned lane) {
  return warp.row(uop.source(source))[lane];
}
inline uint64_t sourcePair(const Warp& warp, const Uop& uop, unsigned source, unsigned lane) {
  return sourceWord(warp, uop, source, lane) | uint64_t{sourceWord(warp, uop, source + 1, lane)}
                                                   << 32;
}
// Writes as many words of the value as the micro-op has destinations.
inline void writeResult(Warp& warp, const Uop& uop, unsigned lane, uint64_t value) {
  if (uop.destinationCount > 0) warp.row(uop.destination(0))[lane] = static_cast<uint32_t>(value);
  if (uop.destinationCount > 1) warp.row(uop.destination(1))[lane] = value >> 32;
}

// Whether the instruction's scope takes in threads on other SMs.
bool scopeExceedsBlock(const isa::Operation& operation);

// Whether the instruction orders earlier writes for threads on other SMs.
bool releasesBeyondBlock(const isa::Operation& operation);

// Tells the checker that the warp's earlier accesses are now visible to other clusters.
void noteFence(const Warp& warp);

// Makes the timing model wait, and then execute the micro-op again. False on that second time, and
// without timing.
inline bool waitsFirst(Warp& warp, TimingRequest::Wait wait) {
  if (!warp.processor->timed || std::exchange(warp.waitedOnce, false)) return false;
  warp.waitedOnce = true;
  warp.processor->request.wait = wait;
  --warp.pc;
  return true;
}

// The same, for the fence that comes before a release.
inline bool fencesFirst(Warp& warp) {
  if (waitsFirst(warp, TimingRequest::Wait::Fence)) return true;
  if (warp.processor->checks) noteFence(warp);
  return false;
}

}  // namespace heddle::sim
