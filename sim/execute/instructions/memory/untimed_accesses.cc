#include "sim/execute/instructions/memory/untimed_accesses.h"

#include "sim/execute/instructions/memory/coalescing.h"
#include "sim/execute/memory/undo_log.h"

namespace heddle::sim {

void noteUntimedAccess(Warp& warp, const Spread& spread, AccessKind kind, bool isStrong) {
  Processor& processor = *warp.processor;
  const StateSpace space = spread.place.space;
  if (space == StateSpace::Global) {
    LineIndices unused;
    chargeGlobal(processor, spread, kind, unused);
    if (kind == AccessKind::Store) saveForUndo(processor, spread, isStrong);
  } else if (space == StateSpace::Shared) {
    processor.request.sharedPasses += bankPasses(spread, processor.banks);
  } else if (space == StateSpace::Local) {
    chargeLocal(warp, spread, kind);
  } else if (space == StateSpace::Const) {
    chargeConstant(processor.request, spread);
  }
}

void saveForUndo(Processor& processor, const Spread& spread, bool isStrong) {
  UndoLog* const log = processor.undoLog;
  if (log == nullptr || spread.place.space != StateSpace::Global) return;
  if (spread.pattern != Spread::Pattern::Scattered)
    return log->beforeKernelWrite(spread.place.host, spread.highest + spread.bytes, isStrong);
  forEachLane(spread.lanes, [&](unsigned lane) {
    log->beforeKernelWrite(spread.place.host + spread.offsets[lane], spread.bytes, isStrong);
  });
}

void saveForUndo(Processor& processor, const Place& place, size_t bytes, bool isStrong) {
  if (processor.undoLog != nullptr && place.space == StateSpace::Global)
    processor.undoLog->beforeKernelWrite(place.host, bytes, isStrong);
}

}  // namespace heddle::sim
