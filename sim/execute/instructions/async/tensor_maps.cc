#include <fmt/core.h>

#include "sim/execute/instructions/memory/ranges.h"
#include "sim/model/tensor_map.h"

// The instructions with which a kernel edits a tensor map.
namespace heddle::sim {
namespace {

using isa::Modifier;
using isa::Opcode;
using isa::Type;
using Element = TensorMap::Element;

struct ReplaceDetail {
  Modifier field = Modifier::None;
  StateSpace space = StateSpace::Generic;
  uint8_t valueRows = 0;
};

// False if the field has no such element.
bool replaceField(TensorMap& map, Modifier field, uint32_t axis, uint64_t value) {
  if (axis >= (field == Modifier::GlobalStride ? map.strides.size() : map.sizes.size()))
    return false;
  switch (field) {
    case Modifier::GlobalAddress:
      map.base = value;
      break;
    case Modifier::Rank:
      map.rank = std::min<uint64_t>(value + 1, UINT8_MAX);
      break;
    case Modifier::BoxDim:
      map.box[axis] = std::min<uint64_t>(value, UINT16_MAX);
      break;
    case Modifier::GlobalDim:
      map.sizes[axis] = value;
      break;
    case Modifier::GlobalStride:
      map.strides[axis] = value;
      break;
    case Modifier::ElementStride:
      map.steps[axis] = std::min<uint64_t>(value, UINT8_MAX);
      break;
    case Modifier::Elemtype:
      map.element = static_cast<Element>(value);
      break;
    case Modifier::InterleaveLayout:
      map.interleave = static_cast<TensorMap::Interleave>(value);
      break;
    case Modifier::SwizzleMode:
      map.swizzle = static_cast<TensorMap::Swizzle>(value);
      break;
    default:
      map.fillsWithNan = value != 0;
  }
  // A kernel may build a whole map from zeros.
  map.magic = TensorMap::kMagic;
  return true;
}

// [map] {, dimension}, value
void replace(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  const auto detail = detailOf<ReplaceDetail>(uop);
  const unsigned axisSource = ThreadAccess::addressWidth(detail.space);
  const unsigned valueSource = uop.sourceCount - detail.valueRows;
  forEachLane(lanes, [&](unsigned lane) {
    TensorMap map;
    const Place place = requirePlace(warp, uop, lane, detail.space,
                                     addressOf(warp, uop, lane, detail.space, 0, uop.offsets[0]),
                                     sizeof map, 8, Verb::Updates);
    const RangeAccess access{warp, uop, lane};
    access.peek(place, &map, sizeof map);
    const uint32_t axis = valueSource > axisSource ? sourceWord(warp, uop, axisSource, lane) : 0;
    const uint64_t value = detail.valueRows == 2 ? sourcePair(warp, uop, valueSource, lane)
                                                 : sourceWord(warp, uop, valueSource, lane);
    if (!replaceField(map, detail.field, axis, value)) {
      warp.fault(uop, lane, FaultKind::IllegalInstruction,
                 fmt::format("a tensor map has no {} {}", isa::name(detail.field), axis));
    }
    access.write(place, &map, sizeof map);
  });
}

// tensormap.cp_fenceproxy [global], [shared], 128
void publishMap(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  const ThreadAccess memory(registers, uop);
  const unsigned lane = firstLane(lanes);
  TensorMap map;
  memory.peek(lane, memory.address(lane, StateSpace::Shared, 2, 1), &map, sizeof map);
  memory.write(lane, memory.address(lane, StateSpace::Global, 0, 0), &map, sizeof map);
  Warp::of(registers).processor->request.wait = TimingRequest::Wait::Fence;
}

}  // namespace

MaybeBinding bindTensorMap(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  // This came after Hopper.
  if (operation.has(Modifier::SwizzleAtomicity)) return std::nullopt;
  if (operation.opcode == Opcode::TensormapCpFenceproxy)
    return Binding{publishMap, Effect::WholeWarpMemory};
  const Modifier field = operation.modifiers.firstOf(
      {Modifier::GlobalAddress, Modifier::Rank, Modifier::BoxDim, Modifier::GlobalDim,
       Modifier::GlobalStride, Modifier::ElementStride, Modifier::Elemtype,
       Modifier::InterleaveLayout, Modifier::SwizzleMode, Modifier::FillMode});
  const uint8_t valueRows = operation.types[1] == Type::B64 ? 2 : 1;
  return Binding{replace, Effect::Memory,
                 packDetail(ReplaceDetail{field, operation.space(), valueRows})};
}

}  // namespace heddle::sim
