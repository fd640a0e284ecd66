#include <algorithm>
#include <bit>
#include <map>

#include "sim/decode/analyses/users.h"
#include "sim/decode/optimizing/passes.h"

// Models how ptxas vectorises accesses. Loads or stores of adjacent words become one access of 8 or
// 16 bytes, if the address is known to be aligned to that. It works in SSA form, within each block.
//   ld.shared a, [p]; ld.shared b, [p+4]   becomes   ld.shared.v2 {a, b}, [p]
// A shared or local address has the alignment that its arithmetic shows. A global pointer comes
// from outside, so only a vector access through the same pointer shows that it is aligned.

namespace heddle::sim::decode {
namespace {

using isa::Opcode;
using isa::StateSpace;

constexpr uint32_t kWidestBytes = 16;

// Finds for each value a power of two, up to kWidestBytes, that divides it. The analysis is
// optimistic: every value starts fully aligned and is lowered until nothing changes, so a loop's
// pointer can keep its alignment.
class Alignments {
 public:
  Alignments(const Context& context, Routine& routine)
      : context_(context), alignments_(routine.idCount(), kWidestBytes) {
    Operands lowered;
    const auto lower = [&](Operand def, uint32_t alignment) {
      if (alignment >= alignments_[def.index()]) return;
      alignments_[def.index()] = alignment;
      lowered.push_back(def);
    };
    routine.forEachNode([&](const Node& node) {
      for (size_t i = 0; i < node.defs.size(); ++i) {
        lower(node.defs[i], i == 0 && !node.isGuarded() ? ofResult(node) : 1);
      }
    });
    Users(routine).follow(lowered, [&](Users::User user, Operand value) {
      const Node& node = *user.node;
      if (node.defs.empty()) return;
      lower(node.defs[0], node.kind == NodeKind::Phi ? of(value) : ofResult(node));
    });
  }

  uint32_t of(Operand value) const {
    if (const auto constant = context_.valueOf(value)) {
      // The lowest set bit is the alignment, and the extra bit caps it.
      return 1U << std::countr_zero(*constant | kWidestBytes);
    }
    return value.isRow() ? alignments_[value.index()] : 1;
  }

 private:
  uint32_t ofResult(const Node& node) const {
    const auto use = [&](size_t i) { return of(node.uses[i]); };
    if (node.kind == NodeKind::Phi) {
      uint32_t least = kWidestBytes;
      for (const Operand value : node.uses) least = std::min(least, of(value));
      return least;
    }
    switch (node.form()) {
      case Form::Add:
      case Form::Sub:
      case Form::Or:
      case Form::Xor:
      case Form::Select:
        return std::min(use(0), use(1));
      case Form::And:
        return std::max(use(0), use(1));
      case Form::Mul:
        return use(0) * use(1);
      case Form::Mad:
        return std::min(use(0) * use(1), use(2));
      case Form::Shl:
        return use(0) << std::min(context_.valueOf(node.uses[1]).value_or(0), 4U);
      default:
        return 1;
    }
  }

  const Context& context_;
  std::vector<uint32_t> alignments_;
};

bool isPlainAccess(const Node& node, StateSpace space) {
  return node.isLoadOrStore() && !node.isGuarded() && node.op->behaviour != Behaviour::Ordered &&
         node.op->operation.space() == space && isa::bitsOf(node.op->type()) >= 32;
}

// An instruction with two addresses may touch two spaces.
bool mayTouch(const Node& node, StateSpace space) {
  if (node.behaviour() != Behaviour::Load && node.behaviour() != Behaviour::Store) return false;
  const StateSpace own = node.op->operation.space();
  return own == space || own == StateSpace::Generic || node.op->shape.addresses[1].rows != 0 ||
         (own == StateSpace::SharedCluster && space == StateSpace::Shared);
}

ptrdiff_t addressRows(const Node& access) { return access.op->shape.addresses[0].rows; }

// Every operand but the address is a word of data.
uint32_t bytesOf(const Node& access) {
  return 4 * (access.defs.size() + access.uses.size() - addressRows(access));
}

uint64_t baseOf(const Node& access) {
  return uint64_t{std::bit_cast<uint32_t>(access.uses[addressRows(access) - 1])} << 32 |
         std::bit_cast<uint32_t>(access.uses[0]);
}

isa::ModifierSet hintsOf(const Node& access) {
  isa::ModifierSet modifiers = access.op->operation.modifiers;
  modifiers.remove(isa::Modifier::Shared);
  modifiers.remove(isa::Modifier::SharedCta);
  return modifiers;
}

// Joins the accesses within a run. A run is a sequence of loads, or of stores from one base
// that do not overlap, with no other access to their space and no ordered node between them.
class AccessWidener {
 public:
  AccessWidener(Context& context, const Alignments& alignments, StateSpace space)
      : context_(context), alignments_(alignments), space_(space) {}

