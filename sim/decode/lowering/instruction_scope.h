#pragma once

#include "sim/decode/lowering/function_scope.h"

namespace heddle::sim::decode {

// One PTX instruction while it is being lowered.
struct InstructionScope {
  FunctionScope& scope;
  Builder& builder;
  isa::Operation operation;
  const std::vector<isa::Operand>& operands;

  isa::Type type() const { return operation.type(); }
  Operands read(size_t index) { return scope.read(operands[index]); }
  Operands destination() { return scope.destination(operands[0]); }
  Operand immediate(uint32_t value) { return builder.immediate(value); }
  // Writes the rows to the destination, and fills the rest of it with zeros.
  void setResult(Operands rows) {
    const Operands defs = destination();
    rows.resize(defs.size(), immediate(0));
    builder.assign(defs, rows);
  }
};

// These express an instruction in moves and Forms, which the passes understand. Each returns false
// if it leaves the instruction to the next, or to a handler of its own.

// Lowers mov, selp, and the plain integer and predicate instructions.
bool lowerIntegers(InstructionScope& in);
// Lowers cvta, isspacep, createpolicy and the stack instructions.
bool lowerAddressing(InstructionScope& in);
// Lowers ld.param and st.param of arguments and results to moves. If the variable lies in the
// frame, it only changes the operation to a local access, and returns false.
bool lowerParameterAccess(InstructionScope& in);

}  // namespace heddle::sim::decode
