#pragma once

#include "sim/execute/instructions/memory/coalescing.h"

// What ld and st have in common.
namespace heddle::sim {

inline constexpr unsigned kMaxAccessBytes = 32;

// The common shapes are known to the compiler, and the rest come from the micro-op.
template <unsigned kPieceBytes, unsigned kPieces>
struct FixedShape {
  explicit FixedShape(const AccessDetail& /*detail*/) {}
  static constexpr unsigned pieceBytes = kPieceBytes;
  static constexpr unsigned pieces = kPieces;
};
struct AnyShape {
  explicit AnyShape(const AccessDetail& detail)
      : pieceBytes(detail.pieceBytes), pieces(detail.pieces) {}
  unsigned pieceBytes;
  unsigned pieces;
};

// Every lane's bytes, one lane after another.
using LaneBytes = std::array<std::byte, kWarpSize * kMaxAccessBytes>;

inline std::byte* localByte(Warp& warp, const Spread& spread, unsigned lane, unsigned offset) {
  const uint64_t address = spread.place.address + spread.offsets[lane] + offset;
  return reinterpret_cast<std::byte*>(&warp.local[address / 4][lane]) + address % 4;
}

template <template <class> class Access>
Handler handlerForShape(const AccessDetail& detail, VectorLevel level) {
  const auto is = [&](unsigned pieceBytes, unsigned pieces) {
    return detail.pieceBytes == pieceBytes && detail.pieces == pieces;
  };
  if (level != VectorLevel::Portable) {
    if (is(4, 1)) return vectorHandlerFor<Access<FixedShape<4, 1>>>(level);
    if (is(4, 2)) return vectorHandlerFor<Access<FixedShape<4, 2>>>(level);
    if (is(4, 4)) return vectorHandlerFor<Access<FixedShape<4, 4>>>(level);
    if (is(2, 1)) return vectorHandlerFor<Access<FixedShape<2, 1>>>(level);
    if (is(1, 1)) return vectorHandlerFor<Access<FixedShape<1, 1>>>(level);
  }
  return is(4, 1) ? Handlers<Access<FixedShape<4, 1>>>::portable
                  : Handlers<Access<AnyShape>>::portable;
}

Handler loadHandler(const AccessDetail& detail, VectorLevel level);
Handler storeHandler(const AccessDetail& detail, VectorLevel level);

}  // namespace heddle::sim
