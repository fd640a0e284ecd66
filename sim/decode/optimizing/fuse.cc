#include <algorithm>
#include <bit>

#include "sim/decode/analyses/values.h"
#include "sim/decode/optimizing/passes.h"

// Models the peephole optimisations with which ptxas makes one machine instruction of several:
// multiply-adds (IMAD), shift-adds (LEA), three-input adds (IADD3) and logic (LOP3), comparisons
// that combine predicates, and operand modifiers. It works in SSA form.
//   mul.lo t, a, b; add d, t, c   becomes   mad.lo d, a, b, c
// Where PTX has an instruction for the pair, as here, the outer node is rewritten, and the inner
// one is left to removeDeadCode. Elsewhere both are still executed, and one of them is marked as
// free.
namespace heddle::sim::decode {
namespace {

using isa::Opcode;

bool isLogic(Form form) { return form == Form::And || form == Form::Or || form == Form::Xor; }
bool isPredicateLogic(Form form) {
  return form == Form::PredicateAnd || form == Form::PredicateOr || form == Form::PredicateXor;
}

bool isIntegerExtreme(const Node& node) {
  return (node.is(Opcode::Min) || node.is(Opcode::Max)) && !isa::isFloat(node.op->type()) &&
         isa::bitsOf(node.op->type()) == 32;
}

// Floating-point instructions can negate an operand, or take its absolute value, as they read it.
bool hasOperandModifiers(const Node& node) {
  if (node.kind != NodeKind::Operation || node.op->behaviour != Behaviour::Pure) return false;
  if (node.form() == Form::Select) return true;
  return !node.op->convergent && !node.is(Opcode::Copysign) &&
         isa::isFloat(node.op->operation.types[node.is(Opcode::Cvt) ? 1 : 0]);
}

bool readsHalves(const Node& node) {
  const isa::Type type = node.op->operation.types[node.is(Opcode::Cvt) ? 1 : 0];
  return isa::bitsOf(type) == 16;
}

class Fuser {
 public:
  Fuser(Context& context, Routine& routine)
      : context_(context),
        routine_(routine),
        values_(context),
        useCounts_(routine.useCounts()),
        blockOf_(routine.idCount()),
        inputs_(routine.idCount()) {}

  void run() {
    for (block_ = 0; block_ < routine_.blocks.size(); ++block_) {
      for (Node* node : routine_.blocks[block_].nodes) {
        if (node->kind == NodeKind::Operation && !node->isFree) fuseInto(*node);
        values_.record(*node);
        for (const Operand def : node->defs) blockOf_[def.index()] = block_;
      }
    }
    freeOperandModifiers();
  }

 private:
  bool isUsedOnce(const Node& node) const {
    return std::ranges::all_of(node.defs,
                               [&](Operand def) { return useCounts_[def.index()] <= 1; });
  }
  bool isInThisBlock(const Node& node) const { return blockOf_[node.defs[0].index()] == block_; }
  bool canFuse(const Node* node) const {
    return node && !node->isFree && isUsedOnce(*node) && isInThisBlock(*node);
  }
  // Whether a sum may take this product even if others use it too. Repeating a product with a
  // constant costs nothing, and keeps no more registers alive. It does not move into or out of a
  // loop, unless it is a wide product, which also saves an instruction.
  bool canDuplicate(const Node& node) const {
    const uint32_t loop = routine_.blocks[blockOf_[node.defs[0].index()]].loop;
    const bool isWide = node.form() == Form::MulWideS || node.form() == Form::MulWideU;
    // A 64-bit shift with several users is done once.
    if ((node.form() == Form::Shl64 || (isWide && node.timedAs)) && !isUsedOnce(node)) return false;
    return canFuse(&node) ||
           (node.uses.back().isConstant() && (isWide || loop == routine_.blocks[block_].loop));
  }

  void rewrite(Node& node, Form form, Operands uses, const Node& inner) {
    for (const Operand use : uses) {
      if (isRegister(use) && std::ranges::count(node.uses, use) == 0 && !isUsedOnce(inner)) {
        ++useCounts_[use.index()];
      }
    }
    node.op = context_.operations.of(form);
    node.uses = std::move(uses);
    node.absorb(inner);
  }

