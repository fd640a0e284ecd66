// The ways into the L2 that take no time. They leave its tags as MemoryPartition::serve would, so
// that timed work finds what copies and untimed work have left there.
#include "sim/model/sectors.h"
#include "sim/timing/memory/memory_partition.h"

namespace heddle::sim {

void MemoryPartition::preload(unsigned slice, LineNumber number, unsigned sectors) {
  if (watch_) [[unlikely]] {
    describe(slice, {.line = lineOfNumber(number),
                     .sectors = static_cast<uint8_t>(sectors),
                     .kind = AccessKind::Copy});
  }
  CacheLine& line = lineIn(slice, number, [](const CacheLine& /*evicted*/) {});
  line.present |= sectors;
  dropCopy(slice, line);
}

void MemoryPartition::warm(UntimedAccess& untimed, UndoLog* undoLog) {
  const LineAccess& access = untimed.access;
  const unsigned slice = untimed.home.slice;
  const auto number = static_cast<LineNumber>(access.line);
  if (watch_) [[unlikely]] {
    describe(
        slice,
        {.line = access.line, .sectors = access.sectors, .kind = access.kind, .sm = untimed.sm});
  }
  const auto bring = [&](unsigned into) -> CacheLine& {
    if (undoLog != nullptr) slices_[into].tags.saveSetOf(number, *undoLog);
    return lineIn(into, number, [&](const CacheLine& evicted) {
      untimed.dramWriteSectors += sectorCount(evicted.dirty);
    });
  };
  const bool writes = access.kind == AccessKind::Store || access.kind == AccessKind::Atomic;
  const unsigned sectors =
      access.kind == AccessKind::Store ? access.sectors : roundToBursts(access.sectors);
  const bool copies = isFar(untimed.sm, slice) && access.kind != AccessKind::Atomic;
  if (copies) {
    CacheLine& copy = bring(slice ^ 1);
    const bool hits = !writes && (access.sectors & ~copy.present) == 0;
    if (hits) return;
    copy.present |= sectors;
  }
  CacheLine& line = bring(slice);
  if (access.kind != AccessKind::Store && (access.sectors & ~line.present) != 0)
    untimed.dramReadSectors = sectorCount(sectors & ~line.present);
  if (CacheLine* old = writes ? lineToClean(slice, line) : nullptr) {
    untimed.dramWriteSectors += sectorCount(old->dirty);
    old->dirty = 0;
  }
  line.present |= sectors;
  line.dirty |= writes ? access.sectors : 0;
  if (copies) {
    line.isCopied = 1;
  } else if (writes && line.isCopied != 0) {
    if (undoLog != nullptr) slices_[slice ^ 1].tags.saveSetOf(number, *undoLog);
    dropCopy(slice, line);
  }
}

}  // namespace heddle::sim
