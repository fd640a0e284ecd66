#include "sim/execute/instructions/memory/addressing.h"

// Generic and shared addresses differ only above the bits that say which block they are in, so
// these work on the low word alone.
namespace heddle::sim {
namespace {

constexpr uint32_t kRankBits = (kWindowBytes - 1) >> kClusterRankShift << kClusterRankShift;

uint32_t rankOf(const Warp& warp, uint32_t address) {
  const uint32_t rankPlusOne = (address & kRankBits) >> kClusterRankShift;
  return rankPlusOne == 0 ? warp.block->rank : rankPlusOne - 1;
}

void mapAddress(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  forEachLane(lanes, [&](unsigned lane) {
    const uint64_t address =
        uop.sourceCount == 3 ? sourcePair(warp, uop, 0, lane) : sourceWord(warp, uop, 0, lane);
    const uint32_t asked = sourceWord(warp, uop, uop.sourceCount - 1, lane);
    const uint32_t rank = asked == kOwnersRank ? rankOf(warp, address) : asked;
    // A block alone in its cluster needs no rank, and has none in its addresses on a GPU either.
    const bool isAlone = rank == 0 && warp.block->grid->blocksPerCluster == 1;
    // A rank that does not exist faults when the address is used.
    const uint32_t rankBits = isAlone ? 0 : (std::min(rank, 30U) + 1) << kClusterRankShift;
    writeResult(warp, uop, lane, (address & ~uint64_t{kRankBits}) | rankBits);
  });
}

void rankOfAddress(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  forEachLane(lanes, [&](unsigned lane) {
    writeResult(warp, uop, lane, rankOf(warp, sourceWord(warp, uop, 0, lane)));
  });
}

}  // namespace

MaybeBinding bindClusterAddress(const BindRequest& request) {
  return Binding{request.operation.opcode == isa::Opcode::Mapa ? mapAddress : rankOfAddress,
                 Effect::Compute};
}

}  // namespace heddle::sim
