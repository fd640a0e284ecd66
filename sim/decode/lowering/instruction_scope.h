#pragma once

#include "sim/decode/lowering/function_scope.h"

namespace heddle::sim::decode {

// One PTX instruction on its way to nodes.
struct InstructionScope {
  FunctionScope& scope;
  Builder& builder;
  isa::Operation operation;
  const std::vector<isa::Operand>& operands;

  isa::Type type() const { return operation.type(); }
  Operands read(size_t index) { return scope.read(operands[index]); }
  Operands destination() { return scope.destination(operands[0]); }
  Operand immediate(uint32_t value) { return builder.immediate(value); }
  // Zeros make up for missing rows.
  void setResult(Operands rows) {
    const Operands defs = destination();
    rows.resize(defs.size(), immediate(0));
    builder.assign(defs, rows);
  }
};

// These express an instruction in moves and Forms, which the passes understand. They return false
// for one that needs a handler of its own.

// mov, selp, and the plainest integer and predicate instructions.
bool lowerIntegers(InstructionScope& in);
// cvta, isspacep, createpolicy and the stack instructions.
bool lowerAddressing(InstructionScope& in);
// ld.param and st.param of arguments and results. One that lies in the frame becomes a local
// access.
bool lowerParameterAccess(InstructionScope& in);

}  // namespace heddle::sim::decode
