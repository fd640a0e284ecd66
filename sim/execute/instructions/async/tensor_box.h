#pragma once

#include <algorithm>

#include "sim/execute/instructions/memory/ranges.h"
#include "sim/model/tensor_map.h"

namespace heddle::sim {

// The part of a tensor that one tensor copy covers, and its tile in shared memory. The tile is the
// box's rows along dimension 0, one after another, and then swizzled.
class TensorBox {
 public:
  static constexpr unsigned kChunkBytes = 16;  // what a swizzle moves

  // How an instruction names the box. The coordinates follow the map's address among its sources.
  struct Operands {
    unsigned mapSource = 0;
    int32_t mapOffset = 0;
    unsigned rank = 0;
    bool im2col = false;
    bool stores = false;
    unsigned firstFilterOffset = 0;
    unsigned filterOffsets = 0;
  };
  // Faults if the map or the coordinates are illegal.
  TensorBox(const Site& site, const Operands& operands);

  const TensorMap& map() const { return map_; }
  uint32_t rowBytes() const { return rowBytes_; }
  uint64_t bytes() const { return rows_ * rowBytes_; }
  uint64_t tileBytes() const { return rows_ * pitch_; }

  // Calls visit(row, first, end, address): bytes [first, end) of the row are in the tensor, and
  // start at that address.
  template <class Visit>
  void forEachRow(Visit visit) const {
    const int64_t elementBytes = map_.elementBytes();
    const int64_t first = std::clamp<int64_t>(-start_[0], 0, map_.box[0]);
    const int64_t end =
        std::clamp<int64_t>(static_cast<int64_t>(map_.sizes[0]) - start_[0], first, map_.box[0]);
    const uint64_t height = map_.rank > 1 ? map_.sizes[1] : 1;
    const uint64_t stride = map_.rank > 1 ? map_.strides[0] : 0;
    const uint64_t stepSize = map_.steps[1];
    Coordinates at = start_;
    // Each pass takes the rows that follow each other along dimension 1.
    for (uint64_t row = 0; row < rows_; stepPastDimension1(at)) {
      Address address = map_.base + (start_[0] + first) * elementBytes;
      bool inside = true;
      for (unsigned axis = 2; axis < map_.rank; ++axis) {
        const auto position = static_cast<uint64_t>(at[axis] + filterOffsets_[axis]);
        inside &= position < map_.sizes[axis];
        address += position * map_.strides[axis - 1];
      }
      auto position = static_cast<uint64_t>(at[1] + filterOffsets_[1]);
      const uint64_t endRow = map_.rank > 1 ? std::min(rows_, row + stepsLeft(at, 1)) : 1;
      for (; row < endRow; ++row, position += stepSize) {
        visit(row, first * elementBytes, (inside && position < height ? end : first) * elementBytes,
              address + position * stride);
      }
    }
  }

  uint64_t rowCount() const { return rows_; }

  // Calls visit(offset in the row, bytes in shared memory) for each chunk of a row of the tile.
  template <class Visit>
  void forEachChunk(const Place& tile, uint64_t row, Visit visit) const {
    const uint32_t swizzleBits = ((1U << static_cast<unsigned>(map_.swizzle)) - 1) * kChunkBytes;
    // Swizzling stays within 128 bytes, and shared memory is allocated in such rows.
    std::byte* shared = tile.owner->sharedMemory();
    const uint64_t first = tile.address + row * pitch_;
    for (uint64_t address = first, end = first + rowBytes_; address < end; address += kChunkBytes)
      visit(address - first, shared + (address ^ (address >> 3 & swizzleBits)));
  }

 private:
  using Coordinates = std::array<int64_t, 5>;

  // These return the rule that is broken, or nothing.
  std::string checkMap(const Operands& operands) const;
  std::string checkCoordinates(const Operands& operands) const;
  // Rows go through the box, or with im2col through the pixels of each image.
  uint64_t stepsLeft(const Coordinates& at, unsigned axis) const;
  void stepPastDimension1(Coordinates& at) const;

  TensorMap map_;
  Coordinates start_{};
  Coordinates filterOffsets_{};
  uint64_t rows_ = 0;
  uint32_t rowBytes_ = 0;
  uint32_t pitch_ = 0;
};

}  // namespace heddle::sim
