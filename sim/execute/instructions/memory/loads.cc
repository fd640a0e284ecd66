#include <cstring>

#include "sim/execute/instructions/host_vectors.h"
#include "sim/execute/instructions/memory/load_store.h"
#include "sim/execute/instructions/word_table.h"

namespace heddle::sim {
namespace {

using Pattern = Spread::Pattern;

template <class Shape>
constexpr unsigned kWordsOf = 0;
template <unsigned kPieces>
constexpr unsigned kWordsOf<FixedShape<4, kPieces>> = kPieces;

template <class T>
uint32_t readAs(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return static_cast<uint32_t>(value);  // NOLINT(bugprone-signed-char-misuse): it should extend
}

uint32_t readPiece(const std::byte* from, unsigned bytes) {
  return bytes == 4   ? readAs<uint32_t>(from)
         : bytes == 2 ? readAs<uint16_t>(from)
                      : readAs<uint8_t>(from);
}

// Sets the destinations from pieceOf(lane, offset within the access).
template <class Lanes, class Shape, class PieceOf>
void deliver(WarpRegisters& warp, const Uop& uop, Shape shape, LaneMask lanes, PieceOf pieceOf) {
  for (unsigned piece = 0; piece < shape.pieces; ++piece) {
    Row row;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      row[lane] = pieceOf(lane, piece * shape.pieceBytes);
    if (shape.pieceBytes < 4 && detailOf<AccessDetail>(uop).isSigned) {
      const uint32_t sign = 1U << (8 * shape.pieceBytes - 1);
      for (uint32_t& value : row.lane) value = (value ^ sign) - sign;
    }
    writeLanes<Lanes>(warp.ownRow(uop.destination(piece)), row, lanes);
  }
}

template <class Lanes, class Shape>
void deliverConsecutive(WarpRegisters& warp, const Uop& uop, Shape shape, LaneMask lanes,
                        const std::byte* from) {
  const size_t stride = shape.pieces * shape.pieceBytes;
  deliver<Lanes>(warp, uop, shape, lanes, [&](size_t lane, size_t offset) {
    return readPiece(from + lane * stride + offset, shape.pieceBytes);
  });
}

// Most often the lanes of each host vector read words within one such vector of memory, as when
// they follow each other or share a tile's row or column. One permutation then serves them all.
// Returns false, and does nothing, if they do not. Addresses count from the region's.
template <class Lanes, unsigned kWords>
bool deliverNearby(WarpRegisters& warp, const Uop& uop, const Row& addresses, const Region& region,
                   LaneMask lanes) {
  if constexpr (kWords == 0 || std::is_same_v<Lanes, PortableLanes>) {
    return false;
  } else {
    using Words = typename HostOps<Lanes>::Words;
    using Part = typename Lanes::Part;
    constexpr unsigned kPartLanes = kWarpSize / Lanes::kParts;
    constexpr uint32_t kBytes = 4 * kWords;
    if (region.bytes < sizeof(Words)) return false;
    const uint32_t lastOffset = (region.bytes - sizeof(Words)) & -kBytes;
    std::array<uint32_t, Lanes::kParts> offsets;
    Row distances;
#pragma GCC unroll 4
    for (unsigned part = 0; part < Lanes::kParts; ++part) {
      const LaneMask fromPart = std::rotr(lanes, static_cast<int>(part * kPartLanes));
      const uint32_t first = addresses[(firstLane(fromPart) + part * kPartLanes) % kWarpSize];
      // The vector of memory starts at the first lane's word, unless the region ends too soon.
      offsets[part] = std::min((first - region.low) & -kBytes, lastOffset);
      storeVector(&distances, part,
                  loadVector<Words>(&addresses, part) - (region.low + offsets[part]));
    }
    Row strays;
#pragma GCC unroll 4
    for (unsigned part = 0; part < Lanes::kParts; ++part)
      storeVector(&strays, part,
                  loadVector<Words>(&distances, part) & ~uint32_t{sizeof(Words) - kBytes});
    if (!isZeroIn<Lanes>(strays, lanes)) return false;
#pragma GCC unroll 4
    for (int word = 0; word < int{kWords}; ++word) {
      Row row;
#pragma GCC unroll 4
      for (unsigned part = 0; part < Lanes::kParts; ++part) {
        pickWords(Lanes::parts(row)[part], region.host + offsets[part],
                  (loadVector<Part>(&distances, part) >> 2) + word);
      }
      writeLanes<Lanes>(warp.ownRow(uop.destination(word)), row, lanes);
    }
    return true;
  }
}

// Lanes that are not among `lanes` must have the offset 0.
template <class Lanes, class Shape>
void deliverScattered(WarpRegisters& warp, const Uop& uop, Shape shape, LaneMask lanes,
                      const std::byte* host, const Row& offsets) {
  constexpr int kFewLanes = 10;
  const bool isSigned = shape.pieceBytes < 4 && detailOf<AccessDetail>(uop).isSigned;
  if (std::popcount(lanes) <= kFewLanes && !isSigned) {
    for (unsigned piece = 0; piece < shape.pieces; ++piece) {
      Row& row = warp.ownRow(uop.destination(piece));
      forEachLane(lanes, [&](unsigned lane) {
        row[lane] = readPiece(host + offsets[lane] + piece * shape.pieceBytes, shape.pieceBytes);
      });
    }
  } else if (shape.pieces == 1) {
    deliver<Lanes>(warp, uop, shape, lanes, [&](unsigned lane, unsigned /*offset*/) {
      return readPiece(host + offsets[lane], shape.pieceBytes);
    });
  } else {
    const unsigned bytes = shape.pieces * shape.pieceBytes;
    alignas(64) LaneBytes gathered;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      std::memcpy(&gathered[lane * bytes], host + offsets[lane], bytes);
    deliverConsecutive<Lanes>(warp, uop, shape, lanes, gathered.data());
  }
}

template <class T>
void readLater(std::byte* location, const uint32_t* /*b*/, const uint32_t* /*c*/, uint32_t* old) {
  *old = readAs<T>(location);
}

template <class T>
constexpr auto kReadLater = AtomicFunction::of<readLater<T>, 1>();

// A load behind an atomic that has not got its value yet goes to the L2 behind it.
void deferLoad(Warp& warp, const Uop& uop, const Spread& spread, size_t first,
               const LineIndices& indices) {
  const auto detail = detailOf<AccessDetail>(uop);
  Processor& processor = *warp.processor;
  for (LineAccess& access : std::span(processor.request.lines).subspan(first)) {
    access.kind = LineAccess::Kind::UncachedLoad;
    openWrite(processor, spread.place, access);
  }
  const AtomicFunction read = detail.pieceBytes == 4 ? kReadLater<uint32_t>
                              : detail.pieceBytes == 2
                                  ? (detail.isSigned ? kReadLater<int16_t> : kReadLater<uint16_t>)
                                  : (detail.isSigned ? kReadLater<int8_t> : kReadLater<uint8_t>);
  for (unsigned piece = 0; piece < detail.pieces; ++piece) {
    std::array<Row, 2> inputs{};  // The second stands for the operand, which a load does not have.
    findOffsetsInLines(inputs[0], spread, piece * detail.pieceBytes);
    Row* const result = &warp.row(uop.destination(piece));
    const WriteLog::Atomic load = processor.log.keep(read, detail.pieceBytes, inputs, {&result, 1});
    // Later loads of these bytes must follow it too, or they could see an older value.
    for (size_t i = first; i < processor.request.lines.size(); ++i) {
      processor.log.update(processor.request.lines[i].write, load,
                           lanesOfLine(spread, indices, i - first));
    }
  }
}

// A load from lines that this SM may have written in this window.
[[gnu::noinline]] void loadOwnWrites(Warp& warp, const Uop& uop, const Spread& spread, size_t first,
                                     const LineIndices& indices) {
  WriteLog& log = warp.processor->log;
  const std::span lines = std::span(warp.processor->request.lines).subspan(first);
  const uint64_t begin = spread.place.address;
  if (log.holdsAtomics()) {
    bool awaitsAtomic = false;
    forEachLane(spread.lanes, [&](unsigned lane) {
      const uint64_t address = begin + spread.offsets[lane];
      awaitsAtomic |= log.awaitsAtomic(address / kLineBytes, address % kLineBytes, spread.bytes);
    });
    if (awaitsAtomic) {
      deferLoad(warp, uop, spread, first, indices);
      return;
    }
  }
  std::array<std::array<std::byte, kLineBytes>, kWarpSize> copies;
  for (size_t i = 0; i < lines.size(); ++i) {
    const uint64_t from = std::max(begin, lines[i].line * kLineBytes);
    const uint64_t to =
        std::min(begin + spread.highest + spread.bytes, (lines[i].line + 1) * kLineBytes);
    std::memcpy(&copies[i][from % kLineBytes], spread.place.host + (from - begin), to - from);
    log.overlay(lines[i].line, copies[i].data());
  }
  const AnyShape shape(detailOf<AccessDetail>(uop));
  deliver<PortableLanes>(warp, uop, shape, spread.lanes, [&](unsigned lane, unsigned offset) {
    if ((spread.lanes >> lane & 1) == 0) return 0U;
    const auto& copy = copies[lineOfLane(spread, first, indices, lane) - first];
    return readPiece(&copy[(begin + spread.offsets[lane] + offset) % kLineBytes], shape.pieceBytes);
  });
}

// Returns true if the load has also been carried out, or left to the processor.
bool chargeLoad(Warp& warp, const Uop& uop, const Spread& spread, Processor::Transfer transfer) {
  Processor& processor = *warp.processor;
  if (spread.place.space == StateSpace::Shared) {
    chargeShared(warp, spread, bankPasses(spread, processor.banks));
  } else if (spread.place.space == StateSpace::Global) {
    const auto detail = detailOf<AccessDetail>(uop);
    if (detail.acquires) processor.request.wait = TimingRequest::Wait::Result;
    LineIndices indices;
    const auto kind = detail.skipsL1 ? LineAccess::Kind::UncachedLoad : LineAccess::Kind::Load;
    const size_t first = chargeGlobal(processor, spread, kind, indices);
    for (size_t i = first; i < processor.request.lines.size() && !processor.log.empty(); ++i) {
      if (!processor.log.holds(processor.request.lines[i].line)) continue;
      loadOwnWrites(warp, uop, spread, first, indices);
      return true;
    }
    // The checker and the search for deadlocks look at registers at any time.
    if (detail.isStrong || processor.checks || warp.spin.isOn()) return false;
    processor.loadLater(warp, uop, spread, transfer);
    return true;
  } else if (spread.place.space == StateSpace::Local) {
    chargeLocal(warp, spread, LineAccess::Kind::Load);
  } else {
    chargeConstant(processor.request, spread);
  }
  return false;
}

template <class Shape>
struct Load {
  template <class Lanes>
  static void transfer(Warp& warp, const Uop& uop, Shape shape, const Spread& spread) {
    const std::byte* host = spread.place.host;
    const auto from = [&](auto pieceOf) {
      deliver<Lanes>(warp, uop, shape, spread.lanes, pieceOf);
    };
    if (spread.place.space == StateSpace::Local) {
      if (spread.pattern == Pattern::Same && shape.pieceBytes == 4) {
        const Row* words = &warp.local[spread.place.address / 4];
        from([&](unsigned lane, unsigned offset) { return words[offset / 4][lane]; });
      } else {
        from([&](unsigned lane, unsigned offset) {
          return readPiece(localByte(warp, spread, lane, offset), shape.pieceBytes);
        });
      }
    } else if (spread.pattern == Pattern::Same) {
      from([&](unsigned /*lane*/, unsigned offset) {
        return readPiece(host + offset, shape.pieceBytes);
      });
    } else if (spread.pattern == Pattern::Consecutive) {
      deliverConsecutive<Lanes>(warp, uop, shape, spread.lanes, host);
    } else {
      const Region region{.host = spread.place.host, .bytes = spread.highest + spread.bytes};
      if (!deliverNearby<Lanes, kWordsOf<Shape>>(warp, uop, spread.offsets, region, spread.lanes))
        deliverScattered<Lanes>(warp, uop, shape, spread.lanes, host, spread.offsets);
    }
  }

