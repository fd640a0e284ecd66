#include "sim/decode/ir/ptx.h"
#include "sim/decode/lowering/instruction_scope.h"

namespace heddle::sim::decode {
namespace {

using isa::Modifier;
using isa::Opcode;
using isa::OperandKind;
using isa::Type;

bool isPlainInteger(Type type) {
  return (isa::isInteger(type) || isa::isBits(type)) && isa::elementsOf(type) == 1;
}

// A `mov` can also pack a vector into one register, or unpack it. Parts of a word or more are plain
// moves. Smaller ones are unpacked by shifts, and packed by `prmt`.
void lowerMove(InstructionScope& in) {
  const bool packs = in.operands[1].kind == OperandKind::Vector;
  const bool unpacks = in.operands[0].kind == OperandKind::Vector;
  const size_t parts = in.operands[packs ? 1 : 0].elements.size();
  const size_t partBytes = packs == unpacks ? 4 : isa::bytesOf(in.type()) / parts;
  const Operands source = in.read(1);
  if (partBytes >= 4) return in.setResult(source);
  Operands rows;
  for (size_t part = 0; part < parts; ++part) {
    const uint32_t offset = part * partBytes;
    if (unpacks) {
      const Operand word = source[offset / 4];
      const Operand shift = in.immediate(offset % 4 * 8);
      rows.push_back(offset % 4 == 0 ? word : in.builder.row(Form::ShrU, {word, shift}));
    } else if (offset % 4 == 0) {
      rows.push_back(source[part]);
    } else {
      rows.back() = in.builder.insert(rows.back(), offset % 4, source[part], 0, partBytes);
    }
  }
  in.setResult(rows);
}

bool lowerIntegerConversion(InstructionScope& in) {
  const Type from = in.operation.types[1];
  if (!isPlainInteger(in.type()) || !isPlainInteger(from) || in.operation.has(Modifier::Sat)) {
    return false;
  }
  Operands rows = in.read(1);
  const unsigned bits = isa::bitsOf(in.type());
  if (bits > isa::bitsOf(from)) rows[0] = in.builder.extend(rows[0], from);
  if (isa::bitsOf(in.operands[0].declaredType) > bits)
    rows[0] = in.builder.extend(rows[0], in.type());
  if (bits == 64 && rows.size() == 1 && isa::isSigned(from)) {
    rows.push_back(in.builder.row(Form::ShrS, {rows[0], in.immediate(31)}));
  }
  in.setResult(rows);
  return true;
}

bool lowerAs(InstructionScope& in, Form form, Operands uses = {}) {
  for (size_t i = 1; i < in.operands.size(); ++i) uses = joined(std::move(uses), in.read(i));
  in.builder.write(form, in.destination(), std::move(uses));
  return true;
}

// Lowers an operation on each row by itself, as for a 64-bit `and`. `b` replaces the second operand
// if it is given. A third operand, which is the predicate of `selp`, serves every row.
bool lowerByRows(InstructionScope& in, Form form, Operands b = {}) {
  const Operands a = in.read(1);
  if (b.empty()) b = in.read(2);
  const Operands rest = in.operands.size() > 3 ? in.read(3) : Operands{};
  const Operands defs = in.destination();
  for (size_t i = 0; i < defs.size(); ++i) {
    in.builder.write(form, {defs[i]}, joined({a[i], b[i]}, rest));
  }
  return true;
}

bool lowerPredicateLogic(InstructionScope& in) {
  switch (in.operation.opcode) {
    case Opcode::Not:
      in.setResult({negated(in.read(1)[0])});
      return true;
    case Opcode::And:
      return lowerAs(in, Form::PredicateAnd);
    case Opcode::Or:
      return lowerAs(in, Form::PredicateOr);
    case Opcode::Xor:
      return lowerAs(in, Form::PredicateXor);
    default:
      return false;
  }
}

// Readers ignore the upper half of a 16-bit value's row. So a 32-bit Form serves 16-bit types too,
// if its low bits depend only on its operands' low bits. A right shift must extend its operand
// first.
bool lowerIntegerArithmetic(InstructionScope& in) {
  if (!isPlainInteger(in.type()) || in.operation.modifiers.hasAny({Modifier::Sat, Modifier::Cc})) {
    return false;
  }
  const unsigned bits = isa::bitsOf(in.type());
  const bool wide = bits == 64;
  const bool isSigned = isa::isSigned(in.type());
  const bool mad = in.operation.opcode == Opcode::Mad;
  switch (in.operation.opcode) {
    case Opcode::Add:
      return lowerAs(in, wide ? Form::Add64 : Form::Add);
    case Opcode::Sub:
      return lowerAs(in, wide ? Form::Sub64 : Form::Sub);
    case Opcode::Neg:
      return lowerAs(in, wide ? Form::Sub64 : Form::Sub,
                     Operands(rowsOf(in.type()), in.immediate(0)));
    case Opcode::Mul:
    case Opcode::Mad:
      if (in.operation.has(Modifier::Lo)) {
        return lowerAs(in,
                       wide ? (mad ? Form::Mad64 : Form::Mul64) : (mad ? Form::Mad : Form::Mul));
      }
      if (!in.operation.has(Modifier::Wide) || bits != 32) return false;
      if (mad) return lowerAs(in, isSigned ? Form::MadWideS : Form::MadWideU);
      return lowerAs(in, isSigned ? Form::MulWideS : Form::MulWideU);
    case Opcode::Shl:
      return lowerAs(in, wide ? Form::Shl64 : Form::Shl);
    case Opcode::Shr:
      if (wide) return lowerAs(in, isSigned ? Form::ShrS64 : Form::ShrU64);
      in.builder.write(isSigned ? Form::ShrS : Form::ShrU, in.destination(),
                       {in.builder.extend(in.read(1)[0], in.type()), in.read(2)[0]});
      return true;
    case Opcode::Prmt:
      return in.operation.modifiers.empty() && lowerAs(in, Form::Prmt);
    case Opcode::And:
      return lowerByRows(in, Form::And);
    case Opcode::Or:
      return lowerByRows(in, Form::Or);
    case Opcode::Xor:
      return lowerByRows(in, Form::Xor);
    case Opcode::Not:
      return lowerByRows(in, Form::Xor, Operands(2, in.immediate(~0U)));
    default:
      return false;
  }
}

}  // namespace

bool lowerIntegers(InstructionScope& in) {
  switch (in.operation.opcode) {
    case Opcode::Mov:
      lowerMove(in);
      return true;
    case Opcode::Cvt:
      return lowerIntegerConversion(in);
    case Opcode::Selp:
      return lowerByRows(in, Form::Select);
    default:
      return in.type() == Type::Pred ? lowerPredicateLogic(in) : lowerIntegerArithmetic(in);
  }
}

}  // namespace heddle::sim::decode
