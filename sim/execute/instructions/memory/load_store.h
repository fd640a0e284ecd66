#pragma once

#include <type_traits>

#include "sim/execute/instructions/memory/coalescing.h"
#include "sim/execute/instructions/memory/region.h"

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
HandlerPair handlersForShape(const AccessDetail& detail, VectorLevel level) {
  const auto is = [&](unsigned pieceBytes, unsigned pieces) {
    return detail.pieceBytes == pieceBytes && detail.pieces == pieces;
  };
  const auto vectorHandlers = [&]<class Shape>(std::type_identity<Shape> /*shape*/) {
    return HandlerPair(vectorHandlerFor<Straight<Access<Shape>>>(level),
                       groupHandlerFor<Straight<Access<Shape>>>(level));
  };
  if (level != VectorLevel::Portable) {
    if (is(4, 1)) return vectorHandlers(std::type_identity<FixedShape<4, 1>>());
    if (is(4, 2)) return vectorHandlers(std::type_identity<FixedShape<4, 2>>());
    if (is(4, 4)) return vectorHandlers(std::type_identity<FixedShape<4, 4>>());
    if (is(2, 1)) return vectorHandlers(std::type_identity<FixedShape<2, 1>>());
    if (is(1, 1)) return vectorHandlers(std::type_identity<FixedShape<1, 1>>());
  }
  return is(4, 1) ? Handlers<Access<FixedShape<4, 1>>>::portable
                  : Handlers<Access<AnyShape>>::portable;
}

HandlerPair loadHandlers(const AccessDetail& detail, VectorLevel level);
HandlerPair storeHandlers(const AccessDetail& detail, VectorLevel level);

}  // namespace heddle::sim
