// Some PTX instructions become long sequences, of which ptxas needs only a part where it knows more
// about the operands. This pass picks those shorter rules. It works in SSA form, and every node is
// still executed in full.
//   div.u32 q, a, n; rem.u32 r, b, n   computes the reciprocal of n only once
#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "sim/decode/analyses/control_flow.h"
#include "sim/decode/analyses/values.h"
#include "sim/decode/optimizing/passes.h"

namespace heddle::sim::decode {
namespace {

using isa::Opcode;

bool isIntegerDivision(const Node& node) {
  return (node.is(Opcode::Div) || node.is(Opcode::Rem)) && !isa::isFloat(node.op->type());
}

bool roundsToWholeNumber(const Node& node) {
  using enum isa::Modifier;
  return node.is(Opcode::Cvt) && isa::isFloat(node.op->type()) &&
         std::ranges::any_of(std::array{Rni, Rzi, Rmi, Rpi},
                             [&](isa::Modifier mode) { return node.op->has(mode); });
}

class Shortener {
 public:
  Shortener(Context& context, Routine& routine)
      : context_(context),
        routine_(routine),
        values_(context),
        dominators_(routine),
        useCounts_(routine.useCounts()),
        isKnown_(routine.idCount()) {}

  void run() {
    for (const uint32_t block : dominators_.preorder()) {
      block_ = block;
      for (Node* node : routine_.blocks[block].nodes) {
        if (node->kind == NodeKind::Operation && !node->isFree) shorten(*node);
        values_.record(*node);
      }
    }
  }

 private:
  bool isKnown(Operand value) const {
    return isRegister(value) ? isKnown_[value.index()]
                             : !value.isConstant() || context_.valueOf(value);
  }

  void shorten(Node& node) {
    const bool isPure = node.op->behaviour == Behaviour::Pure && !node.op->convergent;
    if (isPure && !node.isGuarded() &&
        std::ranges::all_of(node.uses, [&](Operand use) { return isKnown(use); })) {
      // ptxas works out any arithmetic on constants, such as a conversion to half precision.
      node.isFree = true;
      for (const Operand def : node.defs) isKnown_[def.index()] = true;
    } else if (isIntegerDivision(node)) {
      shortenIntegerDivision(node);
    } else if (node.is(Opcode::Div) && !node.isGuarded()) {
      shortenFloatDivision(node);
    } else if (node.is(Opcode::Cvt) && !isa::isFloat(node.op->type())) {
      // A conversion to an integer can round in any direction, so `(int)floorf(x)` is one op.
      Node* rounding = values_.definition(node.uses[0]);
      if (!rounding || !roundsToWholeNumber(*rounding) || useCounts_[node.uses[0].index()] != 1)
        return;
      rounding->isFree = true;
      node.absorb(*rounding);
    } else if (node.is(Opcode::Rcp) && node.op->has(isa::Modifier::Approx)) {
      // The reciprocal of a power of two is the power of the negated exponent.
      Node* power = values_.definition(node.uses[0]);
      if (!power || !power->is(Opcode::Ex2) || useCounts_[node.uses[0].index()] != 1) return;
      node.isFree = true;
      power->absorb(node);
    }
  }

  // Whether a division with these operands has run on every path to here.
  bool wasComputed(const Node& node, Operand dividend) {
    const auto bits = [](Operand operand) { return std::bit_cast<uint32_t>(operand); };
    const auto [entry, isNew] =
        divisions_.try_emplace({node.op->type(), bits(dividend), bits(node.uses[1])}, block_);
    if (!isNew && dominators_.dominates(entry->second, block_)) return true;
    entry->second = block_;
    return false;
  }

  void shortenFloatDivision(Node& node) {
    const bool byConstant = isKnown(node.uses[1]);
    if (node.op->slowPath) {
      if (byConstant && node.defs.size() == 1)
        node.timedAs = context_.rules.findAddition("by_constant", node.op->rule);
    } else if (values_.is(node.uses[0], std::bit_cast<uint32_t>(1.0F))) {
      node.timedAs = context_.rules.findAddition("reciprocal", node.op->rule);
    } else if (byConstant || wasComputed(node, kUndefined)) {
      node.timedAs = context_.rules.findAddition("again", node.op->rule);
    }
  }

  void shortenIntegerDivision(Node& node) {
    const std::span<const Operand> divisor(node.uses.end() - node.defs.size(), node.uses.end());
    // A compiler turns a division by the number 32 into a shift, so one that is left is by WARP_SZ.
    // ptxas learns that value only after it has written out the general division.
    if (!values_.is(divisor[0], kWarpSize) &&
        std::ranges::all_of(divisor, [&](Operand use) { return isKnown(use); })) {
      node.timedAs = context_.rules.findAddition("by_constant", node.op->rule);
    } else if (divisor.size() == 1 && !node.isGuarded()) {
      const bool hasReciprocal = wasComputed(node, kUndefined);
      if (wasComputed(node, node.uses[0])) {
        node.timedAs = context_.operations.of(Form::Mad)->rule;
      } else if (hasReciprocal) {
        node.timedAs = context_.rules.findAddition("again", node.op->rule);
      }
    }
  }

  Context& context_;
  Routine& routine_;
  Values values_;
  Dominators dominators_;
  std::vector<uint32_t> useCounts_;
  std::vector<bool> isKnown_;  // before the launch
  // The block of the last division with each type, dividend and divisor.
  std::map<std::tuple<isa::Type, uint32_t, uint32_t>, uint32_t> divisions_;
  uint32_t block_ = 0;
};

}  // namespace

void shortenSequences(Context& context, Routine& routine) { Shortener(context, routine).run(); }

}  // namespace heddle::sim::decode
