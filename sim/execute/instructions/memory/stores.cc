#include <cstring>

#include "sim/execute/instructions/memory/load_store.h"
#include "sim/model/sectors.h"

namespace heddle::sim {
namespace {

void noteBytesWritten(std::span<LineAccess> lines, const Spread& spread) {
  unsigned sectors = 0;
  for (const LineAccess& access : lines) sectors += sectorCount(access.sectors);
  const unsigned bytes = std::popcount(spread.lanes) * spread.bytes;
  if (bytes >= sectors * kSectorBytes) return;
  for (LineAccess& access : lines) access.bytesPerSector = bytes / sectors;
}

using Pattern = Spread::Pattern;

void writePiece(std::byte* to, uint32_t value, unsigned bytes) {
  if (bytes == 4) {
    std::memcpy(to, &value, 4);
  } else if (bytes == 2) {
    std::memcpy(to, &value, 2);
  } else {
    std::memcpy(to, &value, 1);
  }
}

// Copies in whole host vectors, where a plain memcpy would be inlined in narrow pieces.
template <class Lanes>
void copyAll(std::byte* to, const LaneBytes& data, size_t laneBytes) {
  const size_t bytes = kWarpSize * laneBytes;
  if constexpr (!std::is_same_v<Lanes, PortableLanes>) {
    typename Lanes::Part part;
    if (bytes % sizeof part == 0) {
      for (size_t at = 0; at < bytes; at += sizeof part) {
        std::memcpy(&part, &data[at], sizeof part);
        std::memcpy(to + at, &part, sizeof part);
      }
      return;
    }
  }
  std::memcpy(to, data.data(), bytes);
}

void scatter(std::byte* host, const Row& offsets, const LaneBytes& data, size_t laneBytes,
             LaneMask lanes) {
  const auto write = [&](unsigned lane) {
    std::memcpy(host + offsets[lane], &data[lane * laneBytes], laneBytes);
  };
  if (lanes != kAllLanes) return forEachLane(lanes, write);
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < kWarpSize; ++lane) write(lane);
}

[[gnu::noinline]] void logStore(Processor& processor, const Spread& spread, const LaneBytes& data) {
  LineIndices indices;
  const size_t first = chargeGlobal(processor, spread, LineAccess::Kind::Store, indices);
  noteBytesWritten(std::span(processor.request.lines).subspan(first), spread);
  std::vector<LineAccess>& lines = processor.request.lines;
  const uint64_t begin = spread.place.address;
  for (LineAccess& access : std::span(lines).subspan(first)) {
    const WriteLog::Entry entry = openWrite(processor, spread.place, access);
    if (spread.pattern != Pattern::Consecutive) continue;
    const uint64_t from = std::max(begin, access.line * kLineBytes);
    const uint64_t to = std::min(begin + kWarpSize * spread.bytes, (access.line + 1) * kLineBytes);
    processor.log.store(entry, from % kLineBytes, &data[from - begin], to - from);
  }
  if (spread.pattern == Pattern::Consecutive) return;
  forEachLane(spread.lanes, [&](unsigned lane) {
    processor.log.store(lines[lineOfLane(spread, first, indices, lane)].write,
                        (begin + spread.offsets[lane]) % kLineBytes, &data[lane * spread.bytes],
                        spread.bytes);
  });
}

template <class Shape>
struct Store {
  static const Row& value(const WarpRegisters& warp, const Uop& uop, Shape shape, unsigned piece) {
    return warp.row(uop.source(uop.sourceCount - shape.pieces + piece));
  }

  template <class Lanes>
  static void toLocal(Warp& warp, const Uop& uop, Shape shape, const Spread& spread) {
    if (warp.processor->timed) chargeLocal(warp, spread, LineAccess::Kind::Store);
    for (unsigned piece = 0; piece < shape.pieces; ++piece) {
      const Row& row = value(warp, uop, shape, piece);
      if (spread.pattern == Pattern::Same && shape.pieceBytes == 4) {
        writeLanes<Lanes>(warp.local[spread.place.address / 4 + piece], row, spread.lanes);
        continue;
      }
      forEachLane(spread.lanes, [&](unsigned lane) {
        writePiece(localByte(warp, spread, lane, piece * shape.pieceBytes), row[lane],
                   shape.pieceBytes);
      });
    }
  }