  static void fuseAsFree(Node& outer, Node& inner) {
    inner.isFree = true;
    outer.absorb(inner);
  }

  void fuseInto(Node& node) {
    const Form form = node.form();
    if (form == Form::Add || form == Form::Add64) {
      joinConstants(node);
      if (form == Form::Add ? fuseProduct(node) : fuseProduct64(node)) return;
    }
    if (form == Form::And && fuseField(node)) return;
    if (form == Form::Add || form == Form::Sub || form == Form::Add64 || form == Form::Sub64) {
      fuseSum(node);
    } else if (isLogic(form) || isPredicateLogic(form)) {
      fuseLogic(node);
    } else if (node.is(Opcode::Setp)) {
      fuseTest(node);
    } else if (node.is(Opcode::Cvt)) {
      fuseSaturation(node);
    } else if (isIntegerExtreme(node)) {
      fuseExtreme(node);
    } else if (form == Form::Shl && context_.valueOf(node.uses[1])) {
      node.timedAs = context_.rules.named("shift_left");
    }
  }

  Node* operandSource(const Node& node, size_t index) const {
    if (node.defs.size() == 1) return values_.definition(node.uses[index]);
    return values_.definition(node.uses[2 * index], node.uses[2 * index + 1]);
  }

  // Turns (x + c) + d into x + (c + d).
  void joinConstants(Node& node) {
    const Node* inner = operandSource(node, 0);
    if (!canFuse(inner) || inner->form() != node.form()) return;
    const size_t rows = node.defs.size();
    const auto addend = [&](const Node& sum) -> std::optional<uint64_t> {
      if (rows == 1) return context_.valueOf(sum.uses[1]);
      return context_.valueOf(sum.uses[2], sum.uses[3]);
    };
    if (!addend(node) || !addend(*inner)) return;
    Operands uses(inner->uses.begin(), inner->uses.begin() + static_cast<ptrdiff_t>(rows));
    uses = joined(uses, context_.immediate64(*addend(node) + *addend(*inner)));
    uses.resize(2 * rows);
    rewrite(node, node.form(), uses, *inner);
  }

  bool fuseProduct(Node& node) {
    for (const size_t index : {0, 1}) {
      const Node* inner = operandSource(node, index);
      if (!inner || (inner->form() != Form::Mul && inner->form() != Form::Shl)) continue;
      if (!canDuplicate(*inner)) continue;
      Operand factor = inner->uses[1];
      if (inner->form() == Form::Shl) {
        const uint32_t count = context_.valueOf(factor).value_or(32);
        if (count >= 32) continue;
        factor = context_.immediate(1U << count);
        node.timedAs = context_.rules.named("shift_add");
      }
      rewrite(node, Form::Mad, {inner->uses[0], factor, node.uses[1 - index]}, *inner);
      return true;
    }
    return false;
  }

  // A sign-extended addend is taken as its product with 1, which saves computing its high word.
  bool fuseProduct64(Node& node) {
    for (const size_t index : {0, 1}) {
      const Operands addend{node.uses[2 - 2 * index], node.uses[3 - 2 * index]};
      const Operand low = node.uses[2 * index];
      const Operand high = node.uses[2 * index + 1];
      if (isRegister(low) && values_.isExtension(low, high, true)) {
        node.timedAs = context_.rules.named("shift_add64");
        rewrite(node, Form::MadWideS, joined({low, context_.immediate(1)}, addend),
                *values_.definition(high));
        return true;
      }
      const Node* inner = operandSource(node, index);
      if (!inner || inner->kind != NodeKind::Operation || inner->uses.empty() ||
          !canDuplicate(*inner)) {
        continue;
      }
      Operands factors = inner->uses;
      Form form = Form::Mad64;
      if (inner->form() == Form::MulWideS || inner->form() == Form::MulWideU) {
        form = inner->form() == Form::MulWideS ? Form::MadWideS : Form::MadWideU;
        node.timedAs = inner->timedAs;
      } else if (inner->form() == Form::Shl64 && context_.valueOf(factors[2]).value_or(32) < 32) {
        factors = {factors[0], factors[1], context_.immediate(1U << *context_.valueOf(factors[2])),
                   context_.immediate(0)};
        node.timedAs = context_.rules.named("shift_add64");
      } else if (inner->form() != Form::Mul64 || !canFuse(inner)) {
        continue;
      }
      rewrite(node, form, joined(factors, addend), *inner);
      return true;
    }
    return false;
  }

