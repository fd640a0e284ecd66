#include <algorithm>

#include "sim/decode/optimizing/passes.h"

// Dead-code elimination by mark and sweep, in SSA form. It tracks each 32-bit word, so it also
// narrows 64-bit arithmetic whose high word nothing reads. Like ptxas, it drops plain loads whose
// results are unused, and turns such an `atom` into a `red`.
//   add.s64 t, a, b; cvt.u32.u64 d, t   becomes   add.s32 d, a.low, b.low
namespace heddle::sim::decode {
namespace {

using isa::Modifier;

// The 32-bit operation that gives a 64-bit one's low word, and the uses that it needs.
struct Narrowing {
  Form form = Form::Other;
  // Bit i is set if use i is needed. A 64-bit operand is two uses, so 0b101 means both low words.
  uint8_t uses = 0;
};

Narrowing narrowingOf(const Node& node) {
  switch (node.form()) {
    case Form::Add64:
      return {Form::Add, 0b101};
    case Form::Sub64:
      return {Form::Sub, 0b101};
    case Form::Mul64:
      return {Form::Mul, 0b101};
    case Form::Mad64:
      return {Form::Mad, 0b10101};
    case Form::Shl64:
      return {Form::Shl, 0b101};
    case Form::MulWideU:
    case Form::MulWideS:
      return {Form::Mul, 0b11};
    case Form::MadWideU:
    case Form::MadWideS:
      return {Form::Mad, 0b111};
    default:
      return {};
  }
}

bool isRemovable(const Node& node) {
  return node.behaviour() == Behaviour::Pure || node.behaviour() == Behaviour::Load;
}

std::vector<bool> findLiveValues(Routine& routine) {
  const std::vector<Node*> definitions = routine.definitions();
  std::vector<bool> live(routine.idCount());
  std::vector<bool> visited(routine.idCount());  // nodes, by their first def
  std::vector<Operand> pending;
  const auto need = [&](Operand value) {
    if (!isRegister(value) || live[value.index()]) return;
    live[value.index()] = true;
    pending.push_back(value);
  };
  routine.forEachNode([&](Node& node) {
    if (!isRemovable(node)) node.forEachRead(need);
  });
  while (!pending.empty()) {
    const Operand value = pending.back();
    pending.pop_back();
    Node& node = *definitions[value.index()];
    const Narrowing narrowing = narrowingOf(node);
    if (narrowing.form != Form::Other && value == node.defs[0] && !node.isGuarded()) {
      for (size_t i = 0; i < node.uses.size(); ++i) {
        if (narrowing.uses >> i & 1) need(node.uses[i]);
      }
    } else if (!visited[node.defs[0].index()]) {
      visited[node.defs[0].index()] = true;
      node.forEachRead(need);
    }
  }
  return live;
}

void narrow(Context& context, Node& node, Narrowing narrowing) {
  Operands uses;
  for (size_t i = 0; i < node.uses.size(); ++i) {
    if (narrowing.uses >> i & 1) uses.push_back(node.uses[i]);
  }
  node.op = context.operations.of(narrowing.form);
  node.timedAs = nullptr;
  node.uses = std::move(uses);
  node.defs.pop_back();
}

void turnIntoReduction(Context& context, Node& node) {
  isa::Operation operation = node.op->operation;
  // `red` has no such forms.
  if (operation.modifiers.hasAny(
          {Modifier::Cas, Modifier::Exch, Modifier::Acquire, Modifier::AcqRel})) {
    return;
  }
  operation.opcode = isa::Opcode::Red;
  OperandShape shape = node.op->shape;
  shape.widths.erase(shape.widths.begin());
  node.op = context.operations.intern(operation, shape);
  node.defs.clear();
  node.oldValues.clear();
}

}  // namespace

void removeDeadCode(Context& context, Routine& routine) {
  const std::vector<bool> live = findLiveValues(routine);
  const auto isLive = [&](Operand def) { return live[def.index()]; };
  for (Block& block : routine.blocks) {
    std::erase_if(block.nodes, [&](const Node* node) {
      return isRemovable(*node) && std::ranges::none_of(node->defs, isLive);
    });
    for (Node* node : block.nodes) {
      const Narrowing narrowing = narrowingOf(*node);
      if (narrowing.form != Form::Other && !node->isGuarded() && !isLive(node->defs[1])) {
        narrow(context, *node, narrowing);
      } else if (node->is(isa::Opcode::Atom) && std::ranges::none_of(node->defs, isLive)) {
        turnIntoReduction(context, *node);
      }
    }
  }
}

}  // namespace heddle::sim::decode
