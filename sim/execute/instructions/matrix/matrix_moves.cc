#include <cstring>

#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/instructions/families.h"
#include "sim/execute/instructions/handlers.h"
#include "sim/execute/instructions/matrix/shared_tiles.h"
#include "sim/execute/instructions/memory/thread_access.h"

// ldmatrix, stmatrix and movmatrix, which move whole tiles.
namespace heddle::sim {
namespace {

using isa::Modifier;
using isa::Opcode;
using isa::StateSpace;

struct MoveTransposed {
  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    Row tile;
    transposeTile<Lanes>(tile, registers.row(uop.source(0)));
    writeLanes<Lanes>(registers.row(uop.destination(0)), tile, lanes);
  }
};

struct TilesForm {
  using IsDetail = void;
  StateSpace space;
  bool transposes;
  uint16_t count;
};

// Takes the lanes one at a time, so that it can fault or show them to the checker.
[[gnu::noinline]] void findLinesInTurn(Row& addresses, Warp& warp, const Uop& uop, bool writes) {
  const auto form = fromDetail<TilesForm>(uop.detail);
  const ThreadAccess memory(warp, uop);
  addresses = {};
  for (unsigned lane = 0; lane < form.count * kTileLines; ++lane) {
    const Address address = memory.address(lane, form.space, 0);
    if (address % kTileLineBytes != 0) memory.requireAlignment(lane, address, kTileLineBytes);
    const std::byte* line = memory.shared(lane, address, kTileLineBytes, writes).data();
    addresses[lane] = address % (1U << kClusterRankShift);
    if (line != warp.block->sharedMemory() + addresses[lane])
      memory.fault(lane, FaultKind::IllegalAddress,
                   "names a line in another block's shared memory");
  }
}

// Whether the eight lines of each tile lie in different sets of four banks, out of 32.
template <class Lanes>
bool coversAllBanks(const Row& addresses, unsigned tiles) {
  Row sets;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    sets[lane] = addresses[lane] / kTileLineBytes % 8;
  uint32_t common = 0xff;
  for (unsigned tile = 0; tile < tiles; ++tile) {
    uint32_t covered = 0;
#pragma GCC unroll 1
    for (unsigned line = 0; line < kTileLines; ++line)
      covered |= 1U << sets[tile * kTileLines + line];
    common &= covered;
  }
  return common == 0xff;
}

// Checks and charges the lines of ldmatrix or stmatrix, each named by one lane. It gives their
// addresses in the block's shared memory.
template <class Lanes>
void findLines(Row& addresses, Warp& warp, const Uop& uop, bool writes) {
  const auto form = fromDetail<TilesForm>(uop.detail);
  const LaneMask lanes = firstLanes(form.count * kTileLines);
  const bool isGeneric = form.space == StateSpace::Generic;
  const Row& low = warp.row(uop.source(0));
  const Row& high = warp.row(uop.source(isGeneric ? 1 : 0));
  const uint32_t added = uop.offsets[0] - (isGeneric ? static_cast<uint32_t>(kSharedWindow) : 0);
  const uint32_t end = warp.block->sharedBytes / kTileLineBytes * kTileLineBytes;
  const uint32_t generic = maskOf(isGeneric);
  Row isAmiss;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const uint32_t address = low[lane] + added;
    const uint32_t elsewhere =
        generic & ((high[lane] ^ static_cast<uint32_t>(kSharedWindow >> 32)) |
                   (low[lane] ^ static_cast<uint32_t>(kSharedWindow)) / uint32_t{kWindowBytes});
    addresses[lane] = address;
    isAmiss[lane] = maskOf(address >= end) | maskOf((address % kTileLineBytes | elsewhere) != 0);
  }
  const Processor& processor = *warp.processor;
  if ((Lanes::signs(isAmiss) & lanes) != 0 || processor.checks) [[unlikely]]
    findLinesInTurn(addresses, warp, uop, writes);
  if (!processor.timed) return;
  if (processor.banks == 32 && coversAllBanks<Lanes>(addresses, form.count)) {
    ThreadAccess(warp, uop).chargeShared(form.count, form.count);
  } else {
    ThreadAccess(warp, uop).chargeShared(addresses, lanes, kTileLineBytes);
  }
}

struct LoadTiles {
  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    const auto form = fromDetail<TilesForm>(uop.detail);
    Warp& warp = Warp::of(registers);
    Row addresses;
    findLines<Lanes>(addresses, warp, uop, false);
    const std::byte* shared = warp.block->sharedMemory();
    for (unsigned i = 0; i < form.count; ++i) {
      Row tile;
      readTile<Lanes>(tile, shared, &addresses[i * kTileLines], form.transposes);
      writeLanes<Lanes>(warp.row(uop.destination(i)), tile, lanes);
    }
  }
};

struct StoreTiles {
  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask /*lanes*/) {
    const auto form = fromDetail<TilesForm>(uop.detail);
    Warp& warp = Warp::of(registers);
    Row addresses;
    findLines<Lanes>(addresses, warp, uop, true);
    std::byte* shared = warp.block->sharedMemory();
    for (unsigned i = 0; i < form.count; ++i) {
      const Row& given = warp.row(uop.source(ThreadAccess::addressWidth(form.space) + i));
      Row transposed;
      if (form.transposes) transposeTile<Lanes>(transposed, given);
      const Row& tile = form.transposes ? transposed : given;
      for (unsigned line = 0; line < kTileLines; ++line) {
        std::memcpy(shared + addresses[i * kTileLines + line], &tile[line * kTileLineWords],
                    kTileLineBytes);
      }
    }
  }
};

}  // namespace

MaybeBinding bindMatrixMove(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  if (operation.type() != isa::Type::B16 || operation.shape != isa::MatrixShape{8, 8, 0}) return {};
  if (operation.opcode == Opcode::Movmatrix)
    return bindIfShaped(request, 1, 1, handlerFor<MoveTransposed>(request.level));
  const TilesForm form{operation.space(), operation.has(Modifier::Trans), operation.repeat};
  const unsigned address = ThreadAccess::addressWidth(form.space);
  if (form.count < 1 || form.count > 4) return {};
  return touchingMemory(operation.opcode == Opcode::Ldmatrix
                            ? bindIfShaped(request, form.count, address,
                                           handlerFor<LoadTiles>(request.level), toDetail(form))
                            : bindIfShaped(request, 0, address + form.count,
                                           handlerFor<StoreTiles>(request.level), toDetail(form)));
}

}  // namespace heddle::sim
