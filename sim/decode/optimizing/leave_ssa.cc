#include <algorithm>
#include <numeric>
#include <utility>

#include "sim/decode/analyses/liveness.h"
#include "sim/decode/ir/builder.h"
#include "sim/decode/optimizing/passes.h"

namespace heddle::sim::decode {
namespace {

bool overlap(const Lifetime& shorter, const Lifetime& longer) {
  return std::ranges::any_of(shorter, [&](Range range) {
    const auto next = std::ranges::upper_bound(longer, range.begin, {}, &Range::end);
    return next != longer.end() && next->begin < range.end;
  });
}

struct Copy {
  Operand to;
  Operand from;
  bool isUniform = false;
};

class SsaRemover {
 public:
  SsaRemover(Context& context, Routine& routine)
      : routine_(routine),
        builder_(context, routine),
        liveness_(routine),
        lifetimes_(findLifetimes(routine, liveness_)),
        parents_(routine.idCount()),
        phis_(routine.blocks.size()),
        needed_(routine.idCount()) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  void run() {
    joinKeptValues();
    joinPhis();
    routine_.forEachNode([&](Node& node) {
      node.forEachRead([&](Operand& use) { use = renumbered(use, find(use.index())); });
      for (Operand& def : node.defs) def = renumbered(def, find(def.index()));
    });
    for (uint32_t index = 0; index < routine_.blocks.size(); ++index) rewrite(index);
  }

 private:
  uint32_t find(uint32_t id) {
    while (parents_[id] != id) id = parents_[id] = parents_[parents_[id]];
    return id;
  }

  bool join(Operand def, Operand value) {
    if (!isRegister(value) || value.isNegated()) return false;
    uint32_t shorter = find(def.index());
    uint32_t longer = find(value.index());
    if (shorter == longer) return true;
    if (lifetimes_[shorter].size() > lifetimes_[longer].size()) std::swap(shorter, longer);
    Lifetime& merged = lifetimes_[longer];
    if (overlap(lifetimes_[shorter], merged)) return false;
    for (const Range range : std::exchange(lifetimes_[shorter], {})) {
      merged.insert(std::ranges::upper_bound(merged, range.begin, {}, &Range::begin), range);
    }
    parents_[shorter] = longer;
    return true;
  }

  // Where that fails, a move before the node writes the register while the node's uses are alive.
  void joinKeptValues() {
    uint32_t position = 0;
    routine_.forEachNode([&](Node& node) {
      for (size_t i = 0; i < node.keeps.size(); ++i) {
        if (join(node.defs[i], node.keeps[i])) continue;
        for (Range& range : lifetimes_[node.defs[i].index()]) {
          if (range.begin == position + 1) range.begin = position;
        }
      }
      position += 2;
    });
  }

  // The moves that would run most often get the first chance to vanish.
  void joinPhis() {
    std::vector<std::pair<uint32_t, Copy>> copies;
    for (uint32_t index = 0; index < routine_.blocks.size(); ++index) {
      const Block& block = routine_.blocks[index];
      for (size_t i = 0; block.nodes[i]->kind == NodeKind::Phi; ++i) {
        const Node* phi = phis_[index].emplace_back(block.nodes[i]);
        for (size_t edge = 0; edge < phi->uses.size(); ++edge) {
          copies.emplace_back(routine_.blocks[block.predecessors[edge]].loopDepth,
                              Copy{phi->defs[0], phi->uses[edge]});
        }
      }
    }
    std::ranges::stable_sort(copies, std::greater(), [](const auto& copy) { return copy.first; });
    for (const auto& [depth, copy] : copies) join(copy.to, copy.from);
  }

  void move(Operand to, Operand from) {
    const Operand zero = to.isPredicate() ? kFalse : builder_.immediate(0);
    builder_.move(to, from == kUndefined ? zero : from)->isFree = from == kUndefined;
  }

