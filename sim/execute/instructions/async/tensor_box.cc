#include "sim/execute/instructions/async/tensor_box.h"

#include <fmt/core.h>

namespace heddle::sim {
namespace {

constexpr unsigned kMapAlignment = 64;
constexpr unsigned kMaxBox = 256;
constexpr unsigned kMaxStep = 8;
constexpr uint64_t kMaxSize = uint64_t{1} << 32;
constexpr uint64_t kStrideLimit = uint64_t{1} << 40;

}  // namespace

TensorBox::TensorBox(const Site& site, const Operands& operands) {
  const auto& [warp, uop, lane] = site;
  const uint64_t address =
      addressOf(warp, uop, lane, StateSpace::Generic, operands.mapSource, operands.mapOffset);
  const Place place = requirePlace(warp, uop, lane, StateSpace::Generic, address, sizeof map_,
                                   kMapAlignment, Verb::Reads);
  if (place.space == StateSpace::Shared || place.space == StateSpace::Local) {
    warp.fault(uop, lane, FaultKind::IllegalAddress,
               fmt::format("its tensor map is in {} memory, but must be in global or constant "
                           "memory, or a __grid_constant__ parameter",
                           isa::name(place.space)));
  }
  RangeAccess{warp, uop, lane}.peek(place, &map_, sizeof map_);
  if (const std::string why = checkMap(operands); !why.empty())
    warp.fault(uop, lane, FaultKind::IllegalInstruction, "cannot use the tensor map: " + why);

  for (unsigned axis = 0; axis < map_.rank; ++axis)
    start_[axis] = static_cast<int32_t>(sourceWord(warp, uop, operands.mapSource + 2 + axis, lane));
  for (unsigned i = 0; i < operands.filterOffsets; ++i)
    filterOffsets_[i + 1] = sourceWord(warp, uop, operands.firstFilterOffset + i, lane) & 0xffff;
  if (const std::string why = checkCoordinates(operands); !why.empty())
    warp.fault(uop, lane, FaultKind::IllegalInstruction, "an illegal tensor copy: " + why);

  rows_ = map_.im2col ? map_.box[1] : 1;
  for (unsigned axis = 1; axis < map_.rank && !map_.im2col; ++axis)
    rows_ *= (map_.box[axis] + map_.steps[axis] - 1) / map_.steps[axis];
  rowBytes_ = map_.box[0] * map_.elementBytes();
  // A row narrower than the swizzle still takes its whole width.
  pitch_ = std::max(rowBytes_, map_.swizzleBytes());
}

// The driver checks the same when it encodes a map, but a kernel can change any field.
std::string TensorBox::checkMap(const Operands& operands) const {
  if (map_.magic != TensorMap::kMagic || map_.element > TensorMap::Element::TF32Ftz ||
      map_.swizzle > TensorMap::Swizzle::Bytes128 ||
      map_.interleave > TensorMap::Interleave::Bytes32) {
    return "it was not made by cuTensorMapEncodeTiled or cuTensorMapEncodeIm2col";
  }
  if (map_.rank != operands.rank)
    return fmt::format("it has {} dimensions, not {}", map_.rank, operands.rank);
  if ((map_.im2col != 0) != operands.im2col) return "only one of it and the instruction is im2col";
  const unsigned slice = map_.sliceBytes();
  if (map_.base % slice != 0) return fmt::format("its tensor is not aligned to {} bytes", slice);
  for (unsigned axis = 0; axis < map_.rank; ++axis) {
    const bool boxFits =
        (map_.im2col && axis > 0) || (map_.box[axis] != 0 && map_.box[axis] <= kMaxBox);
    if (!boxFits || map_.steps[axis] == 0 || map_.steps[axis] > kMaxStep)
      return fmt::format("its box is invalid in dimension {}", axis);
    if (map_.sizes[axis] > kMaxSize)
      return fmt::format("its dimension {} has over {} elements", axis, kMaxSize);
    if (axis > 0 &&
        (map_.strides[axis - 1] % slice != 0 || map_.strides[axis - 1] >= kStrideLimit)) {
      return fmt::format("its stride in dimension {} is not a multiple of {} bytes under 2^40",
                         axis, slice);
    }
  }
  const unsigned rowBytes = map_.box[0] * map_.elementBytes();
  if (rowBytes % slice != 0)
    return fmt::format("its box's rows are not a multiple of {} bytes", slice);
  if (map_.interleave == TensorMap::Interleave::None) {
    const bool fits = map_.swizzle == TensorMap::Swizzle::None || rowBytes <= map_.swizzleBytes();
    return fits ? "" : "its box's rows are wider than its swizzle";
  }
  if (map_.rank < 3) return "an interleaved tensor needs 3 dimensions or more";
  if (map_.steps[0] != 1 || map_.im2col) {
    return "Heddle does not run interleaved copies with im2col or with an element stride in "
           "dimension 0, whose layout the manual does not give";
  }
  return "";
}

std::string TensorBox::checkCoordinates(const Operands& operands) const {
  if (start_[0] * map_.elementBytes() % map_.sliceBytes() != 0) {
    return fmt::format(
        "its box starts at element {} of a row, which is not at a multiple of {} bytes", start_[0],
        map_.sliceBytes());
  }
  for (unsigned axis = 0; axis < map_.rank; ++axis) {
    if (operands.stores && start_[axis] < 0) {
      return fmt::format("a store's box starts at {} in dimension {}, but cannot start below 0",
                         start_[axis], axis);
    }
    if (!map_.im2col || axis == 0 || axis + 1 == map_.rank) continue;
    const int64_t end = static_cast<int64_t>(map_.sizes[axis]) + map_.upperCorner[axis - 1];
    if (start_[axis] < map_.lowerCorner[axis - 1] || start_[axis] >= end) {
      return fmt::format("its filter starts at {} in dimension {}, outside the bounding box",
                         start_[axis], axis);
    }
    // The offsets share 16 bits.
    if (const int64_t limit = 1 << 16 / (map_.rank - 2); filterOffsets_[axis] >= limit) {
      return fmt::format("its im2col offset in dimension {} is {}, but must be under {}", axis,
                         filterOffsets_[axis], limit);
    }
  }
  return "";
}

// Counts the position itself, so it is at least 1.
uint64_t TensorBox::stepsLeft(const Coordinates& at, unsigned axis) const {
  const int64_t end = map_.im2col
                          ? static_cast<int64_t>(map_.sizes[axis]) + map_.upperCorner[axis - 1]
                          : start_[axis] + map_.box[axis];
  return std::max<int64_t>((end - at[axis] + map_.steps[axis] - 1) / map_.steps[axis], 1);
}

void TensorBox::stepPastDimension1(Coordinates& at) const {
  for (unsigned axis = 1; axis < map_.rank; ++axis) {
    if (map_.im2col && axis + 1 == map_.rank) {
      ++at[axis];
      return;
    }
    if (axis > 1 && stepsLeft(at, axis) > 1) {
      at[axis] += map_.steps[axis];
      return;
    }
    at[axis] = map_.im2col ? map_.lowerCorner[axis - 1] : start_[axis];
  }
}

}  // namespace heddle::sim
