#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "sim/decode/analyses/control_flow.h"
#include "sim/decode/optimizing/passes.h"

// Converts a routine to SSA form by the algorithm of Cytron et al.: phis go on the iterated
// dominance frontiers of a register's writes, and a walk of the dominator tree renames the
// registers. Unguarded moves are propagated on the way, and so disappear.
//   mov a, x; add a, a, 1   becomes   a1 = add x, 1
namespace heddle::sim::decode {
namespace {

// Dominance frontiers and phis can each grow with the square of a routine's size: in loops nested
// hundreds deep, or where hundreds of branches meet that each change another register. Past these
// limits a register is pinned. It then gets no phis and is treated like a variable in memory, which
// a block reads with ReadPinned and writes with WritePinned.
constexpr int64_t kBaseBudget = 1 << 14;
constexpr int64_t kFrontierEntriesPerNode = 16;
constexpr int64_t kPhiUsesPerNode = 4;
constexpr int64_t kPhiUsesPerWrite = 8;

using Frontiers = std::vector<BlockList>;

class SsaBuilder {
 public:
  SsaBuilder(Context& context, Routine& routine)
      : context_(context),
        routine_(routine),
        dominators_(routine),
        current_(routine.idCount(), kUndefined),
        pinnedAs_(routine.idCount(), kNone) {}

