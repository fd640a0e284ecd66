#include "sim/decode/analyses/liveness.h"

#include <utility>

namespace heddle::sim::decode {
namespace {

enum class Event : uint8_t { Written, NeededAtStart, NeededAtEnd };

struct Mention {
  uint32_t id;
  Event event;
  uint32_t block;
  auto operator<=>(const Mention&) const = default;
};

// Sorted, and only for registers that live across a block's edge.
std::vector<Mention> findMentions(const Routine& routine, std::vector<bool>& isPredicate) {
  std::vector<Mention> mentions;
  std::vector<uint32_t> writtenIn(routine.idCount(), kNone);
  std::vector<uint32_t> readIn(routine.idCount(), kNone);
  std::vector<bool> crosses(routine.idCount());
  const auto need = [&](Operand use, Event event, uint32_t block) {
    if (!isRegister(use) || routine.isFixed(use)) return;
    crosses[use.index()] = true;
    mentions.push_back({use.index(), event, block});
  };
  for (uint32_t index = 0; index < routine.blocks.size(); ++index) {
    const Block& block = routine.blocks[index];
    for (Node* node : block.nodes) {
      if (node->kind == NodeKind::Phi) {
        for (size_t i = 0; i < node->uses.size(); ++i) {
          need(node->uses[i], Event::NeededAtEnd, block.predecessors[i]);
        }
      } else {
        node->forEachRead([&](Operand use) {
          if (writtenIn[use.index()] != index &&
              std::exchange(readIn[use.index()], index) != index) {
            need(use, Event::NeededAtStart, index);
          }
        });
      }
      for (const Operand def : node->defs) {
        isPredicate[def.index()] = def.isPredicate();
        if (std::exchange(writtenIn[def.index()], index) == index) continue;
        mentions.push_back({def.index(), Event::Written, index});
      }
    }
  }
  std::erase_if(mentions, [&](const Mention& mention) { return !crosses[mention.id]; });
  std::ranges::sort(mentions);
  return mentions;
}

}  // namespace

// Walks back from each use, so the cost is the size of the result.
Liveness::Liveness(const Routine& routine)
    : in(routine.blocks.size()), out(routine.blocks.size()), isPredicate(routine.idCount()) {
  std::vector<uint32_t> written(routine.blocks.size(), kNone);
  std::vector<uint32_t> pending;
  for (const Mention& mention : findMentions(routine, isPredicate)) {
    const uint32_t id = mention.id;
    const auto add = [id](std::vector<uint32_t>& ids) {
      if (!ids.empty() && ids.back() == id) return false;
      ids.push_back(id);
      return true;
    };
    const auto needAtStart = [&](uint32_t block) {
      const auto& predecessors = routine.blocks[block].predecessors;
      if (add(in[block])) pending.insert(pending.end(), predecessors.begin(), predecessors.end());
    };
    switch (mention.event) {
      case Event::Written:
        written[mention.block] = id;
        break;
      case Event::NeededAtStart:
        needAtStart(mention.block);
        break;
      case Event::NeededAtEnd:
        pending.push_back(mention.block);
        break;
    }
    while (!pending.empty()) {
      const uint32_t block = pending.back();
      pending.pop_back();
      if (add(out[block]) && written[block] != id) needAtStart(block);
    }
  }
}

std::vector<Lifetime> findLifetimes(const Routine& routine, const Liveness& liveness) {
  std::vector<Lifetime> lifetimes(routine.idCount());
  uint32_t position = 0;
  for (const Block& block : routine.blocks) position += 2 * block.nodes.size();

  // Built backward: a live register's last range reaches the block's start until a write cuts it.
  IdSet live(routine.idCount());
  for (size_t index = routine.blocks.size(); index-- > 0;) {
    const Block& block = routine.blocks[index];
    const uint32_t start = position - 2 * block.nodes.size();
    const auto reach = [&](uint32_t id, uint32_t end) {
      Lifetime& lifetime = lifetimes[id];
      if (!lifetime.empty() && lifetime.back().begin == end) {
        lifetime.back().begin = start;
      } else {
        lifetime.push_back({start, end});
      }
    };
    live.assign(liveness.out[index]);
    for (const uint32_t id : live.ids()) reach(id, position);
    for (auto node = block.nodes.rbegin(); node != block.nodes.rend(); ++node, position -= 2) {
      const bool isPhi = (*node)->kind == NodeKind::Phi;
      for (const Operand def : (*node)->defs) {
        if (!live.erase(def.index())) reach(def.index(), position);
        lifetimes[def.index()].back().begin = isPhi ? start : position - 1;
      }
      if (isPhi) continue;
      (*node)->forEachRead([&](Operand use) {
        if (live.insert(use.index())) reach(use.index(), position - 1);
      });
    }
  }
  for (Lifetime& lifetime : lifetimes) std::ranges::reverse(lifetime);
  return lifetimes;
}

}  // namespace heddle::sim::decode
