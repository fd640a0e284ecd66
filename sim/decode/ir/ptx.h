#pragma once

#include <algorithm>
#include <vector>

#include "isa/ir.h"

// Small questions about the PTX itself, which several stages ask.
namespace heddle::sim::decode {

constexpr uint64_t alignUp(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

constexpr uint32_t rowsOf(isa::Type type) { return (isa::bitsOf(type) + 31) / 32; }

// Whether this is the last parameter of a variadic function, declared as `args[]`. The caller
// copies the arguments to its stack and passes their local address.
inline bool isVariadic(const isa::Variable& parameter) {
  return !parameter.dimensions.empty() && parameter.dimensions[0] == 0;
}

inline uint32_t rowsOf(const isa::Variable& parameter) {
  if (isVariadic(parameter)) return 1;
  if (parameter.space != isa::StateSpace::Reg) return (parameter.size + 3) / 4;
  return parameter.vectorWidth * rowsOf(parameter.type);
}

inline uint32_t totalRows(const std::vector<isa::Variable>& parameters) {
  uint32_t rows = 0;
  for (const isa::Variable& parameter : parameters) rows += rowsOf(parameter);
  return rows;
}

// Returns the product of a .maxntid or .reqntid, saturated at UINT32_MAX.
inline uint32_t threadsIn(const std::vector<uint32_t>& extent) {
  uint64_t threads = 1;
  for (const uint32_t size : extent) threads = std::min<uint64_t>(threads * size, UINT32_MAX);
  return threads;
}

// Follows any chain of .alias directives to the function that a name stands for.
inline uint32_t resolveAlias(const isa::Module& module, uint32_t function) {
  while (module.functions[function].aliasOf != isa::kNoId)
    function = module.functions[function].aliasOf;
  return function;
}

// Visits an instruction's operands and their elements.
template <typename Visit>
void forEachOperand(const std::vector<isa::Operand>& operands, const Visit& visit) {
  for (const isa::Operand& operand : operands) {
    visit(operand);
    forEachOperand(operand.elements, visit);
  }
}

// Visits each variable that an instruction of the function names, with its scope.
template <typename Visit>
void forEachVariable(const isa::Module& module, const isa::Function& function,
                     const isa::Instruction& instruction, const Visit& visit) {
  forEachOperand(instruction.operands, [&](const isa::Operand& operand) {
    const auto kind = operand.kind == isa::OperandKind::Address ? operand.base : operand.kind;
    if (kind == isa::OperandKind::Variable)
      visit(module.variable(function, operand.scope, operand.id), operand.scope);
  });
}

}  // namespace heddle::sim::decode
