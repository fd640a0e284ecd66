#include "sim/execute/instructions/memory/coalescing.h"

// Instructions that a GPU may ignore. Prefetches are timed, and the rest only take an issue slot.
namespace heddle::sim {
namespace {

using isa::Modifier;
using isa::Opcode;

struct PrefetchDetail {
  StateSpace space = StateSpace::Generic;
  LineAccess::Kind kind = LineAccess::Kind::Prefetch;
  bool hasSize = false;
  bool unused = false;
};

void ignore(WarpRegisters& /*registers*/, const Uop& /*uop*/, LaneMask /*lanes*/) {}

void prefetch(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  if (!warp.processor->timed) return;
  const auto detail = detailOf<PrefetchDetail>(uop);
  TimingRequest& request = warp.processor->request;
  forEachLane(lanes, [&](unsigned lane) {
    const uint64_t address = addressOf(warp, uop, lane, detail.space, 0, uop.offsets[0]);
    const uint32_t bytes = detail.hasSize ? sourceWord(warp, uop, 2, lane) : 1;
    Place place;
    if (bytes == 0 || !findPlace(warp, uop, detail.space, address, bytes, place)) return;
    const bool repeats = !detail.hasSize && !request.lines.empty() &&
                         request.lines.back().line == place.address / kLineBytes;
    if (place.space != StateSpace::Global || repeats) return;
    chargeRange(request, place.address, bytes, {.kind = detail.kind});
    if (!detail.hasSize) request.lines.back().sectors = 0xf;
  });
}

}  // namespace

MaybeBinding bindHint(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  const bool isBulk = operation.opcode == Opcode::CpAsyncBulkPrefetch;
  if (isBulk || (operation.opcode == Opcode::Prefetch && !operation.has(Modifier::Tensormap))) {
    const auto kind =
        operation.has(Modifier::L1) ? LineAccess::Kind::Load : LineAccess::Kind::Prefetch;
    return Binding{prefetch, Effect::Memory,
                   packDetail(PrefetchDetail{operation.space(), kind, isBulk})};
  }
  return Binding{ignore, Effect::Control};
}

}  // namespace heddle::sim
