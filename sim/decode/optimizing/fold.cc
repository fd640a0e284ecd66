#include <algorithm>
#include <bit>
#include <unordered_map>
#include <utility>

#include "sim/decode/analyses/control_flow.h"
#include "sim/decode/ir/builder.h"
#include "sim/decode/optimizing/passes.h"
#include "sim/decode/optimizing/simplify.h"

// Stands for the scalar optimisations of ptxas, in one walk of the dominator tree: constant
// folding, algebraic simplification (simplify.cc), copy propagation, and dominator-based value
// numbering, which reuses repeated computations. It also moves constant addends into address
// offsets.
//   add.s64 q, p, 16; ld.f32 x, [q]   becomes   ld.f32 x, [p+16]
// It works in SSA form, and leaves what is no longer used to removeDeadCode.
namespace heddle::sim::decode {
namespace {

// The machine's address offsets are signed and have 24 bits.
constexpr int64_t kOffsetLimit = 1 << 23;
// reuseSum looks back through at most this many additions.
constexpr unsigned kLongestChain = 8;

// Whether the node would give the same results again, so that an earlier one can stand in for it.
bool isReusable(const Node& node) {
  if (node.isGuarded() || node.defs.empty()) return false;
  if (node.kind == NodeKind::Special) return !node.readsClock();
  if (node.kind != NodeKind::Operation || node.op->convergent || node.op->needsOperands)
    return false;
  return node.op->behaviour == Behaviour::Pure ||
         (node.op->readOnly && node.op->isInConstantBank());
}

// A floating-point comparison fails for a NaN, so its opposite is the one that holds for a NaN.
std::optional<isa::Operation> oppositeOf(isa::Operation comparison) {
  using enum isa::Modifier;
  using Pairs = std::initializer_list<std::pair<isa::Modifier, isa::Modifier>>;
  static constexpr Pairs kOfIntegers{{Eq, Ne}, {Lt, Ge}, {Le, Gt}};
  static constexpr Pairs kOfFloats{{Eq, Neu}, {Ne, Equ}, {Lt, Geu},
                                   {Le, Gtu}, {Gt, Leu}, {Ge, Ltu}};
  for (auto [own, other] : isa::isFloat(comparison.type()) ? kOfFloats : kOfIntegers) {
    if (comparison.has(other)) std::swap(own, other);
    if (!comparison.has(own)) continue;
    comparison.modifiers.remove(own);
    comparison.modifiers.add(other);
    return comparison;
  }
  return std::nullopt;
}

// The hash and the equality of the value-numbering table. The multipliers only spread the bits.
struct SameComputation {
  size_t operator()(const Node* node) const {
    size_t hash = std::bit_cast<uintptr_t>(node->op) + node->offsets[0] * 31UL + node->offsets[1];
    for (const Operand use : node->uses) hash = hash * 0x9e3779b1 + std::bit_cast<uint32_t>(use);
    return hash;
  }
  bool operator()(const Node* a, const Node* b) const {
    return a->op == b->op && a->offsets == b->offsets && a->uses == b->uses;
  }
};

class Folder {
 public:
  Folder(Context& context, Routine& routine)
      : context_(context),
        routine_(routine),
        builder_(context, routine),
        values_(context),
        dominators_(routine),
        replacements_(routine.idCount(), kUndefined),
        feedsPhi_(routine.idCount()) {}

  void run() {
    computations_.reserve(routine_.nodeCount());
    forEachPhi(
        [&](Node& phi) { phi.forEachRead([&](Operand use) { feedsPhi_[use.index()] = true; }); });
    for (const uint32_t block : dominators_.preorder()) {
      block_ = block;
      for (Node* node : routine_.blocks[block].nodes) visit(*node);
      routine_.blocks[block].nodes = kept_;
      kept_.clear();
    }
    // A phi's use on a back edge may have been replaced after the phi was visited.
    forEachPhi([&](Node& phi) { substitute(phi); });
  }

 private:
  template <typename Visit>
  void forEachPhi(Visit visit) {
    for (Block& block : routine_.blocks) {
      for (size_t i = 0; block.nodes[i]->kind == NodeKind::Phi; ++i) visit(*block.nodes[i]);
    }
  }

  void substitute(Node& node) {
    node.forEachRead([&](Operand& use) {
      if (use.index() < replacements_.size() && replacements_[use.index()] != kUndefined) {
        use = substituted(use, replacements_[use.index()]);
      }
    });
  }

  void replace(const Node& node, const Operands& results) {
    replacements_.resize(routine_.idCount(), kUndefined);
    for (size_t i = 0; i < results.size(); ++i) {
      Operand& value = replacements_[node.defs[i].index()];
      value = results[i];
      if (value == kUndefined) value = node.defs[i].isPredicate() ? kFalse : context_.immediate(0);
      if (isRegister(value) && value.index() < replacements_.size() &&
          replacements_[value.index()] != kUndefined) {
        value = substituted(value, replacements_[value.index()]);
      }
    }
  }

