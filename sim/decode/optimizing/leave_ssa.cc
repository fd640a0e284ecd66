#include <algorithm>
#include <functional>
#include <map>
#include <queue>
#include <set>
#include <unordered_map>
#include <utility>

#include "sim/decode/analyses/disjoint_sets.h"
#include "sim/decode/analyses/liveness.h"
#include "sim/decode/ir/builder.h"
#include "sim/decode/optimizing/passes.h"

// Takes a routine out of SSA form. A phi's result shares a register with each of its uses whose
// lifetime does not overlap (copy coalescing), and a guarded write shares one with its old value.
// What cannot be coalesced becomes a move, which takes time.
//   i1 = phi(0, i2); i2 = i1 + 1   becomes   i = 0 before the loop; i = i + 1
namespace heddle::sim::decode {
namespace {

// The lifetime of the values that share a register. It maps each range's end to its beginning.
using Ranges = std::map<uint32_t, uint32_t>;

bool overlap(const Ranges& ranges, uint32_t begin, uint32_t end) {
  const auto next = ranges.upper_bound(begin);
  return next != ranges.end() && next->second < end;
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
        lifetimes_(findLifetimes(routine, Liveness(routine))),
        registers_(routine.idCount()),
        phis_(routine.blocks.size()),
        needed_(routine.idCount()) {
    for (const Block& block : routine.blocks) {
      starts_.push_back(starts_.back() + 2 * block.nodes.size());
    }
  }

  void run() {
    coalesceOldValues();
    coalescePhis();
    routine_.forEachNode([&](Node& node) {
      node.forEachRead([&](Operand& use) { use = renumbered(use, find(use.index())); });
      for (Operand& def : node.defs) def = renumbered(def, find(def.index()));
    });
    for (uint32_t index = 0; index < routine_.blocks.size(); ++index) rewrite(index);
  }

 private:
  uint32_t find(uint32_t id) { return registers_.find(id); }

  Ranges& rangesOf(uint32_t id) {
    Ranges& ranges = ranges_[id];
    for (const Range range : std::exchange(lifetimes_[id], {})) {
      ranges.emplace_hint(ranges.end(), range.end, range.begin);
    }
    return ranges;
  }

  // Puts both values in one register, unless they interfere. The shorter list of ranges is merged
  // into the longer, which bounds the total work.
  bool coalesce(Operand def, Operand value) {
    if (!isRegister(value) || value.isNegated()) return false;
    uint32_t shorter = find(def.index());
    uint32_t longer = find(value.index());
    if (shorter == longer) return true;
    if (rangesOf(shorter).size() > rangesOf(longer).size()) std::swap(shorter, longer);
    Ranges& merged = rangesOf(longer);
    const auto interferes = [&](const auto& range) {
      return overlap(merged, range.second, range.first);
    };
    if (interferences_.contains({shorter, longer}) ||
        std::ranges::any_of(rangesOf(shorter), interferes)) {
      interferences_.emplace(shorter, longer);
      return false;
    }
    merged.merge(ranges_.extract(shorter).mapped());
    registers_.merge(shorter, longer);
    return true;
  }

  // Where coalescing fails, a move will copy the old value just before the node. The result's
  // lifetime then starts one position earlier, and overlaps the node's uses.
  void coalesceOldValues() {
    uint32_t position = 0;
    routine_.forEachNode([&](Node& node) {
      for (size_t i = 0; i < node.oldValues.size(); ++i) {
        if (coalesce(node.defs[i], node.oldValues[i])) continue;
        uint32_t& begin = rangesOf(find(node.defs[i].index())).upper_bound(position + 1)->second;
        begin = std::min(begin, position);
      }
      position += 2;
    });
  }

  // The copies in the deepest loops would run most often, so they are coalesced first.
  void coalescePhis() {
    std::vector<std::pair<uint32_t, Copy>> copies;
    for (uint32_t index = 0; index < routine_.blocks.size(); ++index) {
      const Block& block = routine_.blocks[index];
      for (size_t i = 0; block.nodes[i]->kind == NodeKind::Phi; ++i) {
        Node* phi = block.nodes[i];
        phis_[index].push_back(phi);
        for (size_t edge = 0; edge < phi->uses.size(); ++edge) {
          copies.emplace_back(routine_.blocks[block.predecessors[edge]].loopDepth,
                              Copy{phi->defs[0], phi->uses[edge]});
        }
      }
    }
    std::ranges::stable_sort(copies, std::greater(), [](const auto& copy) { return copy.first; });
    for (const auto& [depth, copy] : copies) coalesce(copy.to, copy.from);
  }

  void move(Operand to, Operand from) {
    const Operand zero = to.isPredicate() ? kFalse : builder_.immediate(0);
    builder_.move(to, from == kUndefined ? zero : from)->isFree = from == kUndefined;
  }

  // The machine would work in the pinned register itself, so these moves are free.
  void accessPinned(const Node& node) {
    const bool reads = node.kind == NodeKind::ReadPinned;
    const Operand value = reads ? node.defs[0] : node.uses[0];
    const auto [pinned, added] = pinned_.try_emplace(node.offsets[0]);
    if (added) pinned->second = routine_.newLike(value);
    builder_.move(reads ? value : pinned->second, reads ? pinned->second : value)->isFree = true;
  }

  void rewrite(uint32_t index) {
    Block& block = routine_.blocks[index];
    for (Node* node : block.nodes) {
      if (node->kind == NodeKind::Phi) continue;
      builder_.origin = node->origin;
      if (node->kind == NodeKind::ReadPinned || node->kind == NodeKind::WritePinned) {
        accessPinned(*node);
        continue;
      }
      for (size_t i = 0; i < node->oldValues.size(); ++i) {
        if (node->oldValues[i] != node->defs[i]) move(node->defs[i], node->oldValues[i]);
        node->oldValues[i] = node->defs[i];
      }
      if (node->kind == NodeKind::Jump) copyInParallel(copiesOn(index, block.successors[0]), kTrue);
      if (node->kind == NodeKind::Branch) copyBeforeBranch(index, *node);
      builder_.nodes.push_back(node);
    }
    builder_.fill(block);
  }

  // Returns the copies that the phis ask for on an edge, including those that were coalesced.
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

  // Critical edges are not split, so both edges' copies go before the branch. A copy gets the
  // branch's guard if it would overwrite a register that the lanes on the other edge still need.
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
      needed_.clear();
      const uint32_t otherStart = starts_[successors[1 - edge]];
      for (const Copy& copy : copies[edge]) {
        if (overlap(rangesOf(copy.to.index()), otherStart, otherStart + 1)) {
          needed_.insert(copy.to.index());
        }
      }
      // The first edge's copies run first, so they must spare the sources of the second's. The
      // second edge's must spare the results of the first's.
      for (const Copy& copy : copies[1 - edge]) needed_.erase(copy.to.index());
      for (const Copy& copy : copies[1 - edge]) {
        const Operand value = edge == 0 ? copy.from : copy.to;
        if (isRegister(value)) needed_.insert(value.index());
      }
      copyInParallel(copies[edge], edge == 0 ? branch.guard : negated(branch.guard));
    }
  }

