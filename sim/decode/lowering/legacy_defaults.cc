#include "sim/decode/lowering/legacy_defaults.h"

#include <utility>

namespace heddle::sim::decode {

isa::Operation withLegacyDefaults(isa::Operation operation, const isa::Module& module) {
  using enum isa::Opcode;
  constexpr isa::PtxVersion kFirstWithModifiers{1, 4};
  constexpr unsigned kFirstWithSubnormals = 20;
  const auto [first, second] = std::pair(operation.types[0], operation.types[1]);
  if (module.target.sm >= kFirstWithSubnormals) return operation;
  bool flushes = false;
  // clang-format off
  switch (operation.opcode) {
    case Div: case Rcp: case Sqrt: case Rsqrt: case Sin: case Cos: case Lg2: case Ex2:
      if (first == isa::Type::F32 && module.version < kFirstWithModifiers) {
        operation.modifiers.add(isa::Modifier::Approx);
      }
      [[fallthrough]];
    case Add: case Sub: case Mul: case Mad: case Abs: case Neg: case Min: case Max: case Setp:
      flushes = first == isa::Type::F32;
      break;
    case Set: case Slct:
      flushes = second == isa::Type::F32;
      break;
    case Cvt:
      flushes = (first == isa::Type::F32 || second == isa::Type::F32) &&
                (module.version > kFirstWithModifiers ||
                 (bitsOf(first) != 64 && second != isa::Type::F64));
      break;
    default:
      break;
  }
  // clang-format on
  if (flushes) operation.modifiers.add(isa::Modifier::Ftz);
  return operation;
}

}  // namespace heddle::sim::decode
