// Tensor maps, for bulk tensor copies.

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>

#include "sim/cuda/driver/api.h"
#include "sim/model/tensor_map.h"

namespace {

using Element = TensorMap::Element;

// In the order of CUtensorMapDataType. The packed types that follow belong to later GPUs.
constexpr std::array kElements{Element::U8,     Element::U16,  Element::U32,    Element::S32,
                               Element::U64,    Element::S64,  Element::F16,    Element::F32,
                               Element::F64,    Element::BF16, Element::F32Ftz, Element::TF32,
                               Element::TF32Ftz};

// The driver's one error code says little, so the message names the rule.
void rule(bool holds, const char* text) {
  if (!holds) fail(cudaErrorInvalidValue, std::string("a tensor map is invalid: ") + text);
}

// What tiled and im2col maps have in common.
struct Tensor {
  CUtensorMapDataType type;
  cuuint32_t rank;
  void* base;
  const cuuint64_t* sizes;
  const cuuint64_t* strides;
  const cuuint32_t* steps;
  CUtensorMapInterleave interleave;
  CUtensorMapSwizzle swizzle;
  CUtensorMapL2promotion promotion;
  CUtensorMapFloatOOBfill fill;
};

unsigned alignmentOf(const TensorMap& map) {
  return map.interleave == TensorMap::Interleave::Bytes32 ? 32 : 16;
}

void setBase(TensorMap& map, void* base) {
  map.base = addressOf(base);
  rule(map.base % alignmentOf(map) == 0,
       "the tensor must be aligned to 16 bytes, or 32 if interleaved by 32");
}

TensorMap encode(const Tensor& tensor) {
  require(std::ranges::count(context().config().features, "bulk_copy") != 0, cudaErrorNotSupported);
  rule(static_cast<size_t>(tensor.type) < kElements.size(), "this GPU lacks the element type");
  rule(tensor.rank >= 1 && tensor.rank <= 5, "the rank must be 1 to 5");
  require(tensor.sizes != nullptr && tensor.steps != nullptr &&
          (tensor.rank == 1 || tensor.strides != nullptr));
  require(tensor.interleave <= CU_TENSOR_MAP_INTERLEAVE_32B &&
          tensor.promotion <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B &&
          tensor.fill <= CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA);
  rule(tensor.swizzle <= CU_TENSOR_MAP_SWIZZLE_128B, "this GPU lacks the swizzle");
  rule(tensor.interleave == CU_TENSOR_MAP_INTERLEAVE_NONE || tensor.rank >= 3,
       "interleaving needs a rank of 3 or more");
  rule(tensor.interleave != CU_TENSOR_MAP_INTERLEAVE_32B ||
           tensor.swizzle == CU_TENSOR_MAP_SWIZZLE_32B,
       "interleaving by 32 bytes needs the swizzle of 32 bytes");

  TensorMap map;
  map.rank = tensor.rank;
  map.element = kElements[tensor.type];
  map.interleave = static_cast<TensorMap::Interleave>(tensor.interleave);
  map.swizzle = static_cast<TensorMap::Swizzle>(tensor.swizzle);
  map.fillsWithNan = tensor.fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE;
  rule(!map.fillsWithNan || map.element >= Element::F16,
       "only floating-point elements can be filled with NaN");
  setBase(map, tensor.base);
  for (unsigned axis = 0; axis < map.rank; ++axis) {
    rule(tensor.sizes[axis] >= 1 && tensor.sizes[axis] <= 1ULL << 32,
         "each size must be 1 to 2^32");
    rule(tensor.steps[axis] >= 1 && tensor.steps[axis] <= 8, "each element stride must be 1 to 8");
    map.sizes[axis] = tensor.sizes[axis];
    map.steps[axis] =
        axis == 0 && map.interleave == TensorMap::Interleave::None ? 1 : tensor.steps[axis];
    if (axis == 0) continue;
    const uint64_t stride = map.strides[axis - 1] = tensor.strides[axis - 1];
    rule(stride % alignmentOf(map) == 0 && stride < 1ULL << 40,
         "each stride must be under 2^40 and a multiple of 16 bytes, or 32 if interleaved by 32");
  }
  return map;
}

void store(CUtensorMap* place, const TensorMap& map) {
  rule(place != nullptr && addressOf(place) % 64 == 0, "the map must be aligned to 64 bytes");
  if (map.interleave == TensorMap::Interleave::None && map.swizzle != TensorMap::Swizzle::None) {
    rule(map.box[0] * map.elementBytes() <= 16U << static_cast<unsigned>(map.swizzle),
         "the box's rows must fit in the swizzle's span");
  }
  std::memcpy(place, &map, sizeof map);
}

}  // namespace

CUresult cuTensorMapEncodeTiled(CUtensorMap* place, CUtensorMapDataType type, cuuint32_t rank,
                                void* base, const cuuint64_t* sizes, const cuuint64_t* strides,
                                const cuuint32_t* box, const cuuint32_t* steps,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return driverCall(Needs::Init, [&] {
    TensorMap map =
        encode({type, rank, base, sizes, strides, steps, interleave, swizzle, promotion, fill});
    require(box != nullptr);
    for (unsigned axis = 0; axis < rank; ++axis) {
      rule(box[axis] >= 1 && box[axis] <= 256, "each side of the box must be 1 to 256");
      map.box[axis] = box[axis];
    }
    rule(interleave != CU_TENSOR_MAP_INTERLEAVE_NONE || box[0] * map.elementBytes() % 16 == 0,
         "the box's rows must be a multiple of 16 bytes");
    store(place, map);
  });
}

CUresult cuTensorMapEncodeIm2col(CUtensorMap* place, CUtensorMapDataType type, cuuint32_t rank,
                                 void* base, const cuuint64_t* sizes, const cuuint64_t* strides,
                                 const int* lowerCorner, const int* upperCorner,
                                 cuuint32_t channels, cuuint32_t pixels, const cuuint32_t* steps,
                                 CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                 CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return driverCall(Needs::Init, [&] {
    TensorMap map =
        encode({type, rank, base, sizes, strides, steps, interleave, swizzle, promotion, fill});
    rule(rank >= 3, "im2col needs a rank of 3 or more");
    rule(channels <= 256 && pixels <= 1024, "a column has at most 1024 pixels of 256 channels");
    require(lowerCorner != nullptr && upperCorner != nullptr);
    map.im2col = true;
    map.box[0] = channels;
    map.box[1] = pixels;
    const int limit = rank == 3 ? 32768 : rank == 4 ? 128 : 16;
    for (unsigned axis = 0; axis < rank - 2; ++axis) {
      for (const int corner : {lowerCorner[axis], upperCorner[axis]}) {
        rule(corner >= -limit && corner < limit, "a corner's offset is too large for the rank");
      }
      map.lowerCorner[axis] = lowerCorner[axis];
      map.upperCorner[axis] = upperCorner[axis];
    }
    store(place, map);
  });
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* place, void* base) {
  return driverCall(Needs::Init, [&] {
    auto map = std::bit_cast<TensorMap>(required(place));
    rule(map.magic == TensorMap::kMagic, "it has not been encoded");
    setBase(map, base);
    store(place, map);
  });
}
