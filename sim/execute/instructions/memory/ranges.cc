#include "sim/execute/instructions/memory/ranges.h"

#include <fmt/core.h>

#include <cstring>

#include "sim/execute/check/checker.h"
#include "sim/execute/instructions/memory/coalescing.h"
#include "sim/execute/instructions/memory/untimed_accesses.h"
#include "sim/execute/warps/pending_copies.h"

namespace heddle::sim {
namespace {

using Kind = LineAccess::Kind;

// Calls visit(line, offset in the line, offset in the range, bytes) for each line of a range.
template <class Visit>
void forEachLinePart(const Place& place, size_t bytes, Visit visit) {
  for (size_t done = 0; done < bytes;) {
    const uint64_t address = place.address + done;
    const size_t part = std::min<size_t>(bytes - done, kLineBytes - address % kLineBytes);
    visit(address / kLineBytes, address % kLineBytes, done, part);
    done += part;
  }
}

// Adds part of a line to the micro-op's request for that line, if it made one recently.
LineAccess& lineAccessFor(TimingRequest& request, uint64_t line, unsigned offset, size_t bytes,
                          Kind kind) {
  LineAccess& access = recentLineAccess(request, line, kind);
  access.sectors |= (2U << (offset + bytes - 1) / kSectorBytes) - (1U << offset / kSectorBytes);
  return access;
}

std::byte& localByte(Warp& warp, unsigned lane, uint64_t address) {
  return reinterpret_cast<std::byte*>(&warp.local[address / 4][lane])[address % 4];
}

void chargeSharedBytes(Warp& warp, const Place& place, size_t bytes) {
  if (place.space != StateSpace::Shared) return;
  warp.processor->request.sharedBytes += bytes;
  warp.processor->request.remoteShared |= place.owner != warp.block;
}

// Calls visit(lanes, inputs) for each 32 elements of a reduction, as if each were a lane of an
// atomic. The first is at `offset`.
template <class Visit>
void asAtomics(uint32_t offset, const std::byte* from, size_t bytes, size_t elementBytes,
               Visit visit) {
  const size_t words = (elementBytes + 3) / 4;
  std::array<Row, 1 + kMaxAtomicWords> inputs;
  for (size_t done = 0; done < bytes;) {
    unsigned lane = 0;
    for (; lane < kWarpSize && done < bytes; ++lane, done += elementBytes) {
      inputs[0][lane] = offset + done;
      for (size_t word = 0; word < words; ++word) {
        uint32_t& operand = inputs[1 + word][lane] = 0;
        if (elementBytes < 4) {
          std::memcpy(&operand, from + done, elementBytes);
        } else {
          std::memcpy(&operand, from + done + 4 * word, 4);
        }
      }
    }
    visit(kAllLanes >> (kWarpSize - lane), std::span<const Row>(inputs.data(), 1 + words));
  }
}

void reduceNow(std::byte* to, const std::byte* from, size_t bytes, size_t elementBytes,
               AtomicFunction function) {
  asAtomics(0, from, bytes, elementBytes, [&](LaneMask lanes, std::span<const Row> inputs) {
    function.forLanes(to, lanes, inputs.data(), {});
  });
}

// Adds reductions of part of a line to its entry in the log.
void logReductions(WriteLog& log, WriteLog::Entry entry, unsigned offset, const std::byte* from,
                   size_t bytes, size_t elementBytes, AtomicFunction function) {
  asAtomics(offset, from, bytes, elementBytes, [&](LaneMask lanes, std::span<const Row> inputs) {
    log.update(entry, log.keep(function, elementBytes, inputs, {}), lanes);
  });
}

}  // namespace

void RangeAccess::peek(const Place& place, void* to, size_t bytes) const {
  auto* out = static_cast<std::byte*>(to);
  if (place.space == StateSpace::Local) {
    for (size_t i = 0; i < bytes; ++i) out[i] = localByte(warp, lane, place.address + i);
    return;
  }
  std::memmove(out, place.host, bytes);
  const WriteLog& log = warp.processor->log;
  if (place.space != StateSpace::Global || log.empty()) return;
  forEachLinePart(place, bytes, [&](uint64_t line, unsigned offset, size_t done, size_t part) {
    if (!log.holds(line)) return;
    std::array<std::byte, kLineBytes> copy{};
    std::memcpy(&copy[offset], out + done, part);
    log.overlay(line, copy.data());
    std::memcpy(out + done, &copy[offset], part);
  });
}

void RangeAccess::start(const Place& place, size_t bytes, const Touch& touch) const {
  Processor& processor = *warp.processor;
  if (processor.checks) Checker::of(warp).access({warp, uop, lane}, place, 0, bytes, touch);
  if (!processor.listsLines) return;
  // A reduction reads and then writes.
  chargeSharedBytes(warp, place, isAtomic(touch.use) ? 2 * bytes : bytes);
  if (place.space != StateSpace::Global) return;
  const Kind kind = isAtomic(touch.use)  ? Kind::Atomic
                    : !isRead(touch.use) ? Kind::Store
                    : skipsL1            ? Kind::UncachedLoad
                                         : Kind::Load;
  forEachLinePart(place, bytes, [&](uint64_t line, unsigned offset, size_t /*done*/, size_t part) {
    LineAccess& access = lineAccessFor(processor.request, line, offset, part, kind);
    if (kind == Kind::Atomic) access.atomicPasses = std::popcount(access.sectors);
  });
}

void RangeAccess::read(const Place& place, void* to, size_t bytes) const {
  start(place, bytes, {.use = Use::Read});
  peek(place, to, bytes);
}

void RangeAccess::write(const Place& place, const void* from, size_t bytes) const {
  Processor& processor = *warp.processor;
  const auto* in = static_cast<const std::byte*>(from);
  if (processor.checks)
    Checker::of(warp).access({warp, uop, lane}, place, 0, bytes, {.use = Use::Write, .values = in});
  if (place.space == StateSpace::Local) {
    for (size_t i = 0; i < bytes; ++i) localByte(warp, lane, place.address + i) = in[i];
  } else if (!processor.timed || place.space != StateSpace::Global) {
    saveForUndo(processor, place, bytes, false);
    std::memmove(place.host, in, bytes);
    if (processor.timed) chargeSharedBytes(warp, place, bytes);
    if (processor.listsLines && place.space == StateSpace::Global && bytes != 0)
      chargeRange(processor.request, place.address, bytes, {.kind = Kind::Store});
  } else {
    forEachLinePart(place, bytes, [&](uint64_t line, unsigned offset, size_t done, size_t part) {
      LineAccess& access = lineAccessFor(processor.request, line, offset, part, Kind::Store);
      if (access.write == WriteLog::kNone) openWrite(processor, place, access);
      processor.log.store(access.write, offset, in + done, part);
    });
  }
}

void RangeAccess::reduce(const Place& place, const void* from, size_t bytes, size_t elementBytes,
                         AtomicFunction function) const {
  Processor& processor = *warp.processor;
  const auto* in = static_cast<const std::byte*>(from);
  start(place, bytes, {.use = Use::Accumulation, .needsDefined = false});
  if (!processor.timed || place.space != StateSpace::Global) {
    saveForUndo(processor, place, bytes, true);
    reduceNow(place.host, in, bytes, elementBytes, function);
    return;
  }
  forEachLinePart(place, bytes, [&](uint64_t line, unsigned offset, size_t done, size_t part) {
    LineAccess& access = lineAccessFor(processor.request, line, offset, part, Kind::Atomic);
    if (access.write == WriteLog::kNone) openWrite(processor, place, access);
    logReductions(processor.log, access.write, offset, in + done, part, elementBytes, function);
  });
}

void landBytes(Warp& warp, const Place& place, std::span<const std::byte> data,
               AtomicFunction reduction, size_t elementBytes) {
  Processor& processor = *warp.processor;
  if (!processor.timed || place.space != StateSpace::Global) {
    saveForUndo(processor, place, data.size(), reduction != nullptr);
    if (reduction != nullptr) {
      reduceNow(place.host, data.data(), data.size(), elementBytes, reduction);
    } else {
      std::memmove(place.host, data.data(), data.size());
    }
    return;
  }
  forEachLinePart(
      place, data.size(), [&](uint64_t line, unsigned offset, size_t done, size_t part) {
        LineAccess access{.line = line};
        const WriteLog::Entry entry = openWrite(processor, place, access);
        processor.log.markUnsent(entry);
        if (reduction != nullptr) {
          logReductions(processor.log, entry, offset, &data[done], part, elementBytes, reduction);
        } else {
          processor.log.store(entry, offset, &data[done], part);
        }
      });
}

std::pair<Touch, Touch> bulkStoreTouches(const Warp& warp, bool reduces) {
  Touch read{.use = Use::Read};
  Touch write{.use = reduces ? Use::Accumulation : Use::Write};
  if (warp.processor->checks) {
    read.stamp = Checker::of(warp).issue(warp, Checker::Queue::BulkReads);
    write.stamp = Checker::of(warp).issue(warp, Checker::Queue::BulkWrites);
  }
  return {read, write};
}

}  // namespace heddle::sim