  void rewrite(uint32_t index) {
    Block& block = routine_.blocks[index];
    for (Node* node : block.nodes) {
      if (node->kind == NodeKind::Phi) continue;
      builder_.origin = node->origin;
      for (size_t i = 0; i < node->keeps.size(); ++i) {
        if (node->keeps[i] != node->defs[i]) move(node->defs[i], node->keeps[i]);
        node->keeps[i] = node->defs[i];
      }
      if (node->kind == NodeKind::Jump) copyInParallel(copiesOn(index, block.successors[0]), kTrue);
      if (node->kind == NodeKind::Branch) copyBeforeBranch(index, *node);
      builder_.nodes.push_back(node);
    }
    block.nodes = std::exchange(builder_.nodes, {});
  }

  // Includes those that have nothing to do.
  std::vector<Copy> copiesOn(uint32_t from, uint32_t to) const {
    const auto& predecessors = routine_.blocks[to].predecessors;
    const size_t edge = std::ranges::lower_bound(predecessors, from) - predecessors.begin();
    std::vector<Copy> copies;
    copies.reserve(phis_[to].size());
    for (const Node* phi : phis_[to]) {
      copies.push_back({phi->defs[0], phi->uses[edge], phi->isUniform});
    }
    return copies;
  }

  // No edge is split. A move that would harm the lanes of the other edge gets a guard.
  void copyBeforeBranch(uint32_t index, Node& branch) {
    const auto& successors = routine_.blocks[index].successors;
    const std::vector<Copy> copies[] = {copiesOn(index, successors[0]),
                                        copiesOn(index, successors[1])};
    const auto moves = [](const Copy& copy) { return copy.to != copy.from; };
    const auto overwritesCondition = [&](const Copy& copy) {
      return moves(copy) && copy.to.index() == branch.guard.index();
    };
    if (std::ranges::any_of(copies[0], overwritesCondition) ||
        std::ranges::any_of(copies[1], overwritesCondition)) {
      branch.guard = builder_.move(routine_.newPredicate(), branch.guard)->defs[0];
    }
    for (const size_t edge : {0, 1}) {
      if (std::ranges::none_of(copies[edge], moves)) continue;
      needed_.assign({});
      for (const uint32_t id : liveness_.in[successors[1 - edge]]) needed_.insert(find(id));
      for (const Copy& copy : copies[1 - edge]) {
        const Operand value = edge == 0 ? copy.from : copy.to;
        if (isRegister(value)) needed_.insert(value.index());
      }
      copyInParallel(copies[edge], edge == 0 ? branch.guard : negated(branch.guard));
    }
  }

  void copyInParallel(std::vector<Copy> copies, Operand guard) {
    const auto reads = [](const Copy& copy, Operand target) {
      return isRegister(copy.from) && copy.from.index() == target.index();
    };
    std::erase_if(copies, [](const Copy& copy) { return copy.to == copy.from; });
    while (!copies.empty()) {
      const auto next = std::ranges::find_if(copies, [&](const Copy& candidate) {
        return std::ranges::none_of(copies, [&](const Copy& other) {
          return &other != &candidate && reads(other, candidate.to);
        });
      });
      if (next != copies.end()) {
        builder_.guard = needed_.contains(next->to.index()) ? guard : kTrue;
        move(next->to, next->from);
        builder_.nodes.back()->isUniform = next->isUniform;
        builder_.guard = kTrue;
        copies.erase(next);
        continue;
      }
      const Operand inCycle = copies.front().to;
      const Operand saved = builder_.move(routine_.newLike(inCycle), inCycle)->defs[0];
      for (Copy& copy : copies) {
        if (reads(copy, inCycle)) copy.from = substituted(copy.from, saved);
      }
    }
  }

  Routine& routine_;
  Builder builder_;
  Liveness liveness_;
  std::vector<Lifetime> lifetimes_;
  std::vector<uint32_t> parents_;
  std::vector<std::vector<Node*>> phis_;
  IdSet needed_;  // by the lanes that take a branch's other edge
};

}  // namespace

void leaveSsa(Context& context, Routine& routine) { SsaRemover(context, routine).run(); }

}  // namespace heddle::sim::decode
