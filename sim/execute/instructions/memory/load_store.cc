#include "sim/execute/instructions/memory/load_store.h"

namespace heddle::sim {
namespace {

using isa::Modifier;

void spill(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  if (!warp.processor->timed) return;
  const Spread slot{.offsets = {},
                    .place = {.address = warp.block->grid->localBytes + 4ULL * uop.offsets[0]},
                    .lanes = lanes,
                    .bytes = 4,
                    .pattern = Spread::Pattern::Same};
  chargeLocal(warp, slot, static_cast<LineAccess::Kind>(uop.detail));
}

}  // namespace

Binding bindSpill(bool stores) {
  return {spill, Effect::Memory,
          static_cast<uint32_t>(stores ? LineAccess::Kind::Store : LineAccess::Kind::Load)};
}

MaybeBinding bindLoadStore(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  const bool stores = operation.opcode == isa::Opcode::St;
  const unsigned elementBytes = isa::bytesOf(operation.type());
  const bool scoped =
      operation.modifiers.hasAny({Modifier::Relaxed, Modifier::Acquire, Modifier::Release});
  const bool beyondBlock = scoped && !operation.has(Modifier::Cta);
  AccessDetail detail;
  detail.space = operation.space();
  detail.pieceBytes = std::min(elementBytes, 4U);
  detail.pieces = elementBytes * operation.vectorWidth / detail.pieceBytes;
  detail.isSigned = isa::isSigned(operation.type());
  detail.skipsL1 =
      beyondBlock || operation.modifiers.hasAny({Modifier::Volatile, Modifier::Cg, Modifier::Cv});
  detail.isStrong = scoped || detail.skipsL1;
  detail.acquires = beyondBlock && operation.has(Modifier::Acquire);
  detail.releases = releasesBeyondBlock(operation);

  const size_t rows = stores ? request.sources.size() - ThreadAccess::addressWidth(detail.space)
                             : request.destinations.size();
  if (rows != detail.pieces || elementBytes * operation.vectorWidth > kMaxAccessBytes ||
      detail.space == StateSpace::Tex) {
    return std::nullopt;
  }
  return bindPair((stores ? storeHandlers : loadHandlers)(detail, request.level), Effect::Memory,
                  packDetail(detail));
}

}  // namespace heddle::sim