  // These give `transfer` as a function, compiled for a vector level.
  static Processor::Transfer transferAt(PortableLanes /*level*/) {
    return [](Warp& warp, const Uop& uop, const Spread& spread) {
      transfer<PortableLanes>(warp, uop, Shape(detailOf<AccessDetail>(uop)), spread);
    };
  }
#ifdef __x86_64__
  static Processor::Transfer transferAt(Avx2Lanes /*level*/) { return transferWithAvx2; }
  static Processor::Transfer transferAt(Avx512Lanes /*level*/) { return transferWithAvx512; }
  [[HEDDLE_AVX2, gnu::flatten]] static void transferWithAvx2(Warp& warp, const Uop& uop,
                                                             const Spread& spread) {
    transfer<Avx2Lanes>(warp, uop, Shape(detailOf<AccessDetail>(uop)), spread);
  }
  [[HEDDLE_AVX512, gnu::flatten]] static void transferWithAvx512(Warp& warp, const Uop& uop,
                                                                 const Spread& spread) {
    transfer<Avx512Lanes>(warp, uop, Shape(detailOf<AccessDetail>(uop)), spread);
  }
#endif

  static AddressUse useOf(const Uop& uop) {
    const auto detail = detailOf<AccessDetail>(uop);
    const Shape shape(detail);
    return {detail.space, shape.pieces * shape.pieceBytes, Verb::Reads, 0, uop.offsets[0]};
  }