  void run() {
    placePhis();
    routine_.resetIds();
    struct Scope {
      uint32_t block;
      size_t undoSize;
    };
    std::vector<Scope> scopes;
    for (const uint32_t block : dominators_.preorder()) {
      // On leaving a subtree of the dominator tree, its definitions are undone.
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
  struct Write {
    Operand target;
    uint32_t block;
  };

  struct Phi {
    Node* node;
    Operand target;  // the old register
  };

  struct Pinned {
    Operand target;
    uint32_t knownIn = 0;    // the last block in which `current_` had its value
    uint32_t writtenIn = 0;  // the last block that wrote it; the entry writes them all
  };

  int64_t budget(int64_t perNode) const {
    return kBaseBudget + perNode * static_cast<int64_t>(routine_.nodeCount());
  }

  // This is the method of Cooper, Harvey and Kennedy. It returns nothing if it passes the limit.
  std::optional<Frontiers> findFrontiers() const {
    int64_t room = budget(kFrontierEntriesPerNode);
    Frontiers frontiers(routine_.blocks.size());
    for (uint32_t block = 1; block < routine_.blocks.size(); ++block) {
      for (uint32_t runner : routine_.blocks[block].predecessors) {
        for (; runner != dominators_.parent(block); runner = dominators_.parent(runner)) {
          if (!frontiers[runner].empty() && frontiers[runner].back() == block) break;
          if (--room < 0) return std::nullopt;
          frontiers[runner].push_back(block);
        }
      }
    }
    return frontiers;
  }

  // Returns the writes of the registers that may need phis, sorted by register. A register needs
  // none if it is never live into a block, or if one block writes it and dominates its reads.
  std::vector<Write> findWritesNeedingPhis() const {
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
    return writes;
  }

  void placePhis() {
    const std::vector<Write> writes = findWritesNeedingPhis();
    const std::optional<Frontiers> frontiers = findFrontiers();
    phis_.resize(routine_.blocks.size());
    lastPhi_.assign(routine_.blocks.size(), kNone);
    phiRoom_ = budget(kPhiUsesPerNode);
    for (auto first = writes.begin(); first != writes.end();) {
      const Operand target = first->target;
      const auto end = std::find_if(first, writes.end(), [&](const Write& write) {
        return write.target.index() != target.index();
      });
      if (!frontiers || !addPhis(*frontiers, {first, end})) {
        pinnedAs_[target.index()] = pinned_.size();
        toWrite_.push_back(pinned_.size());
        pinned_.push_back({target});
      }
      first = end;
    }
  }

  // Places one register's phis. Returns false, and places none, if they would pass the limit.
  bool addPhis(const Frontiers& frontiers, std::span<const Write> writes) {
    // Reading a frontier's entry costs far less than a phi's use, so this many count as one.
    constexpr size_t kLooksPerUse = 16;
    const Operand target = writes.front().target;
    phiRoom_ += kPhiUsesPerWrite * std::ssize(writes);
    const auto take = [&](size_t uses) {
      if (std::cmp_greater(uses, phiRoom_)) return false;
      phiRoom_ -= static_cast<int64_t>(uses);
      return true;
    };
    BlockList blocks;  // those that write it, and then those that need a phi
    for (const Write& write : writes) blocks.push_back(write.block);
    for (size_t next = 0; next < blocks.size(); ++next) {
      const BlockList& frontier = frontiers[blocks[next]];
      if (!take(frontier.size() / kLooksPerUse)) return false;
      for (const uint32_t join : frontier) {
        if (std::exchange(lastPhi_[join], target.index()) == target.index()) continue;
        if (!take(routine_.blocks[join].predecessors.size())) return false;
        blocks.push_back(join);
      }
    }
    for (const uint32_t join : std::span(blocks).subspan(writes.size())) {
      const Block& block = routine_.blocks[join];
      Node* phi = routine_.newNode(NodeKind::Phi, block.nodes.front()->origin);
      phi->uses.resize(block.predecessors.size());
      phis_[join].push_back({phi, target});
    }
    return true;
  }

  void define(Operand target, Operand value) {
    undo_.emplace_back(target.index(), current_[target.index()]);
    current_[target.index()] = value;
    const uint32_t index = pinnedAs_[target.index()];
    if (index == kNone) return;
    pinned_[index].knownIn = block_;
    if (std::exchange(pinned_[index].writtenIn, block_) != block_) toWrite_.push_back(index);
  }

  Node& addPinnedAccess(NodeKind kind, uint32_t index, PtxLocation origin) {
    Node& node = *nodes_.emplace_back(routine_.newNode(kind, origin));
    node.offsets[0] = static_cast<int32_t>(index);
    return node;
  }

  // A block reads a pinned register before its first use, and writes it at its end.
  void readPinned(Node& user) {
    user.forEachRead([&](Operand use) {
      const uint32_t index = pinnedAs_[use.index()];
      if (index == kNone || std::exchange(pinned_[index].knownIn, block_) == block_) return;
      current_[use.index()] = routine_.newLike(use);
      addPinnedAccess(NodeKind::ReadPinned, index, user.origin).defs = {current_[use.index()]};
    });
  }

  void writePinned(PtxLocation origin) {
    for (const uint32_t index : std::exchange(toWrite_, {})) {
      Operand value = pinned_[index].target;
      resolve(value);
      addPinnedAccess(NodeKind::WritePinned, index, origin).uses = {value};
    }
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
    block_ = index;
    for (const auto& [phi, target] : phis_[index]) {
      phi->defs = {routine_.newLike(target)};
      define(target, phi->defs[0]);
      nodes_.push_back(phi);
    }
    for (Node* node : block.nodes) {
      if (!pinned_.empty()) readPinned(*node);
      if (node->isTerminator()) writePinned(node->origin);
      if (node->isGuarded()) {
        resolve(node->guard);
        if (!node->isGuarded()) node->oldValues.clear();
      }
      for (Operand& use : node->uses) resolve(use);
      for (Operand& keep : node->oldValues) keep = current_[keep.index()];
      if (node->kind == NodeKind::Move && !node->isGuarded()) {
        define(node->defs[0], node->uses[0]);
        continue;
      }
      for (Operand& def : node->defs) {
        const Operand target = std::exchange(def, routine_.newLike(def));
        define(target, def);
      }
      nodes_.push_back(node);
    }
    block.nodes = nodes_;
    nodes_.clear();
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
  std::vector<SmallVector<Phi>> phis_;
  std::vector<uint32_t> lastPhi_;  // for each block, the last old register that got a phi there
  int64_t phiRoom_ = 0;            // how many more uses the phis may have
  std::vector<Pinned> pinned_;
  std::vector<uint32_t> pinnedAs_;  // each old register's index in `pinned_`, or kNone
  std::vector<uint32_t> toWrite_;   // the pinned registers that this block must write at its end
  uint32_t block_ = 0;
  std::vector<Node*> nodes_;  // of that block so far
};

}  // namespace

void enterSsa(Context& context, Routine& routine) { SsaBuilder(context, routine).run(); }

}  // namespace heddle::sim::decode