  // A sum can take in another sum, a product or a constant shift, because the adder has three
  // inputs that it can negate, and a multiply-add can negate its addend.
  void fuseSum(Node& node) {
    for (const size_t index : {0, 1}) {
      Node* inner = operandSource(node, index);
      // ptxas adds a truth value by adding 1, and undoing that under the predicate.
      if (inner && inner->form() == Form::Select && values_.possibleBits(inner->defs[0]) == 1) {
        node.timedAs = context_.rules.named("add_flag");
        return;
      }
      if (!canFuse(inner) || inner->defs.size() != node.defs.size() || hasThreeInputs(*inner))
        continue;
      const Form form = inner->form();
      const bool scales = form == Form::Mul || (form == Form::Shl && inner->uses[1].isConstant());
      // The adder can also shift one input right, as division by a power of two needs.
      const bool shifts = form == Form::ShrU && inner->uses[1].isConstant();
      if (form != Form::Add && form != Form::Sub && form != Form::Add64 && form != Form::Sub64 &&
          !scales && !shifts) {
        continue;
      }
      fuseAsFree(node, *inner);
      if (form == Form::Mul) {
        node.timedAs = context_.operations.of(Form::Mad)->rule;
      } else if (node.defs.size() == 1) {
        node.timedAs = context_.rules.named(scales ? "shift_add" : "add_three");
      }
      // Only the count matters for a sum. It has no input to spare for a further fusion.
      inputs_[node.defs[0].index()].resize(3);
      return;
    }
  }
  bool hasThreeInputs(const Node& node) const { return inputs_[node.defs[0].index()].size() >= 3; }

  // LOP3 computes any function of three inputs, of which one may be a constant. An input of all
  // ones does not count, since that is how `not` was lowered. A comparison can also combine its
  // result with one predicate.
  void fuseLogic(Node& node) {
    const bool onPredicates = isPredicateLogic(node.form());
    const auto distinct = [&](Operands inputs) {
      inputs.eraseFrom(std::remove_if(inputs.begin(), inputs.end(),
                                      [&](Operand input) { return values_.is(input, ~0U); }));
      std::ranges::sort(inputs, {}, [](Operand input) { return std::bit_cast<uint32_t>(input); });
      inputs.eraseFrom(std::unique(inputs.begin(), inputs.end()));
      return inputs;
    };
    Operands inputs = distinct(node.uses);
    for (const Operand use : {node.uses[1], node.uses[0]}) {
      Node* inner = values_.definition(use);
      if (!canFuse(inner)) continue;
      if (onPredicates && inner->is(Opcode::Setp) && inner->defs.size() == 1 &&
          !inner->uses.back().isPredicate() && !node.timedAs && inputs.size() == 2) {
        node.timedAs = inner->timedAs ? inner->timedAs : inner->op->rule;
        return fuseAsFree(node, *inner);
      }
      const Operands& innerInputs = inputs_[use.index()];
      if (innerInputs.empty() || !(isLogic(inner->form()) || isPredicateLogic(inner->form())))
        continue;
      Operands merged = inputs;
      merged.eraseFrom(std::remove(merged.begin(), merged.end(), use));
      merged = distinct(joined(merged, innerInputs));
      if (merged.size() > 3 || std::ranges::count_if(merged, &Operand::isConstant) > 1) continue;
      fuseAsFree(node, *inner);
      inputs = merged;
    }
    inputs_[node.defs[0].index()] = inputs;
  }

