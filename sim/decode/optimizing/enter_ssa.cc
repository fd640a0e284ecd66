#include <algorithm>
#include <utility>

#include "sim/decode/analyses/components.h"
#include "sim/decode/analyses/control_flow.h"
#include "sim/decode/optimizing/passes.h"

namespace heddle::sim::decode {
namespace {

class SsaBuilder {
 public:
  SsaBuilder(Context& context, Routine& routine)
      : context_(context),
        routine_(routine),
        dominators_(routine),
        current_(routine.idCount(), kUndefined) {}

  void run() {
    placePhis();
    routine_.resetIds();
    struct Scope {
      uint32_t block;
      size_t undoSize;
    };
    std::vector<Scope> scopes;
    for (const uint32_t block : dominators_.preorder()) {
      for (; !scopes.empty() && scopes.back().block != dominators_.parent(block);
           scopes.pop_back()) {
        for (; undo_.size() > scopes.back().undoSize; undo_.pop_back()) {
          current_[undo_.back().first] = undo_.back().second;
        }
      }
      scopes.push_back({block, undo_.size()});
      rename(block);
    }
  }

 private:
  Graph findFrontiers() const {
    Graph frontiers(routine_.blocks.size());
    for (uint32_t block = 1; block < routine_.blocks.size(); ++block) {
      for (uint32_t runner : routine_.blocks[block].predecessors) {
        for (; runner != dominators_.parent(block); runner = dominators_.parent(runner)) {
          if (!frontiers[runner].empty() && frontiers[runner].back() == block) break;
          frontiers[runner].push_back(block);
        }
      }
    }
    return frontiers;
  }

  // Most registers are written once, before all their reads, and need no phi.
  void placePhis() {
    struct Write {
      Operand target;
      uint32_t block;
    };
    std::vector<Write> writes;
    std::vector<uint32_t> lastWrite(current_.size(), kNone);
    std::vector<uint32_t> writingBlocks(current_.size());
    std::vector<std::pair<uint32_t, uint32_t>> incomingReads;
    for (uint32_t block = 0; block < routine_.blocks.size(); ++block) {
      for (Node* node : routine_.blocks[block].nodes) {
        node->forEachRead([&](Operand use) {
          if (lastWrite[use.index()] != block) incomingReads.emplace_back(use.index(), block);
        });
        for (const Operand def : node->defs) {
          if (std::exchange(lastWrite[def.index()], block) == block) continue;
          ++writingBlocks[def.index()];
          writes.push_back({def, block});
        }
      }
    }
    std::vector<bool> needsPhis(current_.size());
    for (const auto& [id, block] : incomingReads) {
      if (writingBlocks[id] != 1 || lastWrite[id] == block ||
          !dominators_.dominates(lastWrite[id], block)) {
        needsPhis[id] = true;
      }
    }
    std::erase_if(writes, [&](const Write& write) { return !needsPhis[write.target.index()]; });
    std::ranges::stable_sort(writes, {}, [](const Write& write) { return write.target.index(); });

    const Graph frontiers = findFrontiers();
    std::vector<uint32_t> lastPhi(routine_.blocks.size(), kNone);
    phis_.resize(routine_.blocks.size());
    std::vector<uint32_t> pending;
    for (const auto& [target, start] : writes) {
      for (pending = {start}; !pending.empty();) {
        const uint32_t from = pending.back();
        pending.pop_back();
        for (const uint32_t join : frontiers[from]) {
          if (std::exchange(lastPhi[join], target.index()) == target.index()) continue;
          const Block& block = routine_.blocks[join];
          Node* phi = routine_.newNode(NodeKind::Phi, block.nodes.front()->origin);
          phi->uses.resize(block.predecessors.size());
          phis_[join].emplace_back(phi, target);
          pending.push_back(join);
        }
      }
    }
  }

  void define(Operand target, Operand value) {
    undo_.emplace_back(target.index(), current_[target.index()]);
    current_[target.index()] = value;
  }

  // A register that was never written reads as zero.
  void resolve(Operand& use) {
    if (!isRegister(use)) return;
    const Operand value = current_[use.index()];
    const Operand zero = use.isPredicate() ? kFalse : zero_;
    use = substituted(use, value == kUndefined ? zero : value);
  }

  void rename(uint32_t index) {
    Block& block = routine_.blocks[index];
    std::vector<Node*> nodes;
    nodes.reserve(phis_[index].size() + block.nodes.size());
    for (const auto& [phi, target] : phis_[index]) {
      phi->defs = {routine_.newLike(target)};
      define(target, phi->defs[0]);
      nodes.push_back(phi);
    }
    for (Node* node : block.nodes) {
      if (node->isGuarded()) {
        resolve(node->guard);
        if (!node->isGuarded()) node->keeps.clear();
      }
      for (Operand& use : node->uses) resolve(use);
      for (Operand& keep : node->keeps) keep = current_[keep.index()];
      if (node->kind == NodeKind::Move && !node->isGuarded()) {
        define(node->defs[0], node->uses[0]);
        continue;
      }
      for (Operand& def : node->defs) {
        const Operand target = std::exchange(def, routine_.newLike(def));
        define(target, def);
      }
      nodes.push_back(node);
    }
    block.nodes = std::move(nodes);
    for (const uint32_t next : block.successors) {
      if (phis_[next].empty()) continue;
      const auto& predecessors = routine_.blocks[next].predecessors;
      const size_t edge = std::ranges::lower_bound(predecessors, index) - predecessors.begin();
      for (const auto& [phi, target] : phis_[next]) phi->uses[edge] = current_[target.index()];
    }
  }

  Context& context_;
  Routine& routine_;
  const Operand zero_ = context_.immediate(0);
  Dominators dominators_;
  std::vector<Operand> current_;  // each old register's value
  std::vector<std::pair<uint32_t, Operand>> undo_;
  std::vector<std::vector<std::pair<Node*, Operand>>> phis_;  // with their old registers
};

}  // namespace

void enterSsa(Context& context, Routine& routine) { SsaBuilder(context, routine).run(); }

}  // namespace heddle::sim::decode
