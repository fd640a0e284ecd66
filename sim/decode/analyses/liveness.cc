#include "sim/decode/analyses/liveness.h"

#include <algorithm>
#include <optional>
#include <span>

#include "sim/decode/analyses/block_spans.h"

namespace heddle::sim::decode {
namespace {

// The searches share a budget of edges to follow. It has a fixed part and a part for each node, and
// each register adds a part for each of its occurrences.
constexpr int64_t kStepsPerRoutine = 1 << 20;
constexpr int64_t kStepsPerNode = 32;
constexpr int64_t kStepsPerOccurrence = 16;

// What a block does with a register: it reads the incoming value, writes it, or feeds it to a phi.
enum class Event : uint8_t { NeededAtStart, Written, NeededAtEnd };

struct Occurrence {
  uint32_t id;
  uint32_t block;
  Event event;
  auto operator<=>(const Occurrence&) const = default;
};

// Lists the occurrences of the registers that live across blocks, sorted by register and block.
std::vector<Occurrence> findOccurrences(const Routine& routine, std::vector<bool>& isPredicate) {
  std::vector<Occurrence> occurrences;
  std::vector<uint32_t> writtenIn(routine.idCount(), kNone);
  std::vector<uint32_t> readIn(routine.idCount(), kNone);
  std::vector<bool> crosses(routine.idCount());
  const auto need = [&](Operand use, Event event, uint32_t block) {
    if (!isRegister(use) || routine.isFixed(use)) return;
    crosses[use.index()] = true;
    occurrences.push_back({use.index(), block, event});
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
        occurrences.push_back({def.index(), index, Event::Written});
      }
    }
  }
  std::erase_if(occurrences, [&](const Occurrence& occurrence) { return !crosses[occurrence.id]; });
  std::ranges::sort(occurrences);
  return occurrences;
}

// Finds the points at which one register is live, by walking back from its reads (liveness by path
// exploration). Point 2b is the start of block b, and point 2b + 1 is its end.
class PointFinder {
 public:
  explicit PointFinder(const Routine& routine)
      : routine_(routine),
        steps_(kStepsPerRoutine + kStepsPerNode * static_cast<int64_t>(routine.nodeCount())),
        written_(routine.blocks.size(), kNone),
        live_(2 * routine.blocks.size() + 1, kNone) {
    for (const Block& block : routine.blocks) {
      for (const uint32_t predecessor : block.predecessors) sources_.push_back(2 * predecessor + 1);
      firstSources_.push_back(sources_.size());
    }
  }

  const std::vector<Range>& find(std::span<const Occurrence> occurrences) {
    ranges_.clear();
    steps_ += kStepsPerOccurrence * std::ssize(occurrences);
    if (!search(occurrences)) enclose(occurrences);
    return ranges_;
  }

 private:
  // Walks back from each read to the writes. Returns false if it runs out of steps.
  bool search(std::span<const Occurrence> occurrences) {
    const uint32_t id = occurrences.front().id;
    reached_.clear();
    const auto reach = [&](uint32_t point) {
      if (std::exchange(live_[point], id) != id) reached_.push_back(point);
    };
    for (const Occurrence& occurrence : occurrences) {
      if (occurrence.event == Event::Written) {
        written_[occurrence.block] = id;
      } else {
        reach(2 * occurrence.block + (occurrence.event == Event::NeededAtEnd ? 1 : 0));
      }
    }
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
    for (size_t next = 0; next < reached_.size(); ++next) {
      const uint32_t block = reached_[next] / 2;
      if (reached_[next] != 2 * block) {
        if (written_[block] != id) reach(2 * block);
        continue;
      }
      const uint32_t edges = firstSources_[block + 1] - firstSources_[block];
      if (edges > steps_) return false;
      steps_ -= edges;
      for (const uint32_t end : std::span(sources_).subspan(firstSources_[block], edges))
        reach(end);
    }
    // Consecutive points are joined into ranges.
    for (const uint32_t point : reached_) {
      if (point > 0 && live_[point - 1] == id) continue;
      Range& range = ranges_.emplace_back(Range{point, point + 1});
      while (live_[range.end] == id) ++range.end;
    }
    std::ranges::sort(ranges_, {}, &Range::begin);
    return true;
  }

