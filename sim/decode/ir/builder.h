#pragma once

#include <vector>

#include "sim/decode/ir/context.h"

namespace heddle::sim::decode {

// Collects new nodes in a list, which then goes into a block. Every node gets `origin`. Only
// `write`, `move` and `assign` apply `guard`, since a new temporary is safe to compute in all
// lanes.
class Builder {
 public:
  Builder(Context& context, Routine& routine) : context(context), routine(routine) {}

  Context& context;
  Routine& routine;
  std::vector<Node*> nodes;
  PtxLocation origin;
  Operand guard;

  Node* add(NodeKind kind, Operands defs = {}, Operands uses = {});
  Node* write(const OperationInfo* op, Operands defs, Operands uses);
  Node* write(Form form, Operands defs, Operands uses);
  Node* move(Operand def, Operand use);
  // Makes a parallel copy, which reads every source before it writes a destination.
  void assign(const Operands& defs, const Operands& uses);

  // Adds a rule's machine ops as nodes that only take time and have no operands. A null rule adds
  // nothing.
  void delay(const InstructionRule* rule);
  // `fill` replaces a block's nodes with the list, and `insertInto` puts the list before the node
  // at `place`. Both empty the list.
  void fill(Block& block);
  void insertInto(Block& block, size_t place);

  // These compute into new registers.
  Operand row(Form form, Operands uses);
  Operands pair(Form form, Operands uses);
  Operand predicate(Form form, Operands uses);
  Operands special(isa::SpecialRegister which, unsigned component);
  Operand plus(Operand value, uint32_t addend);
  // Extends a value of `type` to 32 bits, with its sign if the type is signed.
  Operand extend(Operand value, isa::Type type);
  // Takes the value of `type` at byte `offset` of little-endian words, and extends it likewise.
  Operand extract(const Operands& words, uint32_t offset, isa::Type type);

  // Returns `word` with its `count` bytes from byte `at` replaced by those of `value` from `from`.
  Operand insert(Operand word, uint32_t at, Operand value, uint32_t from, uint32_t count);
  Operand immediate(uint32_t value) { return context.immediate(value); }

 private:
  const Operands& compute(Form form, Operands defs, Operands uses);
};

}  // namespace heddle::sim::decode
