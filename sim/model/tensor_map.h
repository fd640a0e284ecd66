#pragma once

#include <array>
#include <cstdint>

#include "sim/model/address_space.h"

namespace heddle::sim {

// The contents of a CUtensorMap. Enumerations are numbered as in `tensormap.replace`, which is not
// how the driver API numbers element types.
struct TensorMap {
  enum class Element : uint8_t {
    U8,
    U16,
    U32,
    S32,
    U64,
    S64,
    F16,
    F32,
    F32Ftz,
    F64,
    BF16,
    TF32,
    TF32Ftz,
  };
  enum class Interleave : uint8_t { None, Bytes16, Bytes32 };
  enum class Swizzle : uint8_t { None, Bytes32, Bytes64, Bytes128 };
  static constexpr uint32_t kMagic = 0x50414d54;

  Address base = 0;
  std::array<uint64_t, 4> strides{};  // in bytes, of dimensions 1 and up
  std::array<uint64_t, 5> sizes{};    // in elements
  // With im2col, the channels for each pixel and then the pixels for each column.
  std::array<uint16_t, 5> box{};
  std::array<int16_t, 3> lowerCorner{};  // im2col's, along W, H and D
  std::array<int16_t, 3> upperCorner{};
  std::array<uint8_t, 5> steps{};  // the element strides
  uint8_t rank = 0;
  Element element = Element::U8;
  Interleave interleave = Interleave::None;
  Swizzle swizzle = Swizzle::None;
  // Not bools, since a kernel can write any byte here.
  uint8_t fillsWithNan = 0;
  uint8_t im2col = 0;
  uint32_t magic = kMagic;  // tells an encoded map from other bytes
  std::array<uint8_t, 8> unused{};

  unsigned elementBytes() const {
    constexpr std::array<uint8_t, 13> kBytes{1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4, 4};
    return kBytes[static_cast<unsigned>(element)];
  }
  // Addresses, strides and the box's rows are multiples of this.
  unsigned sliceBytes() const { return interleave == Interleave::Bytes32 ? 32 : 16; }
  unsigned swizzleBytes() const { return 16U << static_cast<unsigned>(swizzle); }
};
static_assert(sizeof(TensorMap) == 128);

}  // namespace heddle::sim