  void visit(Node& node) {
    substitute(node);
    if (node.guard == kFalse && !node.isTerminator()) return replace(node, node.oldValues);
    if (node.kind == NodeKind::Move && !node.isGuarded()) return replace(node, node.uses);
    if (node.kind == NodeKind::Phi) {
      if (const auto only = onlyValueOf(node)) return replace(node, {*only});
    } else if (node.kind == NodeKind::Operation) {
      foldAddresses(node);
      if (!node.isGuarded() && node.op->behaviour != Behaviour::Ordered) {
        node.oldValues.clear();
        if (node.form() == Form::Add64) reuseSum(node);
        builder_.origin = node.origin;
        const auto results = simplify(builder_, values_, node);
        for (Node* added : std::exchange(builder_.nodes, {})) visit(*added);
        if (results) return replace(node, *results);
      }
    }
    if (isReusable(node)) {
      if (const Node* opposite = findOpposite(node))
        return replace(node, {negated(opposite->defs[0])});
      auto& [earlier, block] = computations_[&node];
      if (earlier && dominators_.dominates(block, block_)) {
        earlier->isFree &= node.isFree;
        return replace(node, earlier->defs);
      }
      earlier = &node;
      block = block_;
    }
    values_.record(node);
    kept_.push_back(&node);
  }

  // Returns an earlier comparison of the same operands that holds exactly where this one does not.
  const Node* findOpposite(const Node& node) {
    if (!node.is(isa::Opcode::Setp) || node.defs.size() != 1 || node.uses.back().isPredicate())
      return nullptr;
    const std::optional<isa::Operation> opposite = oppositeOf(node.op->operation);
    if (!opposite) return nullptr;
    const Node probe{.op = context_.operations.intern(*opposite, node.op->shape),
                     .uses = node.uses};
    const auto found = computations_.find(&probe);
    if (found == computations_.end()) return nullptr;
    return dominators_.dominates(found->second.second, block_) ? found->second.first : nullptr;
  }

  // Reassociates (x + c) + y as (x + y) + c, if x + y has been computed already. The copies of an
  // unrolled loop's body then share one address, and differ only in their offsets.
  void reuseSum(Node& node) {
    for (const size_t stepped : {0, 2}) {
      Node probe{.op = node.op, .uses = node.uses};
      Operand* x = &probe.uses[stepped];
      uint64_t constant = 0;
      for (unsigned step = 0; step < kLongestChain; ++step) {
        const Node* inner = values_.definition(x[0], x[1]);
        if (!inner || inner->form() != Form::Add64) break;
        const auto addend = context_.valueOf(inner->uses[2], inner->uses[3]);
        if (!addend) break;
        constant += *addend;
        std::copy_n(inner->uses.begin(), 2, x);
        const auto found = computations_.find(&probe);
        if (found == computations_.end() || !dominators_.dominates(found->second.second, block_))
          continue;
        node.uses = joined(found->second.first->defs, context_.immediate64(constant));
        return;
      }
    }
  }

  static std::optional<Operand> onlyValueOf(const Node& phi) {
    std::optional<Operand> only;
    for (const Operand use : phi.uses) {
      if (use == phi.defs[0]) continue;
      if (only && use != *only) return std::nullopt;
      only = use;
    }
    return only;
  }

  // Whether the value feeds a phi, as a loop's advanced pointer does. Such an address is not
  // folded, since keeping the old pointer alive past its update would cost a move in every
  // iteration.
  bool feedsPhi(Operand value) const {
    return value.isRow() && value.index() < feedsPhi_.size() && feedsPhi_[value.index()];
  }

  void foldAddresses(Node& node) {
    for (size_t i = 0; i < node.offsets.size(); ++i) {
      const auto [first, rows] = node.op->shape.addresses[i];
      if (rows == 0) continue;
      Operand* address = &node.uses[first];
      const Operand start = *address;
      const int32_t startOffset = node.offsets[i];
      while (const std::optional<Step> step = stepBack(address, rows)) {
        const auto total = static_cast<int64_t>(step->addend + node.offsets[i]);
        if (rows == 2 && (total < -kOffsetLimit || total >= kOffsetLimit)) break;
        std::copy_n(step->base.begin(), rows, address);
        node.offsets[i] = static_cast<int32_t>(total);
      }
      if (*address == start) continue;
      folded_[rows - 1][start.index()] = {
          {address[0], address[rows - 1]},
          static_cast<uint64_t>(int64_t{node.offsets[i]} - startOffset)};
    }
  }

  // An address as another plus a constant.
  struct Step {
    std::array<Operand, 2> base;
    uint64_t addend = 0;
  };

  std::optional<Step> stepBack(const Operand* address, unsigned rows) const {
    if (feedsPhi(*address)) return std::nullopt;
    Step step;
    if (rows == 1) {
      const auto sum = values_.asSum(*address);
      if (!sum) return std::nullopt;
      step = {{sum->base}, sum->addend};
    } else {
      const Node* sum = values_.definition(address[0], address[1]);
      if (!sum || sum->form() != Form::Add64) return std::nullopt;
      const auto addend = context_.valueOf(sum->uses[2], sum->uses[3]);
      if (!addend) return std::nullopt;
      step = {{sum->uses[0], sum->uses[1]}, *addend};
    }
    const auto known = folded_[rows - 1].find(address->index());
    return known == folded_[rows - 1].end() ? step : known->second;
  }

  Context& context_;
  Routine& routine_;
  Builder builder_;
  Values values_;
  Dominators dominators_;
  std::vector<Operand> replacements_;  // kUndefined where there is none
  std::vector<bool> feedsPhi_;
  std::unordered_map<const Node*, std::pair<Node*, uint32_t>, SameComputation, SameComputation>
      computations_;
  // What each 32-bit and each 64-bit address was folded to, so that a chain of sums is followed
  // only once.
  std::array<std::unordered_map<uint32_t, Step>, 2> folded_;
  std::vector<Node*> kept_;
  uint32_t block_ = 0;
};

}  // namespace

void fold(Context& context, Routine& routine) { Folder(context, routine).run(); }

}  // namespace heddle::sim::decode
