#include <cstring>

#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/instructions/families.h"
#include "sim/execute/instructions/matrix/fragment.h"
#include "sim/execute/instructions/memory/memory_access.h"

// ldmatrix, stmatrix and movmatrix, which move whole tiles.
namespace heddle::sim {
namespace {

using isa::Modifier;
using isa::Opcode;
using isa::StateSpace;

void moveTransposed(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  writeLanes<PortableLanes>(registers.row(uop.destination(0)),
                            transposed(registers.row(uop.source(0))), lanes);
}

struct TilesForm {
  using IsDetail = void;
  StateSpace space;
  bool transposes;
  uint16_t count;
};

// The lines of ldmatrix or stmatrix, each named by one lane.
using Lines = std::array<std::byte*, kWarpSize>;

Lines findLines(WarpRegisters& registers, const Uop& uop, TilesForm form, bool writes) {
  const MemoryAccess memory(registers, uop);
  const unsigned count = form.count * kTileLines;
  Lines lines;
  Row addresses{};
  for (unsigned lane = 0; lane < count; ++lane) {
    const Address address = memory.address(lane, form.space, 0);
    if (address % kTileLineBytes != 0) memory.requireAlignment(lane, address, kTileLineBytes);
    lines[lane] = memory.shared(lane, address, kTileLineBytes, writes).data();
    addresses[lane] = static_cast<uint32_t>(address - kSharedWindow);
  }
  memory.chargeShared(addresses, firstLanes(count), kTileLineBytes);
  return lines;
}

void loadTiles(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  const auto form = fromDetail<TilesForm>(uop.detail);
  const Lines lines = findLines(registers, uop, form, false);
  for (unsigned i = 0; i < form.count; ++i) {
    Row tile;
    for (unsigned line = 0; line < kTileLines; ++line) {
      std::memcpy(&tile[line * kTileLineWords], lines[i * kTileLines + line], kTileLineBytes);
    }
    writeLanes<PortableLanes>(registers.row(uop.destination(i)),
                              form.transposes ? transposed(tile) : tile, lanes);
  }
}

void storeTiles(WarpRegisters& registers, const Uop& uop, LaneMask /*lanes*/) {
  const auto form = fromDetail<TilesForm>(uop.detail);
  const Lines lines = findLines(registers, uop, form, true);
  for (unsigned i = 0; i < form.count; ++i) {
    const Row& given = registers.row(uop.source(MemoryAccess::addressWidth(form.space) + i));
    const Row tile = form.transposes ? transposed(given) : given;
    for (unsigned line = 0; line < kTileLines; ++line) {
      std::memcpy(lines[i * kTileLines + line], &tile[line * kTileLineWords], kTileLineBytes);
    }
  }
}

}  // namespace

MaybeBinding bindMatrixMove(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  if (operation.type() != isa::Type::B16 || operation.shape != isa::MatrixShape{8, 8, 0}) return {};
  if (operation.opcode == Opcode::Movmatrix) return bindIfShaped(request, 1, 1, moveTransposed);
  const TilesForm form{operation.space(), operation.has(Modifier::Trans), operation.repeat};
  const unsigned address = MemoryAccess::addressWidth(form.space);
  if (form.count < 1 || form.count > 4) return {};
  return touchingMemory(
      operation.opcode == Opcode::Ldmatrix
          ? bindIfShaped(request, form.count, address, loadTiles, toDetail(form))
          : bindIfShaped(request, 0, address + form.count, storeTiles, toDetail(form)));
}

}  // namespace heddle::sim