  // This over-approximates when the search has given up. It takes every point from the first
  // occurrence to the last, widened to whole loops, except the starts of blocks that overwrite the
  // register before they read it.
  void enclose(std::span<const Occurrence> occurrences) {
    if (!spans_) spans_.emplace(routine_);
    const uint32_t first = occurrences.front().block;
    const bool startsWritten = occurrences.front().event == Event::Written &&
                               std::ranges::all_of(occurrences, [&](const Occurrence& occurrence) {
                                 return spans_->dominators.dominates(first, occurrence.block);
                               });
    uint32_t begin = 2 * (startsWritten ? first : spans_->startOfLoops(first));
    uint32_t previous = kNone;
    for (const Occurrence& occurrence : occurrences) {
      if (std::exchange(previous, occurrence.block) == occurrence.block) continue;
      if (occurrence.event != Event::Written) continue;
      if (begin < 2 * occurrence.block) ranges_.push_back({begin, 2 * occurrence.block});
      begin = 2 * occurrence.block + 1;
    }
    ranges_.push_back({begin, 2 * spans_->endOfLoops(startsWritten ? first : 0, previous) + 2});
  }

  const Routine& routine_;
  int64_t steps_;
  std::vector<uint32_t> written_;  // for each block, the last id that was found written there
  std::vector<uint32_t> live_;     // for each point, the last id that was found live there
  std::vector<uint32_t> sources_;  // the ends of all predecessors, in one array for speed
  std::vector<uint32_t> firstSources_{0};
  std::vector<uint32_t> reached_;
  std::vector<Range> ranges_;
  std::optional<BlockSpans> spans_;
};

}  // namespace

Liveness::Liveness(const Routine& routine)
    : isPredicate(routine.idCount()), changes_(routine.blocks.size()) {
  const std::vector<Occurrence> occurrences = findOccurrences(routine, isPredicate);
  PointFinder finder(routine);
  for (auto first = occurrences.begin(); first != occurrences.end();) {
    const uint32_t id = first->id;
    const auto end = std::find_if(first, occurrences.end(),
                                  [&](const Occurrence& other) { return other.id != id; });
    for (const Range range : finder.find({std::exchange(first, end), end})) {
      points_.emplace_back(id, range);
      for (const uint32_t point : {range.begin, range.end}) {
        // A range that begins or ends at an even point does so between two blocks.
        if (point > 0 && point % 2 == 0) changes_[point / 2 - 1].push_back(id);
      }
    }
  }
}

bool Liveness::isLiveIn(uint32_t block, Operand value) const {
  const auto found = std::ranges::upper_bound(
      points_, std::pair(value.index(), 2 * block), {},
      [](const auto& entry) { return std::pair(entry.first, entry.second.end); });
  return found != points_.end() && found->first == value.index() &&
         found->second.begin <= 2 * block;
}

std::vector<Lifetime> findLifetimes(const Routine& routine, const Liveness& liveness) {
  std::vector<Lifetime> lifetimes(routine.idCount());
  std::vector<bool> live(routine.idCount());
  // The walk goes backward. A range is opened at a register's last read, and reaches back to the
  // routine's start until a write cuts it.
  const auto reach = [&](uint32_t id, uint32_t end) {
    if (live[id] || id <= routine.fixedRows) return;
    live[id] = true;
    Lifetime& lifetime = lifetimes[id];
    if (lifetime.empty() || lifetime.back().begin != end) lifetime.push_back({0, end});
    lifetime.back().begin = 0;
  };
  const auto cut = [&](uint32_t id, uint32_t begin) {
    if (live[id]) lifetimes[id].back().begin = begin;
    live[id] = false;
  };
  uint32_t position = 2 * routine.nodeCount();
  for (size_t index = routine.blocks.size(); index-- > 0;) {
    const Block& block = routine.blocks[index];
    const uint32_t start = position - 2 * block.nodes.size();
    for (const uint32_t id : liveness.changesAfter(index)) {
      live[id] ? cut(id, position) : reach(id, position);
    }
    for (auto node = block.nodes.rbegin(); node != block.nodes.rend(); ++node, position -= 2) {
      const bool isPhi = (*node)->kind == NodeKind::Phi;
      for (const Operand def : (*node)->defs) {
        reach(def.index(), position);
        cut(def.index(), isPhi ? start : position - 1);
      }
      if (!isPhi) (*node)->forEachRead([&](Operand use) { reach(use.index(), position - 1); });
    }
  }
  for (Lifetime& lifetime : lifetimes) std::ranges::reverse(lifetime);
  return lifetimes;
}

}  // namespace heddle::sim::decode
