#include "isa/rules/restrictions.h"

#include <fmt/core.h>

#include <bit>

namespace heddle::isa {
namespace {

using enum Modifier;
using Verdict = std::optional<Fault>;

Verdict invalid(std::string message) {
  return Fault{DiagnosticCode::InvalidInstruction, std::move(message)};
}

Verdict invalidType(std::string message) {
  return Fault{DiagnosticCode::InvalidDataType, std::move(message)};
}

Verdict invalidOperand(int operand, std::string message) {
  return Fault{
      .code = DiagnosticCode::InvalidOperand, .message = std::move(message), .operand = operand};
}

Verdict require(std::string_view needs, const Dialect& dialect, std::string_view feature) {
  return Needs::parse(needs).check(dialect, feature);
}

Verdict restrictComparison(const Operation& op) {
  const Type type = op.opcode == Opcode::Set ? op.types[1] : op.type();
  const Modifier unordered = op.modifiers.firstOf({Equ, Neu, Ltu, Leu, Gtu, Geu, Num, Nan});
  const Modifier unsignedOnly = op.modifiers.firstOf({Lo, Ls, Hi, Hs});
  const Modifier ordering = op.modifiers.firstOf({Lt, Le, Gt, Ge});
  Modifier wrong = None;
  if (!isFloat(type) && unordered != None) wrong = unordered;
  if (!isUnsigned(type) && unsignedOnly != None) wrong = unsignedOnly;
  if (isBits(type) && ordering != None) wrong = ordering;
  if (wrong != None) {
    return invalid(fmt::format("'.{}' cannot compare .{} values", name(wrong), name(type)));
  }
  if (op.has(Ftz) && type != Type::F32 && type != Type::F16 && type != Type::F16x2) {
    return invalid(fmt::format("'.ftz' does not apply to .{} values", name(type)));
  }
  return std::nullopt;
}

bool holdsEveryValueOf(Type to, Type from) {
  if (isSigned(to) == isSigned(from)) return bitsOf(to) >= bitsOf(from);
  return isSigned(to) && bitsOf(to) > bitsOf(from);
}

Verdict restrictConversion(const Operation& op, const Dialect& dialect) {
  const Type to = op.types[0];
  const Type from = op.types[1];
  const auto isFp8 = [](Type type) { return type == Type::E4M3x2 || type == Type::E5M2x2; };
  if ((isFp8(to) || isFp8(from)) && dialect.sm == 89) {
    return require("8.1", dialect, "an 8-bit floating-point 'cvt' on sm_89");
  }
  if (elementsOf(to) > 1 || to == Type::TF32) return std::nullopt;

  const std::string pair = fmt::format("from .{} to .{}", name(from), name(to));
  const Modifier toFloat = op.modifiers.firstOf({Rn, Rz, Rm, Rp});
  const Modifier toInteger = op.modifiers.firstOf({Rni, Rzi, Rmi, Rpi});
  const bool betweenHalves =
      isFloat(to) && isFloat(from) && bitsOf(to) == bitsOf(from) && to != from;
  const bool needsFloat = isFloat(to) && (!isFloat(from) || bitsOf(to) < bitsOf(from));
  const bool needsInteger = !isFloat(to) && isFloat(from);
  if (needsFloat && toFloat == None && !dialect.allowsCvtWithoutRounding()) {
    return invalid(fmt::format("converting {} needs .rn, .rz, .rm or .rp", pair));
  }
  if (needsInteger && toInteger == None) {
    return invalid(fmt::format("converting {} needs .rni, .rzi, .rmi or .rpi", pair));
  }
  Modifier wrong = None;
  if (!needsFloat && !betweenHalves && (from != Type::BF16 || !isFloat(to) || to == from))
    wrong = toFloat;
  const bool mayRoundToInteger = needsInteger || (isFloat(to) && to == from);
  if (!mayRoundToInteger && toInteger != None) wrong = toInteger;
  if (op.has(Ftz) && to != Type::F32 && from != Type::F32) wrong = Ftz;
  if (op.has(Sat) && isInteger(to) && isInteger(from) && holdsEveryValueOf(to, from)) wrong = Sat;
  if (wrong == None) return std::nullopt;
  return invalid(fmt::format("'.{}' does not apply to converting {}", name(wrong), pair));
}

unsigned accessBits(const Operation& op) { return op.vectorWidth * bitsOf(op.type()); }

Verdict restrictWidth(const Operation& op, unsigned mostBits) {
  if (accessBits(op) <= mostBits) return std::nullopt;
  return Fault{DiagnosticCode::InvalidVectorType,
               fmt::format("'.v{}.{}' is wider than the {} bits that '{}' can move",
                           unsigned{op.vectorWidth}, name(op.type()), mostBits, name(op.opcode))};
}

Verdict restrictMemoryAccess(const Operation& op, const Dialect& dialect) {
  const bool mayBeGlobal = op.space() == StateSpace::Generic || op.space() == StateSpace::Global;
  const Modifier globalOnly = op.modifiers.firstOf(
      {L1EvictNormal, L1EvictUnchanged, L1EvictFirst, L1EvictLast, L1NoAllocate, L2EvictNormal,
       L2EvictFirst, L2EvictLast, L2CacheHint, L2Prefetch64B, L2Prefetch128B, L2Prefetch256B});
  if (!mayBeGlobal && globalOnly != None) {
    return invalid(fmt::format("'.{}' applies only to global memory", name(globalOnly)));
  }
  if (op.space() == StateSpace::Generic) {
    if (Verdict unmet = require("2.0 sm20", dialect, "generic addressing")) return unmet;
  }
  if (op.type() == Type::B128 && op.has(Sys)) {
    return require("8.4", dialect, "'.sys' with '.b128'");
  }
  return std::nullopt;
}

Verdict restrictLoadOrStore(const Operation& op, const Dialect& dialect) {
  const bool mayBeGlobal = op.space() == StateSpace::Generic || op.space() == StateSpace::Global;
  const bool mayBeWide = mayBeGlobal && op.opcode != Opcode::Ldu && op.type() != Type::B128;
  if (Verdict tooWide = restrictWidth(op, mayBeWide ? 256 : 128)) return tooWide;
  if (accessBits(op) == 256) {
    if (Verdict unmet = require("8.8 sm100", dialect, "a 256-bit access")) return unmet;
  } else if (op.vectorWidth == 8 && !mayBeGlobal) {
    return Fault{DiagnosticCode::InvalidVectorType, "'.v8' applies only to global memory"};
  } else if (op.priorities[0] != None) {
    return invalid(fmt::format("'.{}' needs a 256-bit access", name(op.priorities[0])));
  }
  return restrictMemoryAccess(op, dialect);
}

// Which types each read-modify-write operation takes.
Verdict restrictReduction(const Operation& op) {
  const Type type = op.type();
  const Modifier operation =
      op.modifiers.firstOf({And, Or, Xor, Exch, Cas, Add, Inc, Dec, Min, Max});
  bool takes = isBits(type);
  if (operation == Inc || operation == Dec) takes = type == Type::U32;
  if (operation == Add) takes = !isBits(type) && type != Type::S64;
  if (operation == Min || operation == Max) {
    takes = !isBits(type) && type != Type::F32 && type != Type::F64;
  }
  if (takes) return std::nullopt;
  return invalidType(
      fmt::format("'{}.{}' does not take '.{}'", name(op.opcode), name(operation), name(type)));
}

Verdict restrictAtomic(const Operation& op, const Dialect& dialect) {
  if (Verdict wrongType = restrictReduction(op)) return wrongType;
  if (Verdict tooWide = restrictWidth(op, 128)) return tooWide;
  if (bitsOf(op.type()) == 64 && op.type() != Type::F64) {
    const char* needs = op.space() == StateSpace::Global ? "1.2 sm12" : "2.0 sm20";
    if (op.modifiers.hasAny({And, Or, Xor, Min, Max})) needs = "3.1 sm32";
    if (Verdict unmet = require(needs, dialect, "this 64-bit atomic")) return unmet;
  }
  return restrictMemoryAccess(op, dialect);
}

Verdict restrictMultimem(const Operation& op) {
  if (op.has(Weak) && op.modifiers.hasAny({Relaxed, Acquire, Release})) {
    return invalid("'.weak' does not go with another memory order");
  }
  if (op.opcode != Opcode::MultimemSt) {
    if (Verdict wrongType = restrictReduction(op)) return wrongType;
  }
  if (accessBits(op) < 32 || (op.type() == Type::F64 && op.vectorWidth > 1)) {
    return Fault{DiagnosticCode::InvalidVectorType,
                 fmt::format("'{}' cannot move {} .{}", name(op.opcode), unsigned{op.vectorWidth},
                             name(op.type()))};
  }
  if (op.modifiers.hasAny({AccF32, AccF16}) && !op.has(Add))
    return invalid("only .add accumulates");
  if (op.has(AccF32) && (op.type() == Type::F32 || op.type() == Type::F64)) {
    return invalid("'.acc::f32' applies only to 16-bit floating-point types");
  }
  return restrictWidth(op, 128);
}

Verdict restrictTensorCopy(const Operation& op) {
  const Modifier im2col = op.modifiers.firstOf({Im2col, Im2colW, Im2colW128, Im2colNoOffs});
  if (im2col != None && op.modifiers.hasAny({Dim1d, Dim2d})) {
    return invalid(fmt::format("'.{}' needs .3d, .4d or .5d", name(im2col)));
  }
  const Modifier rows = op.modifiers.firstOf({TileGather4, TileScatter4});
  if (rows != None && !op.has(Dim2d)) return invalid(fmt::format("'.{}' needs .2d", name(rows)));
  return std::nullopt;
}

Verdict restrictTexture(const Operation& op, const Dialect& dialect) {
  const bool isCube = op.modifiers.hasAny({Cube, Acube});
  const bool isMultisample = op.modifiers.hasAny({Dim2dms, A2dms});
  if (isCube && op.types[1] != Type::F32) return invalidType("a cubemap needs .f32 coordinates");
  if (isMultisample && op.types[1] != Type::S32) {
    return invalidType("a multi-sample texture needs .s32 coordinates");
  }
  if (isMultisample && op.modifiers.hasAny({Level, Grad})) {
    return invalid("a multi-sample texture has no mipmaps");
  }
  if (isCube && op.has(Grad)) return require("4.3", dialect, "'tex.grad' on a cubemap");
  return std::nullopt;
}

Verdict restrictSurfaceReduction(const Operation& op, const Dialect& dialect) {
  const Type type = op.type();
  const bool isExtreme = op.modifiers.hasAny({Min, Max});
  bool takes = type == Type::B32;
  if (op.has(P)) takes = takes || isExtreme;
  if (op.has(B) && op.has(Add)) takes = isInteger(type) && type != Type::S64;
  if (op.has(B) && isExtreme) takes = isInteger(type);
  if (!takes) return invalidType(fmt::format("this 'sured' does not take '.{}'", name(type)));
  if (isExtreme && bitsOf(type) == 64) return require("8.1 sm50", dialect, "this 64-bit 'sured'");
  return std::nullopt;
}

Verdict restrictWmma(const Operation& op, const Dialect& dialect) {
  if (op.opcode == Opcode::WmmaMma && isInteger(op.type()) && op.types[1] != op.types[2]) {
    return invalidType("A and B of 'wmma.mma' need the same type");
  }
  if (op.has(Aligned)) return require("6.3", dialect, "'.aligned' on 'wmma'");
  if (dialect.version < PtxVersion{6, 3}) return std::nullopt;
  return invalid("'wmma' needs .aligned from PTX 6.3 on");
}

Verdict restrictMma(const Operation& op) {
  const bool mayWiden = op.shape == MatrixShape{8, 8, 4} && op.types[0] == Type::F32;
  if (op.types[0] == op.types[3] || mayWiden) return std::nullopt;
  return invalidType("C and D of this 'mma' need the same type");
}

Verdict restrictWgmma(const Operation& op, const Dialect& dialect) {
  const Type a = op.types[1];
  const Type b = op.types[2];
  if (bitsOf(a) == 16 && a != b) return invalidType("A and B need the same 16-bit type");
  if (a == Type::BF16 && op.type() != Type::F32) return invalidType(".bf16 accumulates in .f32");
  if (isInteger(op.type()) && op.shape.n > 32 && op.shape.n % 16 != 0) {
    return invalid("for integers, N is 8, 24 or a multiple of 16");
  }
  if (isInteger(a) && a != b) return require("8.4", dialect, "mixing .u8 and .s8");
  return std::nullopt;
}

Verdict restrictTensorMemoryAccess(const Operation& op) {
  const unsigned most = op.has(Shape16x256b) ? 32 : op.has(Shape16x128b) ? 64 : 128;
  if (op.repeat > most) return invalid(fmt::format("this shape repeats at most .x{}", most));
  if (op.has(Red) && op.repeat == 1) return invalid("a reduction needs at least .x2");
  return std::nullopt;
}

Verdict restrictTcgen05Mma(const Operation& op, const Dialect& dialect) {
  if (op.has(Ashift) && op.modifiers.hasAny({CollectorAFill, CollectorAUse})) {
    return invalid("'.ashift' does not go with filling or using the collector");
  }
  if (!op.has(BlockScale)) return std::nullopt;
  const Modifier size =
      op.modifiers.firstOf({ScaleVec1X, ScaleVec2X, ScaleVec4X, Block16, Block32});
  bool takes = size != None && size != ScaleVec1X;
  if (op.has(KindMxf8f6f4)) takes = size == None || size == ScaleVec1X || size == Block32;
  if (op.has(KindMxf4)) takes = size == None || size == ScaleVec2X || size == Block32;
  if (!takes) return invalid("this kind needs another scale vector size");
  if (op.has(Sp) && !op.has(KindMxf8f6f4)) {
    if (Verdict unmet = require("sm100a sm103a sm110a", dialect, "a sparse 4-bit product")) {
      return unmet;
    }
  }
  if (size == None || size == Block16 || size == Block32) return std::nullopt;
  return require("sm100a sm103a sm110a", dialect, fmt::format("'.{}'", name(size)));
}

bool isConstant(const Operand& operand) { return operand.kind == OperandKind::Immediate; }

Verdict restrictBarrier(const Operation& op, std::span<const Operand> operands,
                        const Dialect& dialect) {
  const size_t first = op.has(Red) ? 1 : 0;
  if (operands.size() == 2 + 2 * first && isConstant(operands[first + 1])) {
    const uint64_t threads = operands[first + 1].value;
    if (threads % 32 != 0 || (threads == 0 && op.has(Arrive))) {
      return invalidOperand(first + 1, "a barrier's thread count is a multiple of the warp size");
    }
  }
  if (isConstant(operands[first])) return std::nullopt;
  return require("2.0 sm20", dialect, "a barrier number in a register");
}

Verdict restrictParameterAccess(const Operation& op, std::span<const Operand> operands,
                                const Surroundings& around) {
  const int index = op.opcode == Opcode::Ld ? 1 : 0;
  const Operand& address = operands[index];
  if (address.base != OperandKind::Variable) return std::nullopt;
  const Variable& variable = around.variable(address.scope, address.id);
  if (variable.space != StateSpace::Param) return std::nullopt;
  if (op.opcode == Opcode::St && address.scope == VariableScope::Param) {
    return invalidOperand(index, fmt::format("input parameter '{}' is read-only", variable.name));
  }
  if (op.opcode == Opcode::Ld && address.scope == VariableScope::Return) {
    return invalidOperand(index, fmt::format("return parameter '{}' is write-only", variable.name));
  }
  return std::nullopt;
}

Verdict restrictAddressOf(const Operation& op, const Operand& source, const Surroundings& around) {
  if (source.kind != OperandKind::Variable || op.has(To)) return std::nullopt;
  const Variable& variable = around.variable(source.scope, source.id);
  const StateSpace wanted =
      op.space() == StateSpace::SharedCluster ? StateSpace::Shared : op.space();
  if (variable.space == wanted ||
      (op.opcode != Opcode::Cvta && variable.space == StateSpace::Shared))
    return std::nullopt;
  return invalidOperand(1, fmt::format("'{}' is in .{}, but the instruction takes a {} address",
                                       variable.name, name(variable.space), name(op.space())));
}

Verdict restrictMove(const Operation& op, std::span<const Operand> operands,
                     const Surroundings& around) {
  const Operand& source = operands[1];
  if (op.vectorWidth == 1 && operands[0].kind == OperandKind::Vector &&
      source.kind == OperandKind::Vector) {
    return invalidOperand(1, "a move between two vectors needs .v2 or .v4");
  }
  if (source.kind != OperandKind::Variable) return std::nullopt;
  const Variable& variable = around.variable(source.scope, source.id);
  if (variable.space == StateSpace::Param && source.scope == VariableScope::Body &&
      !around.dialect.allowsAddressOfCallParameter()) {
    return invalidOperand(1, "a call's parameter has no address");
  }
  if (variable.space == StateSpace::Global && around.dialect.addressBits == 64 &&
      bitsOf(op.type()) == 32 && !source.summed && !around.dialect.allowsNarrowAddress()) {
    return invalidOperand(1, fmt::format("the address of '{}' needs 64 bits", variable.name));
  }
  return std::nullopt;
}

Verdict restrictToMultiple(std::span<const Operand> operands, int index, uint64_t unit) {
  if (!isConstant(operands[index]) || operands[index].value % unit == 0) return std::nullopt;
  return invalidOperand(index, fmt::format("this has to be a multiple of {}", unit));
}

Verdict restrictTextureOperands(const Operation& op, std::span<const Operand> operands,
                                const Dialect& dialect) {
  const size_t required = op.has(Grad) ? 4 : op.has(Level) ? 3 : 2;
  for (size_t i = required; i < operands.size(); ++i) {
    const bool isOffset = operands[i].kind == OperandKind::Vector;
    if (isOffset && op.modifiers.hasAny({Cube, Acube})) {
      return invalidOperand(i, "a cubemap takes no offset");
    }
    if (!isOffset && (op.modifiers.hasAny({Dim3d, Dim2dms, A2dms}) || op.types[1] != Type::F32)) {
      return invalidOperand(i, "this geometry or coordinate type takes no depth to compare");
    }
  }
  if (operands[0].kind != OperandKind::Pair) return std::nullopt;
  return require("7.1 sm60", dialect, "a texture's residency predicate");
}

Verdict restrictSparsitySelector(const Operation& op, std::span<const Operand> operands) {
  if (!op.modifiers.hasAny({Sp, SpOrderedMetadata})) return std::nullopt;
  const int index = op.opcode == Opcode::Mma ? 5 : 4;
  // The selector picks which threads of each four supply the metadata. The longer A's rows are, the
  // more threads have to, and the fewer choices remain.
  const unsigned rowBits = op.shape.k * bitsOf(op.types[1]);
  unsigned choices = bitsOf(op.types[1]) >= 16 ? 1024 / rowBits : 512 / rowBits;
  if (op.modifiers.hasAny({KindF8f6f4, KindMxf8f6f4})) choices = 1;
  if (operands[index].value < choices) return std::nullopt;
  return invalidOperand(index, fmt::format("the sparsity selector is at most {}", choices - 1));
}

}  // namespace

std::optional<Fault> restrictOperation(const Operation& op, const Dialect& dialect) {
  switch (op.opcode) {
    case Opcode::Set:
    case Opcode::Setp:
      return restrictComparison(op);
    case Opcode::Cvt:
      return restrictConversion(op, dialect);
    case Opcode::Mad:
      if (op.type() != Type::F32 || op.modifiers.hasAny({Rn, Rz, Rm, Rp})) break;
      if (dialect.sm < 20 || dialect.allowsMadWithoutRounding()) break;
      return invalid("'mad.f32' needs .rn, .rz, .rm or .rp");
    case Opcode::Fma:
      if (!op.has(Oob) || !op.has(Ftz)) break;
      return invalid("'.ftz' does not go with '.oob'");
    case Opcode::Cvta:
      if (op.type() == Type::U64 || dialect.addressBits == 32 || dialect.allowsNarrowAddress())
        break;
      return invalidType("'cvta' with .u32 needs '.address_size 32'");
    case Opcode::Shfl:
    case Opcode::Vote:
      if (op.has(Sync) || dialect.sm < 70) break;
      return require("before6.4", dialect,
                     fmt::format("'{}' without .sync on sm_70 and later", name(op.opcode)));
    case Opcode::Mov:
    case Opcode::StAsync:
    case Opcode::Suld:
    case Opcode::Sust:
      return restrictWidth(op, 128);
    case Opcode::Ld:
    case Opcode::Ldu:
    case Opcode::St:
      return restrictLoadOrStore(op, dialect);
    case Opcode::Atom:
    case Opcode::Red:
      return restrictAtomic(op, dialect);
    case Opcode::RedAsync:
      if (!op.has(Cluster)) break;
      [[fallthrough]];
    case Opcode::CpReduceAsyncBulk:
      if (op.space() != StateSpace::Global && bitsOf(op.type()) == 64 && !op.has(Add)) {
        return invalidType("in shared memory, only .add takes a 64-bit type");
      }
      return restrictReduction(op);
    case Opcode::MultimemLdReduce:
    case Opcode::MultimemSt:
    case Opcode::MultimemRed:
      return restrictMultimem(op);
    case Opcode::CpAsyncBulkTensor:
    case Opcode::CpReduceAsyncBulkTensor:
    case Opcode::CpAsyncBulkPrefetchTensor:
      return restrictTensorCopy(op);
    case Opcode::Tex:
      return restrictTexture(op, dialect);
    case Opcode::Sured:
      return restrictSurfaceReduction(op, dialect);
    case Opcode::WmmaLoadA:
    case Opcode::WmmaLoadB:
    case Opcode::WmmaLoadC:
    case Opcode::WmmaStoreD:
    case Opcode::WmmaMma:
      return restrictWmma(op, dialect);
    case Opcode::Mma:
      return restrictMma(op);
    case Opcode::WgmmaMmaAsync:
      return restrictWgmma(op, dialect);
    case Opcode::Tcgen05Ld:
    case Opcode::Tcgen05St:
      return restrictTensorMemoryAccess(op);
    case Opcode::Tcgen05Mma:
      return restrictTcgen05Mma(op, dialect);
    default:
      break;
  }
  return std::nullopt;
}

std::optional<Fault> restrictOperands(const Operation& op, std::span<const Operand> operands,
                                      const Surroundings& around) {
  switch (op.opcode) {
    case Opcode::Ld:
    case Opcode::St:
      return restrictParameterAccess(op, operands, around);
    case Opcode::Cvta:
    case Opcode::Mapa:
    case Opcode::Getctarank:
      return restrictAddressOf(op, operands[1], around);
    case Opcode::Bar:
    case Opcode::Barrier:
      return restrictBarrier(op, operands, around.dialect);
    case Opcode::Tex:
    case Opcode::Tld4:
      return restrictTextureOperands(op, operands, around.dialect);
    case Opcode::Mma:
    case Opcode::WgmmaMmaAsync:
      return restrictSparsitySelector(op, operands);
    case Opcode::MbarrierArrive:
    case Opcode::MbarrierArriveDrop:
      if (operands[0].kind == OperandKind::Sink) {
        return require("7.1", around.dialect, "discarding an mbarrier's state");
      }
      if (op.space() != StateSpace::SharedCluster) break;
      return invalidOperand(0, "a remote mbarrier returns no state: write '_'");
    case Opcode::Mov:
      return restrictMove(op, operands, around);
    case Opcode::Cvt:
      if (operands[1].kind != OperandKind::Special || operands[1].summed || !isFloat(op.type()) ||
          around.dialect.allowsSpecialRegisterAsAnySource())
        break;
      return invalidOperand(1, "a special register converts only to an integer");
    case Opcode::Setmaxnreg:
      return restrictToMultiple(operands, 0, 8);
    case Opcode::StBulk:
      return restrictToMultiple(operands, 1, 8);
    case Opcode::CpAsyncBulk:
    case Opcode::CpReduceAsyncBulk:
      return restrictToMultiple(operands, 2, 16);
    case Opcode::CpAsyncBulkPrefetch:
      return restrictToMultiple(operands, 1, 16);
    case Opcode::Alloca:
      if (operands.size() < 3) break;
      if (std::has_single_bit(operands[2].value) && operands[2].value <= 1U << 23) break;
      return invalidOperand(2, "the alignment is a power of two, at most 2^23");
    case Opcode::CpAsync:
      if (operands.size() < 4 + size_t{op.has(L2CacheHint)} || !isConstant(operands[3])) break;
      if (operands[3].value <= operands[2].value) break;
      return invalidOperand(3, "more bytes are read than copied");
    default:
      break;
  }
  return std::nullopt;
}

}  // namespace heddle::isa