  void run(std::vector<Node*>& nodes) {
    vectors_.clear();
    for (Node*& node : nodes) {
      const bool plain = isPlainAccess(*node, space_);
      if (node->kind == NodeKind::CountBlock) continue;
      if (!plain && !mayTouch(*node, space_) && node->behaviour() < Behaviour::Collective) continue;
      if (!plain || !continuesRun(*node)) finishRun();
      if (!plain) continue;
      run_.try_emplace(keyOf(*node, node->offsets[0]), &node);
      if (space_ == StateSpace::Global) noteAlignment(node);
    }
    finishRun();
    std::erase(nodes, nullptr);
  }

 private:
  using Key = std::pair<uint64_t, int64_t>;  // the base, and an offset
  struct Vector {
    uint32_t bytes = 0;
    int64_t offset = 0;
    Node** slot = nullptr;
  };
  static Key keyOf(const Node& node, int64_t offset) { return {baseOf(node), offset}; }

  void noteAlignment(Node*& access) {
    Vector& widest = vectors_[baseOf(*access)];
    if (bytesOf(*access) > widest.bytes) widest = {bytesOf(*access), access->offsets[0], &access};
  }

  bool isAligned(Node*& slot, uint32_t bytes) const {
    const Node& access = *slot;
    if (space_ == StateSpace::Global) {
      // Only an earlier access is proof. A later one may never run, or be the one that faults.
      const Vector& widest = vectors_.at(baseOf(access));
      return widest.slot < &slot && widest.bytes >= bytes &&
             (access.offsets[0] - widest.offset) % bytes == 0;
    }
    return access.offsets[0] % bytes == 0 && alignments_.of(access.uses[0]) >= bytes &&
           (space_ != StateSpace::Shared || bytes <= context_.knownSharedAlignment);
  }

  bool continuesRun(const Node& node) const {
    if (run_.empty()) return true;
    const Node& first = **run_.begin()->second;
    if (first.op->opcode() != node.op->opcode() || hintsOf(first) != hintsOf(node)) return false;
    if (node.is(Opcode::Ld)) return true;
    if (baseOf(first) != baseOf(node)) return false;
    const auto before = run_.lower_bound(keyOf(node, int64_t{node.offsets[0]} + bytesOf(node)));
    if (before == run_.begin()) return true;
    const Node& neighbour = **std::prev(before)->second;
    return int64_t{neighbour.offsets[0]} + bytesOf(neighbour) <= node.offsets[0];
  }

  void finishRun() {
    for (const uint32_t bytes : {kWidestBytes, kWidestBytes / 2}) {
      for (const auto& [key, slot] : run_) {
        if (*slot && isAligned(*slot, bytes)) join(key, bytes);
      }
      std::erase_if(run_, [&](const auto& entry) {
        return !*entry.second || bytesOf(**entry.second) >= bytes;
      });
    }
    run_.clear();
  }

  // Joins the accesses that exactly cover `bytes` from `start`, if there are such. The wide load
  // goes where the first load was, and the wide store where the last store was.
  void join(Key start, uint32_t bytes) {
    std::vector<Node**> slots;
    uint32_t covered = 0;
    while (covered < bytes) {
      const auto part = run_.find({start.first, start.second + covered});
      if (part == run_.end() || !*part->second) return;
      covered += bytesOf(**slots.emplace_back(part->second));
    }
    if (covered != bytes || slots.size() == 1) return;
    const bool loads = (*slots[0])->is(Opcode::Ld);
    Node& wide = **(loads ? std::ranges::min(slots) : std::ranges::max(slots));
    Operands defs;
    Operands uses(wide.uses.begin(), wide.uses.begin() + addressRows(wide));
    for (Node** slot : slots) {
      defs = joined(std::move(defs), (*slot)->defs);
      uses.insert(uses.end(), (*slot)->uses.begin() + addressRows(wide), (*slot)->uses.end());
      wide.absorb(**slot);
      if (*slot != &wide) *slot = nullptr;
    }
    isa::Operation operation = wide.op->operation;
    OperandShape shape = wide.op->shape;
    operation.types[0] = isa::Type::B32;
    operation.vectorWidth = shape.widths[loads ? 0 : 1] = bytes / 4;
    wide.op = context_.operations.intern(operation, shape);
    wide.defs = std::move(defs);
    wide.uses = std::move(uses);
    wide.offsets[0] = static_cast<int32_t>(start.second);
  }

  Context& context_;
  const Alignments& alignments_;
  StateSpace space_;
  std::map<uint64_t, Vector> vectors_;  // the widest access of the block through each pointer
  std::map<Key, Node**> run_;
};

}  // namespace

void widenAccesses(Context& context, Routine& routine) {
  std::optional<Alignments> alignments;
  for (const StateSpace space : {StateSpace::Shared, StateSpace::Local, StateSpace::Global}) {
    const uint32_t least = space == StateSpace::Global ? 8 : 4;
    bool found = false;
    routine.forEachNode(
        [&](const Node& node) { found |= isPlainAccess(node, space) && bytesOf(node) >= least; });
    if (!found) continue;
    if (!alignments) alignments.emplace(context, routine);
    AccessWidener widener(context, *alignments, space);
    for (Block& block : routine.blocks) widener.run(block.nodes);
  }
}

}  // namespace heddle::sim::decode