  // This is the commonest case of `goStraight`, for a whole warp.
  template <class Lanes>
  static bool goQuickly(WarpRegisters& warp, const Uop& uop, const Row& addresses,
                        const Region& region) {
    if constexpr (kWordsOf<Shape> != 0) {
      return deliverNearby<Lanes, kWordsOf<Shape>>(warp, uop, addresses, region, kAllLanes);
    }
    return false;
  }

  template <class Lanes>
  static bool goStraight(WarpRegisters& warp, const Uop& uop, const Row& addresses,
                         const Region& region, LaneMask lanes) {
    const Shape shape(detailOf<AccessDetail>(uop));
    const unsigned bytes = shape.pieces * shape.pieceBytes;
    if (std::has_single_bit(lanes)) {
      const uint32_t offset = addresses[firstLane(lanes)] - region.low;
      if (uint64_t{offset} + bytes > region.bytes || offset % bytes != 0) return false;
      deliver<Lanes>(warp, uop, shape, lanes, [&](unsigned /*lane*/, unsigned within) {
        return readPiece(region.host + offset + within, shape.pieceBytes);
      });
      return true;
    }
    if (deliverNearby<Lanes, kWordsOf<Shape>>(warp, uop, addresses, region, lanes)) return true;
    if (const std::byte* from = findConsecutive<Lanes>(addresses, region, bytes, lanes)) {
      deliverConsecutive<Lanes>(warp, uop, shape, kAllLanes, from);
      return true;
    }
    Row offsets;
    if (!findOffsets<Lanes>(offsets, addresses, region, bytes, lanes)) return false;
    deliverScattered<Lanes>(warp, uop, shape, lanes, region.host, offsets);
    return true;
  }

