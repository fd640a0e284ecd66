#include <fmt/core.h>

#include <algorithm>

#include "sim/decode/lowering/instruction_scope.h"

namespace heddle::sim::decode {

using isa::Opcode;
using isa::OperandKind;
using isa::StateSpace;
using isa::Type;

bool lowerParameterAccess(InstructionScope& in) {
  const bool loads = in.operation.opcode == Opcode::Ld;
  if (!loads && in.operation.opcode != Opcode::St) return false;
  if (in.operation.space() != StateSpace::Param) return false;
  const isa::Operand& address = in.operands[loads ? 1 : 0];
  if (in.scope.isInFrame(address, in.operation)) {
    in.operation = inSpace(in.operation, StateSpace::Local);
    return false;
  }
  if (address.base != OperandKind::Variable || address.indexed) return false;
  const isa::Variable& variable = in.scope.variableOf(address);
  const Operands* words = in.scope.wordsOf(variable);
  if (!words) return false;

  const uint32_t pieceBytes = std::min(isa::bytesOf(in.type()), 4U);
  const uint32_t bytes = isa::bytesOf(in.type()) * in.operation.vectorWidth;
  if (address.value > 4 * words->size() || address.value + bytes > 4 * words->size()) {
    in.builder.context.refuse(
        in.builder.origin,
        fmt::format("it reaches outside the {} bytes of '{}'", variable.size, variable.name));
  }
  Operands values = loads ? Operands() : in.read(1);
  for (uint32_t done = 0; done < bytes; done += pieceBytes) {
    const uint32_t offset = address.value + done;
    if (loads) {
      values.push_back(in.builder.extract(*words, offset, pieceBytes < 4 ? in.type() : Type::B32));
      continue;
    }
    const Operand value = values[done / pieceBytes];
    // A piece that straddles two words puts this many bytes in the first.
    const uint32_t head = std::min(pieceBytes, 4 - offset % 4);
    const Operand word = (*words)[offset / 4];
    in.builder.move(word, in.builder.insert(word, offset % 4, value, 0, head));
    if (head == pieceBytes) continue;
    const Operand next = (*words)[offset / 4 + 1];
    in.builder.move(next, in.builder.insert(next, 0, value, head, pieceBytes - head));
  }
  if (loads) in.setResult(values);
  return true;
}

}  // namespace heddle::sim::decode