  // One PRMT takes a byte or a half out of a word.
  bool fuseField(Node& node) {
    Node* shift = values_.definition(node.uses[0], Form::ShrU);
    if (!canFuse(shift) || !(values_.is(node.uses[1], 0xff) || values_.is(node.uses[1], 0xffff)) ||
        context_.valueOf(shift->uses[1]).value_or(1) % 8 != 0) {
      return false;
    }
    fuseAsFree(node, *shift);
    return true;
  }

  // Single-precision arithmetic can clamp its result to the range from 0 to 1.
  void fuseSaturation(Node& node) {
    const isa::Operation& operation = node.op->operation;
    using enum isa::Modifier;
    if (!operation.has(Sat) || operation.modifiers.hasAny({Rni, Rzi, Rmi, Rpi}) ||
        operation.types[0] != isa::Type::F32 || operation.types[1] != isa::Type::F32) {
      return;
    }
    Node* inner = values_.definition(node.uses[0]);
    if (!canFuse(inner) ||
        !(inner->is(Opcode::Fma) || inner->is(Opcode::Mul) || inner->is(Opcode::Add)))
      return;
    node.isFree = true;
    inner->absorb(node);
  }

  // Some machines have a minimum or maximum of three inputs, and one of a sum and a third.
  void fuseExtreme(Node& node) {
    const InstructionRule* rule = context_.rules.named("extreme_of_three");
    for (const size_t index : {0, 1}) {
      Node* inner = values_.definition(node.uses[index]);
      if (!rule || !canFuse(inner) || hasThreeInputs(*inner)) continue;
      if (inner->op != node.op && inner->form() != Form::Add) continue;
      fuseAsFree(node, *inner);
      node.timedAs = rule;
      inputs_[node.defs[0].index()].resize(3);
      return;
    }
  }

  // LOP3 can also set a predicate that says whether its result is zero, so such a test is free.
  void fuseTest(Node& node) {
    if (node.uses.size() != 2 || !values_.is(node.uses[1], 0) || isa::isFloat(node.op->type()) ||
        !node.op->operation.modifiers.hasAny({isa::Modifier::Eq, isa::Modifier::Ne})) {
      return;
    }
    Node* inner = values_.definition(node.uses[0]);
    if (!inner || !isLogic(inner->form()) || inner->isFree || !isInThisBlock(*inner)) return;
    node.isFree = true;
    inner->absorb(node);
  }

  // A `neg` or `abs` is free if all its users have operand modifiers. So is a shift right by 16 if
  // all its users work on halves, since they can select a register's upper half.
  void freeOperandModifiers() {
    std::vector<bool> neededAsValue(routine_.idCount());
    std::vector<bool> neededAsWord(routine_.idCount());
    routine_.forEachNode([&](Node& node) {
      const bool modifies = hasOperandModifiers(node);
      node.forEachRead([&](Operand use) {
        if (!modifies) neededAsValue[use.index()] = true;
        if (!modifies || !readsHalves(node)) neededAsWord[use.index()] = true;
      });
    });
    routine_.forEachNode([&](Node& node) {
      if (node.kind != NodeKind::Operation || node.isGuarded()) return;
      if ((node.is(Opcode::Neg) || node.is(Opcode::Abs)) && isa::isFloat(node.op->type())) {
        node.isFree = !neededAsValue[node.defs.back().index()];
      } else if (node.form() == Form::ShrU && values_.is(node.uses[1], 16)) {
        node.isFree |= !neededAsWord[node.defs[0].index()];
      }
    });
  }

  Context& context_;
  Routine& routine_;
  Values values_;
  std::vector<uint32_t> useCounts_;
  std::vector<uint32_t> blockOf_;
  std::vector<Operands> inputs_;  // the inputs of the machine instruction that gives each value
  uint32_t block_ = 0;
};

}  // namespace

void fuse(Context& context, Routine& routine) { Fuser(context, routine).run(); }

}  // namespace heddle::sim::decode
