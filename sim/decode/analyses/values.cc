#include "sim/decode/analyses/values.h"

namespace heddle::sim::decode {

Values::Entry Values::entryOf(Operand value) const {
  return isRegister(value) && value.index() < entries_.size() ? entries_[value.index()] : Entry{};
}

Values::Entry Values::describe(Node& node) const {
  Entry entry{&node};
  const auto bits = [&](size_t use) { return possibleBits(node.uses[use]); };
  const auto shift = [&] { return context_.valueOf(node.uses[1]).value_or(32); };
  switch (node.form()) {
    case Form::And:
      entry.possibleBits = bits(0) & bits(1);
      break;
    case Form::Or:
    case Form::Xor:
    case Form::Select:
      entry.possibleBits = bits(0) | bits(1);
      break;
    case Form::Shl:
      entry.possibleBits = shift() < 32 ? bits(0) << shift() : ~0U;
      break;
    case Form::ShrU:
      entry.possibleBits = shift() < 32 ? bits(0) >> shift() : ~0U;
      break;
    case Form::SignExtend8:
      entry.signedBits = 8;
      break;
    case Form::SignExtend16:
      entry.signedBits = 16;
      break;
    default:
      if (!node.is(isa::Opcode::Ld) || isa::bitsOf(node.op->type()) >= 32) break;
      if (isa::isSigned(node.op->type())) {
        entry.signedBits = isa::bitsOf(node.op->type());
      } else {
        entry.possibleBits = (1U << isa::bitsOf(node.op->type())) - 1;
      }
  }
  return entry;
}

void Values::record(Node& node) {
  if (node.isGuarded()) return;
  const Entry entry = describe(node);
  for (const Operand def : node.defs) {
    if (def.index() >= entries_.size()) entries_.resize(2 * size_t{def.index()});
    entries_[def.index()] = entry;
  }
}

Node* Values::definition(Operand value) const {
  Node* node = entryOf(value).node;
  return node && node->defs[0].index() == value.index() ? node : nullptr;
}

Node* Values::definition(Operand value, Form form) const {
  Node* node = definition(value);
  return node && node->form() == form ? node : nullptr;
}

Node* Values::definition(Operand low, Operand high) const {
  Node* node = definition(low);
  return node && node->defs.size() == 2 && node->defs[1] == high ? node : nullptr;
}

uint32_t Values::possibleBits(Operand value) const {
  return context_.valueOf(value).value_or(entryOf(value).possibleBits);
}

bool Values::fitsSigned(Operand value, unsigned bits) const {
  return entryOf(value).signedBits <= bits || possibleBits(value) >> (bits - 1) == 0;
}

bool Values::isExtension(Operand low, Operand high, bool isSigned) const {
  if (!isSigned) return is(high, 0);
  if (const auto value = context_.valueOf(low)) return is(high, 0U - (*value >> 31));
  const Node* shift = definition(high, Form::ShrS);
  return shift && shift->uses[0] == low && is(shift->uses[1], 31);
}

std::optional<Values::Sum> Values::asSum(Operand value) const {
  const Node* node = definition(value);
  if (!node || (node->form() != Form::Add && node->form() != Form::Add64)) return std::nullopt;
  // The second operand starts after one row of an Add and after two of an Add64. The low word of a
  // 64-bit sum depends only on the low words.
  const auto addend = context_.valueOf(node->uses[node->defs.size()]);
  return addend ? std::optional(Sum{node->uses[0], *addend}) : std::nullopt;
}

}  // namespace heddle::sim::decode
