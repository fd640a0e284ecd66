#include <cstring>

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
void deliver(Warp& warp, const Uop& uop, Shape shape, LaneMask lanes, PieceOf pieceOf) {
  for (unsigned piece = 0; piece < shape.pieces; ++piece) {
    Row row;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      row[lane] = pieceOf(lane, piece * shape.pieceBytes);
    if (shape.pieceBytes < 4 && detailOf<AccessDetail>(uop).isSigned) {
      const uint32_t sign = 1U << (8 * shape.pieceBytes - 1);
      for (uint32_t& value : row.lane) value = (value ^ sign) - sign;
    }
    writeLanes<Lanes>(warp.row(uop.destination(piece)), row, lanes);
  }
}

template <class Lanes, class Shape>
void deliverConsecutive(Warp& warp, const Uop& uop, Shape shape, LaneMask lanes,
                        const std::byte* from) {
  const size_t stride = shape.pieces * shape.pieceBytes;
  deliver<Lanes>(warp, uop, shape, lanes, [&](size_t lane, size_t offset) {
    return readPiece(from + lane * stride + offset, shape.pieceBytes);
  });
}

// For words that all lie within a row's size, as when lanes share a tile's row or column.
template <class Lanes, class Shape>
void deliverNear(Warp& warp, const Uop& uop, Shape shape, const Spread& spread) {
  const WordTable<Lanes> table(spread.place.host, spread.highest / 4 + shape.pieces);
  for (unsigned piece = 0; piece < shape.pieces; ++piece) {
    Row indices;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      indices[lane] = spread.offsets[lane] / 4 + piece;
    Row row;
    table.lookUp(row, indices);
    writeLanes<Lanes>(warp.row(uop.destination(piece)), row, spread.lanes);
  }
}

template <class T>
void readLater(std::byte* location, const uint32_t* /*b*/, const uint32_t* /*c*/, uint32_t* old) {
  *old = readAs<T>(location);
}

// A load behind an atomic that has not got its value yet goes to the L2 behind it.
void deferLoad(Warp& warp, const Uop& uop, const Spread& spread, size_t first,
               const LineIndices& indices) {
  const auto detail = detailOf<AccessDetail>(uop);
  Processor& processor = *warp.processor;
  for (LineAccess& access : std::span(processor.request.lines).subspan(first)) {
    access.kind = LineAccess::Kind::UncachedLoad;
    openWrite(processor, spread.place, access);
  }
  const AtomicFunction read = detail.pieceBytes == 4 ? readLater<uint32_t>
                              : detail.pieceBytes == 2
                                  ? (detail.isSigned ? readLater<int16_t> : readLater<uint16_t>)
                                  : (detail.isSigned ? readLater<int8_t> : readLater<uint8_t>);
  const uint32_t results = processor.log.keepResults(warp, uop);
  forEachLane(spread.lanes, [&](unsigned lane) {
    for (unsigned piece = 0; piece < detail.pieces; ++piece) {
      const uint64_t address =
          spread.place.address + spread.offsets[lane] + piece * detail.pieceBytes;
      // Later loads of these bytes must follow it too, or they could see an older value.
      processor.log.update(processor.request.lines[lineOfLane(spread, first, indices, lane)].write,
                           {.function = read,
                            .offset = static_cast<uint8_t>(address % kLineBytes),
                            .bytes = detail.pieceBytes,
                            .lane = static_cast<uint8_t>(lane),
                            .resultWords = 1,
                            .results = results + piece});
    }
  });
}

// A load from lines that this SM may have written in this window.
[[gnu::noinline]] void loadOwnWrites(Warp& warp, const Uop& uop, const Spread& spread, size_t first,
                                     const LineIndices& indices) {
  const WriteLog& log = warp.processor->log;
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

// True if the load has also been carried out.
bool chargeLoad(Warp& warp, const Uop& uop, const Spread& spread) {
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
    } else if (shape.pieceBytes == 4 && spread.highest + spread.bytes <= sizeof(Row)) {
      deliverNear<Lanes>(warp, uop, shape, spread);
    } else if (shape.pieces == 1) {
      from([&](unsigned lane, unsigned /*offset*/) {
        return readPiece(host + spread.offsets[lane], shape.pieceBytes);
      });
    } else {
      const unsigned bytes = shape.pieces * shape.pieceBytes;
      alignas(64) LaneBytes gathered;
      for (unsigned lane = 0; lane < kWarpSize; ++lane)
        std::memcpy(&gathered[lane * bytes], host + spread.offsets[lane], bytes);
      deliverConsecutive<Lanes>(warp, uop, shape, spread.lanes, gathered.data());
    }
  }

  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    Warp& warp = Warp::of(registers);
    const auto detail = detailOf<AccessDetail>(uop);
    const Shape shape(detail);
    const AddressUse use{detail.space, shape.pieces * shape.pieceBytes, Verb::Reads, 0,
                         uop.offsets[0]};
    forEachSpread<Lanes>(warp, uop, use, lanes, [&](const Spread& spread) {
      if (isWatched(warp)) [[unlikely]] {
        watchAccess(warp, uop, spread, {.use = detail.isStrong ? Use::StrongRead : Use::Read});
      }
      if (warp.processor->timed && chargeLoad(warp, uop, spread)) return;
      transfer<Lanes>(warp, uop, shape, spread);
    });
  }
};

