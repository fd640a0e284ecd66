#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "sim/decode/ir/builder.h"
#include "sim/decode/linking/kernel_memory.h"

namespace heddle::sim::decode {

// An address as a micro-op takes it.
struct LoweredAddress {
  Operands rows;
  int32_t offset = 0;
};

// Turns the operands of one PTX function into virtual registers and constants, and lays out the
// function's frame in local memory.
class FunctionScope {
 public:
  FunctionScope(Builder& builder, const KernelMemory& memory, const isa::Function& function,
                Operand frame);

  Builder& builder;
  const KernelMemory& memory;
  const isa::Function& function;
  const Operand carry;     // the predicate that holds the carry flag of `.cc` instructions
  const Operand stackTop;  // where a callee's frame or the next alloca starts

  // The frame's size, plus the most variadic arguments that a call puts after it.
  uint32_t stackBytes() const { return frameBytes_ + variadicBytes_; }
  // Copies a variadic call's words to the top of the stack. Returns where the callee's frame then
  // starts.
  Operand pushVariadicArguments(const Operands& words);

  const isa::Variable& variableOf(const isa::Operand& operand) const;

  // Returns all of a register's rows, or its predicate.
  Operands registerOf(isa::RegisterId id) const;
  Operands read(const isa::Operand& operand);
  Operands destination(const isa::Operand& operand);
  // After a write, sign- or zero-extends it to the rest of a register that is wider than the
  // operand's type.
  void extendDestination(const isa::Operand& operand);

  LoweredAddress address(const isa::Operand& operand, isa::StateSpace space);
  // Returns the handle of a texture, sampler or surface, in two rows.
  Operands handle(const isa::Operand& operand);
  // Widens an address to two rows. A 32-bit global or generic address gets the device's high word,
  // and any other gets zero.
  Operands widened(Operands address, isa::StateSpace space);
  Operands toGeneric(const Operands& address, isa::StateSpace space);
  Operands fromGeneric(const Operands& address, isa::StateSpace space);

  // Returns the registers that hold a function's or a call's .param variable, or null if it is in
  // memory.
  const Operands* wordsOf(const isa::Variable& parameter) const;
  // Whether ld.param or st.param with this address reaches a copy in the frame.
  bool isInFrame(const isa::Operand& address, const isa::Operation& operation) const;
  // These move a parameter or a result as rows, whether it lives in .reg, in .param or in the
  // frame.
  Operands readParameter(const isa::Variable& parameter);
  void writeParameter(const isa::Variable& parameter, const Operands& rows);
  // These convert predicates to and from rows of 0 or 1, which is how they travel between
  // functions.
  Operands asRows(Operands values);
  void assignFromRows(const Operands& registers, Operands rows);

 private:
  void placeVariables();
  bool isInLocalMemory(const isa::Variable& variable) const;
  Operands registersOf(const isa::Variable& variable) const;
  Operands variableAddress(const isa::Operand& operand, int64_t offset);
  Operands indexed(const Operands& array, const isa::Operand& operand);
  Operands readSpecial(const isa::Operand& operand);
  Operands plus(const Operands& value, int64_t offset);

  Operand frame_;
  uint32_t frameBytes_ = 0;
  uint32_t variadicBytes_ = 0;
  const isa::Variable* variadic_ = nullptr;  // a variadic function's last parameter
  Operand variadicAddress_;
  bool takesParameterAddress_ = false;
  std::vector<uint32_t> firstIds_;  // for each PTX register
  std::unordered_map<const isa::Variable*, uint32_t> frameOffsets_;
  std::unordered_map<const isa::Variable*, Operands> words_;
};

}  // namespace heddle::sim::decode