  // A short cut for the commonest load from shared memory, in which a whole warp reads words of one
  // row of the banks. That takes one pass.
  template <class Lanes>
  static bool loadOneRow(Warp& warp, const Uop& uop, LaneMask lanes) {
    Processor& processor = *warp.processor;
    const auto detail = detailOf<AccessDetail>(uop);
    if (kWordsOf<Shape> != 1 || detail.space != StateSpace::Shared || lanes != kAllLanes ||
        !processor.timed || processor.banks != kWarpSize || isWatched(warp)) {
      return false;
    }
    const Row& addresses = warp.row(uop.operands[1]);
    const uint32_t first = addresses[0];
    const uint32_t address = first + uop.offsets[0];
    const auto stray = [&](unsigned lane) {
      return (addresses[lane] - first) & ~uint32_t{sizeof(Row) - 4};
    };
    if (!noLane<Lanes>(stray) || address % 4 != 0 ||
        uint64_t{address} + sizeof(Row) > warp.block->sharedBytes) {
      return false;
    }
    ++processor.request.sharedPasses;
    ++processor.request.idealSharedPasses;
    Row indices;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) indices[lane] = (addresses[lane] - first) / 4;
    WordTable<Lanes>(warp.block->sharedMemory() + address, kWarpSize)
        .lookUp(warp.ownRow(uop.destination(0)), indices);
    return true;
  }

  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    Warp& warp = Warp::of(registers);
    if (loadOneRow<Lanes>(warp, uop, lanes)) return;
    const auto detail = detailOf<AccessDetail>(uop);
    const Shape shape(detail);
    forEachSpread<Lanes>(warp, uop, useOf(uop), lanes, [&](const Spread& spread) {
      if (isWatched(warp)) [[unlikely]] {
        watchAccess(warp, uop, spread, {.use = detail.isStrong ? Use::StrongRead : Use::Read});
      }
      if (warp.processor->timed && chargeLoad(warp, uop, spread, transferAt(Lanes{}))) return;
      transfer<Lanes>(warp, uop, shape, spread);
    });
  }
};

}  // namespace

HandlerPair loadHandlers(const AccessDetail& detail, VectorLevel level) {
  return handlersForShape<Load>(detail, level);
}

}  // namespace heddle::sim
