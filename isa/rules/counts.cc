// The operand types and vector lengths that follow from a mnemonic, such as a matrix fragment's.

#include <algorithm>

#include "isa/rules/form.h"
#include "isa/text.h"

namespace heddle::isa {
namespace {

using enum Modifier;

Type typeNamed(std::string_view text, const Operation& operation, const Dialect& dialect) {
  if (consume(text, "T")) return operation.types.at(text[0] - '0');
  if (consume(text, "raw")) {
    // Here ptxas takes any register of the right size for bfloat16 and the 8-bit formats.
    const Type type = operation.types.at(text[0] - '0');
    const bool isAlternate = name(type).starts_with("bf") || name(type).starts_with('e');
    return isAlternate ? typeOf(TypeKind::Bits, bitsOf(type)) : type;
  }
  if (text == "wide") return typeOf(kindOf(operation.type()), 2 * bitsOf(operation.type()));
  if (text == "address") return dialect.addressBits == 64 ? Type::U64 : Type::U32;
  // A dot product is signed if either factor is.
  if (text == "dot") return isSigned(operation.types[0]) ? Type::S32 : operation.types[1];
  return findType(text).value();
}

unsigned tensorDimensions(const Operation& operation) {
  const Modifier dimension = operation.modifiers.firstOf({Dim1d, Dim2d, Dim3d, Dim4d, Dim5d});
  return dimension == None ? 0 : name(dimension)[0] - '0';
}

unsigned coordinateCount(const Operation& operation, Role role) {
  if (role == Role::Tensor) {
    return operation.modifiers.hasAny({TileGather4, TileScatter4}) ? 5
                                                                   : tensorDimensions(operation);
  }
  if (operation.has(Dim1d)) return 1;
  return operation.modifiers.hasAny({Dim2d, A1d}) ? 2 : 4;
}

// Gradients and texel offsets have no array index or sample number.
unsigned offsetCount(const Operation& operation) {
  if (operation.modifiers.hasAny({Dim1d, A1d})) return 1;
  return operation.modifiers.hasAny({Dim3d, Cube, Acube}) ? 4 : 2;
}

unsigned repeatCount(const Operation& operation) {
  if (operation.has(Shape16x256b)) return 4 * operation.repeat;
  const bool doubled = operation.has(Shape16x128b) || operation.shape == MatrixShape{16, 16, 0};
  return (doubled ? 2 : 1) * operation.repeat;
}

Type fragmentRegister(Type element) {
  if (element == Type::F16) return Type::F16x2;
  if (element == Type::BF16) return Type::BF16x2;
  if (element == Type::TF32) return element;
  return element == Type::F32 || element == Type::F64 || element == Type::S32 ? element : Type::B32;
}

// How many registers of each thread hold matrix 'A', 'B' or 'C'.
unsigned fragmentCount(const Operation& operation, char matrix, Type element) {
  const auto [m, n, k] = operation.shape;
  const bool isWmma = operation.opcode != Opcode::Mma && operation.opcode != Opcode::WgmmaMmaAsync;
  if (isWmma && element == Type::F16 && matrix != 'C') return 8;

  unsigned elements = matrix == 'A' ? m * k : matrix == 'B' ? k * n : m * n;
  if (matrix == 'A' && operation.modifiers.hasAny({Sp, SpOrderedMetadata})) elements /= 2;
  unsigned bits = bitsOf(element);
  if (operation.modifiers.hasAny({KindF8f6f4, KindMxf8f6f4})) bits = std::max(bits, 8U);
  unsigned threads = operation.opcode == Opcode::WgmmaMmaAsync ? 128 : 32;
  // In half precision, a warp makes four products of this shape at once.
  if (!isWmma && operation.shape == MatrixShape{8, 8, 4} && element != Type::F64) threads = 8;
  return elements * bits / (threads * bitsOf(fragmentRegister(element)));
}

char matrixNamed(std::string_view count, Opcode opcode) {
  if (count == "A" || count == "B" || count == "C") return count[0];
  if (count != "fragment") return 0;
  return opcode == Opcode::WmmaLoadA ? 'A' : opcode == Opcode::WmmaLoadB ? 'B' : 'C';
}

unsigned countNamed(std::string_view count, const Operation& operation, Role role) {
  if (count.empty()) return 0;
  if (count == "vec") return operation.vectorWidth;
  if (count == "coordinates") return coordinateCount(operation, role);
  if (count == "offsets") return offsetCount(operation);
  if (count == "im2col") {
    return operation.has(Im2col) ? std::max(tensorDimensions(operation), 3U) - 2 : 2;
  }
  if (count == "repeat") return repeatCount(operation);
  if (count == "lanes") return operation.has(CtaGroup1) ? 4 : 8;
  return consumeNumber(count).value();
}

bool needsWideAddress(Opcode opcode, StateSpace space, const Dialect& dialect) {
  if (dialect.allowsNarrowAddress() || dialect.addressBits == 32) return false;
  if (opcode == Opcode::Createpolicy) return false;
  if (space != StateSpace::Generic && space != StateSpace::Global) return false;
  // For these instructions, ptxas zero-extends a 32-bit address register.
  for (const std::string_view family : {"cp.async", "cp.reduce", "st.", "red.", "wmma", "ldmatrix",
                                        "stmatrix", "tensormap", "tcgen05", "fence", "cluster"}) {
    if (name(opcode).starts_with(family)) return false;
  }
  return true;
}

}  // namespace

OperandRule ruleFor(const OperandPattern& pattern, const Operation& operation,
                    const Dialect& dialect) {
  OperandRule rule{.pattern = &pattern,
                   .type = typeNamed(pattern.type, operation, dialect),
                   .space = operation.spaces[pattern.has(Trait::SecondSpace) ? 1 : 0]};
  rule.needsWideAddress = needsWideAddress(operation.opcode, rule.space, dialect);
  rule.needsBraces = pattern.count != "vec" && pattern.count != "coordinates";
  if (const char matrix = matrixNamed(pattern.count, operation.opcode)) {
    rule.count = fragmentCount(operation, matrix, rule.type);
    rule.type = fragmentRegister(rule.type);
    rule.exactElements = matrix != 'C' && rule.type != Type::F64;
  } else {
    rule.count = countNamed(pattern.count, operation, pattern.role);
    rule.layered = operation.modifiers.hasAny({A1d, A2d, Acube, Dim2dms, A2dms});
  }
  return rule;
}

}  // namespace heddle::isa
