#pragma once

#include "sim/execute/instructions/memory/addressing.h"

// What an untimed run notes of an access before it makes it, so that the caches can be kept warm,
// its locality judged, and its writes taken back.
namespace heddle::sim {

inline bool notesUntimedAccesses(const Processor& processor) {
  return processor.listsLines && !processor.timed;
}

// Of a load or a store.
void noteUntimedAccess(Warp& warp, const Spread& spread, AccessKind kind, bool isStrong);

// Saves what a write will overwrite, if the run may be taken back.
void saveForUndo(Processor& processor, const Spread& spread, bool isStrong);
void saveForUndo(Processor& processor, const Place& place, size_t bytes, bool isStrong);

}  // namespace heddle::sim
