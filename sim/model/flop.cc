#include "sim/model/flop.h"

namespace heddle::sim {
namespace {

using isa::Type;

// Files the operations under their precision. A packed type has two elements, so it counts twice.
Flop ofEachElement(Type type, uint32_t operations) {
  switch (type) {
    case Type::F16:
    case Type::BF16:
      return {.fp16 = operations};
    case Type::F16x2:
    case Type::BF16x2:
      return {.fp16 = 2 * operations};
    case Type::F32:
      return {.fp32 = operations};
    case Type::F32x2:
      return {.fp32 = 2 * operations};
    case Type::F64:
      return {.fp64 = operations};
    default:
      return {};
  }
}

}  // namespace

Flop flopOf(const isa::Operation& operation) {
  const isa::OpcodeTraits& traits = traitsOf(operation.opcode);
  const isa::MatrixShape& shape = operation.shape;
  const uint64_t product = uint64_t{2} * shape.m * shape.n * shape.k;
  // The four warps of a warpgroup share one product.
  if (traits.family == isa::Family::WarpgroupProduct) return {.tensor = product / 4};
  if (traits.family != isa::Family::MatrixProduct)
    return ofEachElement(operation.type(), traits.flop);
  // In Volta's m8n8k4 on halves, each quad pair (eight lanes) computes a product of its own.
  const bool inQuarters = shape == isa::MatrixShape{8, 8, 4} && operation.type() != Type::F64;
  return {.tensor = inQuarters ? 4 * product : product};
}

}  // namespace heddle::sim
