#include "sim/execute/instructions/matrix/multiplication.h"

#include <algorithm>

namespace heddle::sim {
namespace {

using isa::Type;

bool isMultiplicand(Type type) {
  using enum Type;
  constexpr Type kTypes[] = {F16, BF16, TF32, E4M3, E5M2, S8, U8, S4, U4, B1};
  return std::ranges::find(kTypes, type) != std::end(kTypes);
}

}  // namespace

std::optional<Multiplication> multiplicationOf(const BindRequest& request, isa::MatrixShape shape,
                                               Type d, Type a, Type b, Type c) {
  using enum isa::Modifier;
  const isa::Operation& operation = request.operation;
  if (!isMultiplicand(a) || !isMultiplicand(b) || bitsOf(a) != bitsOf(b)) return {};
  if (operation.modifiers.hasAny({BlockScale, KindF8f6f4})) return {};
  const bool sparse = operation.has(Sp) || operation.has(SpOrderedMetadata);
  const unsigned aLength = shape.k * bitsOf(a) / kTileLineBits / (sparse ? 2 : 1);
  if (aLength < 1 || aLength > 2) return {};
  Steps steps = Steps::One;
  if (a == Type::TF32 && operation.opcode == isa::Opcode::WmmaMma) steps = Steps::Fours;
  if (a == Type::E4M3 || a == Type::E5M2) {
    steps = operation.opcode == isa::Opcode::WgmmaMmaAsync ? Steps::Short : Steps::ThroughHalf;
  }
  const bool isCommonest = bitsOf(a) == 16 && aLength == 2 && !sparse && steps == Steps::One &&
                           c == Type::F32 && d == Type::F32 && !operation.has(Satfinite);
  return Multiplication{.a = a,
                        .halfAddend = c == Type::F16,
                        .halfResult = d == Type::F16,
                        .b = b,
                        .satfinite = operation.has(Satfinite),
                        .exclusive = operation.has(Xor),
                        .aBlocks = static_cast<uint8_t>(shape.m / kTileLines),
                        .aLength = static_cast<uint8_t>(aLength),
                        .sparse = sparse,
                        .steps = steps,
                        .bBlocks = static_cast<uint8_t>(shape.n / kTileLines),
                        .swapped = false,
                        .isCommonest = isCommonest};
}

}  // namespace heddle::sim