  // Turns a parallel copy into a sequence of moves. A register is written once all copies have read
  // it. What remains then are cycles, and each is broken by saving one register in a temporary.
  void copyInParallel(std::vector<Copy> copies, Operand guard) {
    std::erase_if(copies, [](const Copy& copy) { return copy.to == copy.from; });
    if (copies.empty()) return;
    struct State {
      uint32_t overwriter = kNone;  // the other copy that writes what this one reads
      uint32_t readers = 0;
      Operand saved = kUndefined;
      bool isDone = false;
    };
    std::vector<State> states(copies.size());
    std::unordered_map<uint32_t, uint32_t> writers;
    for (uint32_t i = 0; i < copies.size(); ++i) writers[copies[i].to.index()] = i;
    for (uint32_t i = 0; i < copies.size(); ++i) {
      const auto writer = writers.find(copies[i].from.index());
      if (!isRegister(copies[i].from) || writer == writers.end() || writer->second == i) continue;
      states[i].overwriter = writer->second;
      ++states[writer->second].readers;
    }
    std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> ready;
    const auto copyAllReady = [&] {
      while (!ready.empty()) {
        auto [to, from, isUniform] = copies[ready.top()];
        State& state = states[ready.top()];
        ready.pop();
        state.isDone = true;
        if (state.overwriter != kNone) {
          State& source = states[state.overwriter];
          if (source.saved != kUndefined) {
            from = substituted(from, source.saved);
          } else if (--source.readers == 0) {
            ready.push(state.overwriter);
          }
        }
        builder_.guard = needed_.contains(to.index()) ? guard : kTrue;
        move(to, from);
        builder_.nodes.back()->isUniform = isUniform;
        builder_.guard = kTrue;
      }
    };
    for (uint32_t i = 0; i < copies.size(); ++i) {
      if (states[i].readers == 0) ready.push(i);
    }
    copyAllReady();
    for (uint32_t i = 0; i < copies.size(); ++i) {
      if (states[i].isDone) continue;
      states[i].saved = builder_.move(routine_.newLike(copies[i].to), copies[i].to)->defs[0];
      ready.push(i);
      copyAllReady();
    }
  }

  Routine& routine_;
  Builder builder_;
  std::vector<Lifetime> lifetimes_;  // until they move to `ranges_`
  std::unordered_map<uint32_t, Ranges> ranges_;
  DisjointSets registers_;
  std::set<std::pair<uint32_t, uint32_t>> interferences_;  // registers that are known to overlap
  std::vector<uint32_t> starts_{0};                        // each block's position in lifetimes
  std::unordered_map<int32_t, Operand> pinned_;
  std::vector<SmallVector<Node*>> phis_;
  SparseSet needed_;  // the registers that the lanes on a branch's other edge need
};

}  // namespace

void leaveSsa(Context& context, Routine& routine) { SsaRemover(context, routine).run(); }

}  // namespace heddle::sim::decode
