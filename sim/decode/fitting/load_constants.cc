#include <algorithm>
#include <unordered_map>
#include <utility>

#include "sim/decode/analyses/control_flow.h"
#include "sim/decode/fitting/passes.h"
#include "sim/decode/ir/builder.h"

// Adds the instructions with which ptxas brings constants into registers. A micro-op can read any
// number of constants, but a machine instruction has room for only one immediate, and a memory
// access for none. Without `constant_operands`, a kernel parameter needs a load as well.
//   fma.rn.f32 d, a, 2.0, 3.0   becomes   MOV; FFMA
// The added nodes only take an issue slot and a unit. Nothing waits for them, and they hold no
// register. The pass also adds a kernel's prologue, which sets up its base addresses.
namespace heddle::sim::decode {
namespace {

using isa::Opcode;

bool accessesMemory(const Node& node) {
  return node.kind == NodeKind::Operation && node.op->shape.addresses[0].rows != 0;
}

class ConstantLoader {
 public:
  ConstantLoader(Context& context, Routine& routine)
      : context_(context), routine_(routine), builder_(context, routine), dominators_(routine) {}

  void run(uint32_t sharedVariables) {
    bool usesGlobal = false;
    std::vector<Node*> nodes;
    for (block_ = 0; block_ < routine_.blocks.size(); ++block_) {
      nodes.clear();
      for (Node* node : routine_.blocks[block_].nodes) {
        builder_.origin = node->origin;
        if (node->kind == NodeKind::Operation && !node->op->convergent) loadOperands(*node);
        usesGlobal |= accessesMemory(*node) && node->op->hasWideAddress();
        for (Node* added : std::exchange(builder_.nodes, {})) nodes.push_back(added);
        nodes.push_back(node);
      }
      routine_.blocks[block_].nodes = nodes;
    }
    if (!context_.module.functions[routine_.function].isKernel) return;
    builder_.origin = {routine_.function, 0};
    builder_.delay(context_.rules.named("enter"));
    if (usesGlobal) builder_.delay(context_.rules.named("global_base"));
    if (sharedVariables > 0) builder_.delay(context_.rules.named("shared_window"));
    for (uint32_t i = 0; i < sharedVariables; ++i)
      builder_.delay(context_.rules.named("shared_base"));
    builder_.insertInto(routine_.blocks[0], 0);
  }

 private:
  void loadOperands(const Node& node) {
    const bool memory = accessesMemory(node);
    if (!memory && node.op->behaviour != Behaviour::Pure) return;
    // Truth tables, byte selectors, bit positions and fused shifts have instruction fields of their
    // own.
    const bool hasFields = node.is(Opcode::Lop3) || node.is(Opcode::Bfe) || node.is(Opcode::Bfi) ||
                           node.form() == Form::Prmt || node.timedAs;
    bool hasRoom = !memory;
    const bool isWide = isWideArithmetic(node.form());
    const bool takesPairs = node.defs.size() == 2 && !memory && !isWide;
    // A constant 32-bit address fits in the instruction's offset.
    const size_t first = memory && node.op->shape.addresses[0].rows == 1 ? 1 : 0;
    for (size_t i = first; i < node.uses.size(); ++i) {
      const Operand use = node.uses[i];
      // Zero is free, since the machine has a register that always holds it.
      if (!use.isConstant() || context_.valueOf(use) == 0U) continue;
      // The constant is a kernel parameter, or a size of the launch.
      if (!context_.valueOf(use)) {
        const bool secondWord = i > 0 && isNextWord(node.uses[i - 1], use);
        if (!secondWord && (memory || !context_.config.decoder.constantOperands)) {
          load(node, use, "constant", 1);
        }
      } else if (takesPairs && i % 2 == 0) {
        load(node, use, "move", 2);  // A 64-bit immediate fits only if its low word is zero.
        ++i;
      } else if (isWide) {
        continue;
      } else if (!std::exchange(hasRoom, false) && (memory || !hasFields)) {
        load(node, use, "move", 1);
      }
    }
  }

  // Whether the two are the halves of an aligned 64-bit parameter, which one load brings.
  bool isNextWord(Operand first, Operand second) const {
    if (!first.isConstant()) return false;
    const auto [kind, offset] = context_.constants()[first.index()];
    return kind == Constant::Kind::ParameterWord && offset % 8 == 0 &&
           context_.constants()[second.index()] == Constant{kind, offset + 4};
  }

  // Adds `count` times the rule, unless a dominating block has loaded the constant already. In a
  // loop, an unguarded user's load is hoisted in front of the innermost loop.
  void load(const Node& user, Operand constant, std::string_view rule, unsigned count) {
    const auto [known, added] = loadedIn_.try_emplace(constant.index(), block_);
    if (!added && dominators_.dominates(known->second, block_)) return;
    const uint32_t loop = routine_.blocks[block_].loop;
    known->second = loop == kNone || user.isGuarded() ? block_ : dominators_.parent(loop);
    std::vector<Node*> pending = std::exchange(builder_.nodes, {});
    for (unsigned i = 0; i < count; ++i) builder_.delay(context_.rules.named(rule));
    if (known->second != block_) {
      Block& before = routine_.blocks[known->second];
      builder_.insertInto(before, before.nodes.size() - 1);
    }
    builder_.nodes.insert(builder_.nodes.begin(), pending.begin(), pending.end());
  }

  Context& context_;
  Routine& routine_;
  Builder builder_;
  Dominators dominators_;
  std::unordered_map<uint32_t, uint32_t> loadedIn_;  // the block that last loaded each constant
  uint32_t block_ = 0;
};

}  // namespace

void loadConstants(Context& context, Routine& routine, uint32_t sharedVariables) {
  ConstantLoader(context, routine).run(sharedVariables);
}

}  // namespace heddle::sim::decode
