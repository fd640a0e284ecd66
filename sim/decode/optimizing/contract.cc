#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "sim/decode/ir/builder.h"
#include "sim/decode/optimizing/passes.h"
#include "sim/model/contraction.h"

// Contracts a floating-point product and a sum into one fma, as ptxas does by default. This changes
// how the result rounds, so the rules follow ptxas's output closely.
//   mul.f32 t, a, b; sub.f32 d, t, c   becomes   fma.rn.f32 d, a, b, -c
// A product qualifies only if all its uses are sums in its own block, perhaps through negations. Of
// two products, a sum prefers one that has no other use, and then the first. Once a sum has passed
// a product over, the product has to be computed anyway, and no further sum takes it.
namespace heddle::sim::decode {
namespace {

using isa::Modifier;
using isa::Opcode;

// A rounding modifier forbids contraction, and so does a second type, which means mixed precision.
bool isContractible(const Node& node, Opcode opcode) {
  return node.is(opcode) && isa::isFloat(node.op->type()) &&
         node.op->operation.types[1] == isa::Type::None &&
         !node.op->operation.modifiers.hasAny(
             {Modifier::Rn, Modifier::Rz, Modifier::Rm, Modifier::Rp});
}

bool isSum(const Node& node) {
  return isContractible(node, Opcode::Add) || isContractible(node, Opcode::Sub);
}

class Contraction {
 public:
  Contraction(Context& context, Routine& routine)
      : builder_(context, routine),
        definitions_(routine.definitions()),
        useCounts_(routine.useCounts()),
        otherUses_(useCounts_),
        blockOf_(routine.idCount(), kNone) {}

  void run() {
    auto& blocks = builder_.routine.blocks;
    for (block_ = 0; block_ < blocks.size(); ++block_) {
      if (std::ranges::none_of(blocks[block_].nodes, [](Node* node) { return isSum(*node); })) {
        continue;
      }
      discountSums(blocks[block_]);
      followNegations(blocks[block_]);
      // The first round takes only the products that have one use.
      for (const bool mayShare : {false, true}) {
        for (Node* node : blocks[block_].nodes) {
          if (isSum(*node) && !contract(*node, 0, mayShare)) contract(*node, 1, mayShare);
          builder_.nodes.push_back(node);
        }
        builder_.fill(blocks[block_]);
      }
    }
  }

 private:
  static Operands operandOf(const Node& node, size_t index) {
    const auto rows = std::ssize(node.defs);
    const auto first = node.uses.begin() + rows * static_cast<ptrdiff_t>(index);
    return {first, first + rows};
  }

  // Returns the unguarded product or negation in this block that gives the operand, if it has the
  // user's type and .ftz.
  Node* sourceOf(const Node& user, size_t index) const {
    const Operands value = operandOf(user, index);
    if (!value[0].isRow() || blockOf_[value[0].index()] != block_) return nullptr;
    Node* source = definitions_[value[0].index()];
    const bool usable = source->is(Opcode::Neg) ||
                        (isContractible(*source, Opcode::Mul) && !source->op->has(Modifier::Sat));
    return usable && !source->isGuarded() && source->defs == value &&
                   source->op->type() == user.op->type() &&
                   source->op->has(Modifier::Ftz) == user.op->has(Modifier::Ftz)
               ? source
               : nullptr;
  }

  bool feedsOnlySums(const Node& node) const {
    return std::ranges::all_of(node.defs,
                               [&](Operand def) { return otherUses_[def.index()] == 0; });
  }

  // Takes the uses by this block's sums, and by negations that feed only sums, off `otherUses_`.
  void discountSums(const Block& block) {
    for (const Node* node : block.nodes) {
      for (const Operand def : node->defs) blockOf_[def.index()] = block_;
    }
    const auto discount = [&](const Node& user, size_t index) {
      if (const Node* source = sourceOf(user, index)) {
        for (const Operand def : source->defs) --otherUses_[def.index()];
      }
    };
    for (const Node* node : std::views::reverse(block.nodes)) {
      if (isSum(*node) && operandOf(*node, 0) != operandOf(*node, 1)) {
        discount(*node, 0);
        discount(*node, 1);
      } else if (node->is(Opcode::Neg) && !node->isGuarded() && feedsOnlySums(*node)) {
        discount(*node, 0);
      }
    }
  }

  // The machine negates operands as it reads them, so this is free. It flips the sign bit of each
  // element, which for a double is in the high row.
  Operands negate(Operands value, isa::Type type) {
    const unsigned bits = isa::bitsOf(type) / isa::elementsOf(type);
    const uint32_t sign = bits == 16 ? 0x8000'8000 : 0x8000'0000;
    for (size_t i = bits == 64 ? 1 : 0; i < value.size(); ++i) {
      value[i] = builder_.row(Form::Xor, {value[i], builder_.immediate(sign)});
      builder_.nodes.back()->isFree = true;
    }
    return value;
  }

  struct Product {
    const Node* node = nullptr;
    bool isNegated = false;
    bool isShared = false;
  };

  Product productOf(const Node& user, size_t index) const {
    const Node* source = sourceOf(user, index);
    if (!source) return {};
    Product product = source->is(Opcode::Neg) ? negations_.at(source) : Product{source};
    product.isShared |= useCounts_[source->defs[0].index()] > 1;
    return product;
  }

  void followNegations(const Block& block) {
    for (const Node* node : block.nodes) {
      if (!node->is(Opcode::Neg)) continue;
      const Product product = productOf(*node, 0);
      negations_[node] = {product.node, !product.isNegated, product.isShared};
    }
  }

  bool contract(Node& sum, size_t index, bool mayShare) {
    const auto [product, isNegated, isShared] = productOf(sum, index);
    if (!product || !feedsOnlySums(*product) || (isShared && !mayShare)) return false;
    if (const Node* passedOver = productOf(sum, 1 - index).node)
      ++otherUses_[passedOver->defs[0].index()];

    const bool subtracts = sum.is(Opcode::Sub);
    builder_.origin = sum.origin;
    Operands factor = operandOf(*product, 0);
    Operands addend = operandOf(sum, 1 - index);
    if (isNegated != (subtracts && index == 1)) factor = negate(factor, sum.op->type());
    if (subtracts && index == 0) addend = negate(addend, sum.op->type());
    isa::Operation fma = sum.op->operation;
    fma.opcode = Opcode::Fma;
    fma.modifiers.add(Modifier::Rn);
    sum.op = builder_.context.operations.intern(fma, {std::vector<uint8_t>(4, sum.defs.size())});
    sum.uses = joined(joined(factor, operandOf(*product, 1)), addend);
    sum.absorb(*product);
    return true;
  }

  Builder builder_;
  std::vector<Node*> definitions_;
  std::vector<uint32_t> useCounts_;
  std::vector<uint32_t> otherUses_;  // each id's uses that are not sums which could take a product
  std::vector<uint32_t> blockOf_;
  std::unordered_map<const Node*, Product> negations_;  // the product behind each negation
  uint32_t block_ = 0;
};

}  // namespace

void contractMultiplyAdds(Context& context, Routine& routine) {
  if (!mayContract(context.module, context.module.functions[routine.function])) return;
  Contraction(context, routine).run();
}

}  // namespace heddle::sim::decode