// A short cut for the commonest load, in which every lane reads words near the first lane's.
template <class Lanes, unsigned kWords>
bool loadNearWords(Warp& warp, const Uop& uop, StateSpace space) {
  Processor& processor = *warp.processor;
  const Row& low = warp.row(uop.source(0));
  Row offsets;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) offsets[lane] = low[lane] - low[0];
  constexpr uint32_t kStrayBits = ~uint32_t{sizeof(Row) - 4 * kWords};
  const std::byte* words = nullptr;
  if (space == StateSpace::Shared) {
    const uint32_t address = low[0] + uop.offsets[0];
    if (!noLane<Lanes>([&](unsigned lane) { return offsets[lane] & kStrayBits; }) ||
        address % (4 * kWords) != 0 || uint64_t{address} + sizeof(Row) > warp.block->sharedBytes) {
      return false;
    }
    if (processor.timed) {
      if (kWords != 1 || processor.banks != kWarpSize) return false;
      ++processor.request.sharedPasses;
      ++processor.request.idealSharedPasses;
    } else if (processor.listsLines) {
      processor.request.sharedPasses += (kWords + 1) / 2;
    }
    words = warp.block->sharedMemory() + address;
  } else if (space == StateSpace::Global && !processor.timed) {
    const Row& high = warp.row(uop.source(1));
    const uint64_t address = sourcePair(warp, uop, 0, 0) + uop.offsets[0];
    const auto stray = [&](unsigned lane) {
      return (offsets[lane] & kStrayBits) | (high[lane] ^ high[0]);
    };
    if (!noLane<Lanes>(stray) || address % (4 * kWords) != 0 || low[0] > ~uint32_t{sizeof(Row)})
      return false;
    const Allocation* allocation = processor.allocationAt(address, warp.indexOf(uop));
    if (allocation == nullptr || !allocation->contains(address, sizeof(Row))) return false;
    words = allocation->hostAt(address);
    if (processor.tracker != nullptr)
      processor.noteRead(words, std::ranges::max(offsets.lane) + 4 * kWords);
    if (processor.listsLines) {
      ++processor.request.l1Passes;
      chargeRange(processor.request, allocation->physical + (address - allocation->address),
                  std::ranges::max(offsets.lane) + 4 * kWords, {});
    }
  } else {
    return false;
  }
  if (Lanes::isZero(offsets)) {
    for (unsigned word = 0; word < kWords; ++word)
      std::ranges::fill(warp.row(uop.destination(word)).lane, readAs<uint32_t>(words + 4 * word));
    return true;
  }
  const WordTable<Lanes> table(words, kWarpSize);
  for (unsigned word = 0; word < kWords; ++word) {
    Row indices;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) indices[lane] = offsets[lane] / 4 + word;
    table.lookUp(warp.row(uop.destination(word)), indices);
  }
  return true;
}

template <class Shape>
struct QuickLoad {
  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    Warp& warp = Warp::of(registers);
    const auto detail = detailOf<AccessDetail>(uop);
    if constexpr (kWordsOf<Shape> != 0) {
      if (lanes == kAllLanes && !detail.isStrong && !warp.processor->checks &&
          !warp.processor->recordsLanes && !warp.spin.wantsAccesses() &&
          loadNearWords<Lanes, kWordsOf<Shape>>(warp, uop, detail.space)) {
        return;
      }
    }
    Handlers<Load<Shape>>::at(Lanes{})(registers, uop, lanes);
  }
};

}  // namespace

Handler loadHandler(const AccessDetail& detail, VectorLevel level) {
  return handlerForShape<QuickLoad>(detail, level);
}

}  // namespace heddle::sim