  // Lays the lanes' values out one after another.
  static void gather(const WarpRegisters& warp, const Uop& uop, Shape shape, LaneBytes& data) {
    const size_t bytes = shape.pieces * shape.pieceBytes;
    std::array<const Row*, kMaxAccessBytes / 4> rows;
    for (unsigned piece = 0; piece < shape.pieces; ++piece)
      rows[piece] = &value(warp, uop, shape, piece);
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      for (size_t piece = 0; piece < shape.pieces; ++piece) {
        writePiece(&data[lane * bytes + piece * shape.pieceBytes], (*rows[piece])[lane],
                   shape.pieceBytes);
      }
    }
  }

  [[gnu::noinline]] static void watch(Warp& warp, const Uop& uop, const Spread& spread) {
    const auto detail = detailOf<AccessDetail>(uop);
    const Use use = detail.isStrong ? Use::StrongWrite : Use::Write;
    LaneBytes data;
    if (warp.processor->checks) gather(warp, uop, Shape(detail), data);
    watchAccess(warp, uop, spread, {.use = use, .values = data.data()});
  }

  template <class Lanes>
  static void transfer(Warp& warp, const Uop& uop, Shape shape, const Spread& spread) {
    const size_t bytes = shape.pieces * shape.pieceBytes;
    alignas(64) LaneBytes data;
    gather(warp, uop, shape, data);
    Processor& processor = *warp.processor;
    if (processor.timed && spread.place.space == StateSpace::Global) {
      logStore(processor, spread, data);
      return;
    }
    if (processor.timed) chargeShared(warp, spread, bankPasses(spread, processor.banks));
    if (spread.pattern == Pattern::Consecutive) {
      copyAll<Lanes>(spread.place.host, data, bytes);
    } else {
      scatter(spread.place.host, spread.offsets, data, bytes, spread.lanes);
    }
  }

  static AddressUse useOf(const Uop& uop) {
    const auto detail = detailOf<AccessDetail>(uop);
    const Shape shape(detail);
    return {detail.space, shape.pieces * shape.pieceBytes, Verb::Writes, 0, uop.offsets[0]};
  }

  // This is the commonest case of `goStraight`, for a whole warp.
  template <class Lanes>
  static bool goQuickly(WarpRegisters& warp, const Uop& uop, const Row& addresses,
                        const Region& region) {
    const Shape shape(detailOf<AccessDetail>(uop));
    const unsigned bytes = shape.pieces * shape.pieceBytes;
    std::byte* const to = findConsecutive<Lanes>(addresses, region, bytes, kAllLanes);
    if (to == nullptr) return false;
    alignas(64) LaneBytes data;
    gather(warp, uop, shape, data);
    copyAll<Lanes>(to, data, bytes);
    return true;
  }

  template <class Lanes>
  static bool goStraight(WarpRegisters& warp, const Uop& uop, const Row& addresses,
                         const Region& region, LaneMask lanes) {
    if (lanes == kAllLanes && goQuickly<Lanes>(warp, uop, addresses, region)) return true;
    const Shape shape(detailOf<AccessDetail>(uop));
    const unsigned bytes = shape.pieces * shape.pieceBytes;
    Row offsets;
    if (!findOffsets<Lanes>(offsets, addresses, region, bytes, lanes)) return false;
    alignas(64) LaneBytes data;
    gather(warp, uop, shape, data);
    scatter(region.host, offsets, data, bytes, lanes);
    return true;
  }

  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    Warp& warp = Warp::of(registers);
    const auto detail = detailOf<AccessDetail>(uop);
    const Shape shape(detail);
    if (detail.releases && fencesFirst(warp)) return;
    forEachSpread<Lanes>(warp, uop, useOf(uop), lanes, [&](const Spread& spread) {
      if (warp.processor->watchesAccesses) [[unlikely]] {
        watch(warp, uop, spread);
      }
      if (spread.place.space == StateSpace::Local) {
        toLocal<Lanes>(warp, uop, shape, spread);
      } else {
        transfer<Lanes>(warp, uop, shape, spread);
      }
    });
  }
};

}  // namespace

HandlerPair storeHandlers(const AccessDetail& detail, VectorLevel level) {
  return handlersForShape<Store>(detail, level);
}

}  // namespace heddle::sim
