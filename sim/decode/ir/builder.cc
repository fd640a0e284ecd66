#include "sim/decode/ir/builder.h"

#include <utility>

namespace heddle::sim::decode {

Node* Builder::add(NodeKind kind, Operands defs, Operands uses) {
  Node* node = nodes.emplace_back(routine.newNode(kind, origin));
  node->defs = std::move(defs);
  node->uses = std::move(uses);
  return node;
}

Node* Builder::write(const OperationInfo* op, Operands defs, Operands uses) {
  Node* node = add(NodeKind::Operation, std::move(defs), std::move(uses));
  node->op = op;
  node->guard = guard;
  if (node->isGuarded()) node->oldValues = node->defs;
  return node;
}

Node* Builder::write(Form form, Operands defs, Operands uses) {
  return write(context.operations.of(form), std::move(defs), std::move(uses));
}

Node* Builder::move(Operand def, Operand use) {
  Node* node = write(def.isPredicate() ? Form::MovePredicate : Form::MoveRow, {def}, {use});
  node->kind = NodeKind::Move;
  return node;
}

// With several moves, an early one could overwrite a later one's source. So the sources are first
// copied to new registers, and SSA construction removes the extra moves.
void Builder::assign(const Operands& defs, const Operands& uses) {
  Operands values = uses;
  if (defs.size() > 1) {
    const Operand outer = std::exchange(guard, kTrue);
    for (Operand& value : values) value = move(routine.newLike(value), value)->defs[0];
    guard = outer;
  }
  for (size_t i = 0; i < defs.size(); ++i) move(defs[i], values[i]);
}

void Builder::delay(const InstructionRule* rule) {
  if (!rule) return;
  for (const uint16_t op : rule->machineOps) add(NodeKind::Delay)->machineOp = op;
}

// This copies the nodes instead of swapping vectors, so that neighbouring blocks stay close in the
// host's memory. The spare room lets later passes add a few nodes without reallocating.
void Builder::fill(Block& block) {
  constexpr size_t kSpareRoom = 3;
  if (nodes.size() > block.nodes.capacity()) block.nodes.reserve(nodes.size() + kSpareRoom);
  block.nodes.assign(nodes.begin(), nodes.end());
  nodes.clear();
}

void Builder::insertInto(Block& block, size_t place) {
  block.nodes.insert(block.nodes.begin() + static_cast<ptrdiff_t>(place), nodes.begin(),
                     nodes.end());
  nodes.clear();
}

const Operands& Builder::compute(Form form, Operands defs, Operands uses) {
  Node* node = add(NodeKind::Operation, std::move(defs), std::move(uses));
  node->op = context.operations.of(form);
  return node->defs;
}

Operand Builder::row(Form form, Operands uses) {
  return compute(form, {routine.newRow()}, std::move(uses))[0];
}

Operands Builder::pair(Form form, Operands uses) {
  return compute(form, {routine.newRow(), routine.newRow()}, std::move(uses));
}

Operand Builder::predicate(Form form, Operands uses) {
  return compute(form, {routine.newPredicate()}, std::move(uses))[0];
}

Operands Builder::special(isa::SpecialRegister which, unsigned component) {
  const isa::Type type = isa::infoOf(which).type;
  Operands defs{type == isa::Type::Pred ? routine.newPredicate() : routine.newRow()};
  if (isa::bitsOf(type) == 64) defs.push_back(routine.newRow());
  add(NodeKind::Special, defs)->offsets = {static_cast<int32_t>(which),
                                           static_cast<int32_t>(component)};
  return defs;
}

Operand Builder::plus(Operand value, uint32_t addend) {
  if (const auto known = context.valueOf(value)) return immediate(*known + addend);
  return addend == 0 ? value : row(Form::Add, {value, immediate(addend)});
}

Operand Builder::extend(Operand value, isa::Type type) {
  const unsigned bits = isa::bitsOf(type);
  if (bits >= 32) return value;
  if (!isa::isSigned(type)) return row(Form::And, {value, immediate((1U << bits) - 1)});
  return row(bits == 8 ? Form::SignExtend8 : Form::SignExtend16, {value});
}

Operand Builder::extract(const Operands& words, uint32_t offset, isa::Type type) {
  const Operand word = words[offset / 4];
  const uint32_t shift = offset % 4;
  if (shift == 0) return extend(word, type);
  const Operand next = shift + isa::bytesOf(type) > 4 ? words[offset / 4 + 1] : word;
  // Each hex digit of a `prmt` selector picks one of its eight source bytes. 0x3210 picks bytes 0
  // to 3, and adding 0x1111 moves that window up by one byte.
  return extend(row(Form::Prmt, {word, next, immediate(0x3210 + 0x1111 * shift)}), type);
}

Operand Builder::insert(Operand word, uint32_t at, Operand value, uint32_t from, uint32_t count) {
  if (count == 4) return value;
  // Digits 0 to 3 pick the bytes of `word`, and 4 to 7 those of `value`. `byte - at` wraps around
  // below `at`, so one comparison tests both ends of the range.
  uint32_t selector = 0;
  for (uint32_t byte = 0; byte < 4; ++byte) {
    selector |= (byte - at < count ? 4 + from + byte - at : byte) << 4 * byte;
  }
  return row(Form::Prmt, {word, value, immediate(selector)});
}

}  // namespace heddle::sim::decode
