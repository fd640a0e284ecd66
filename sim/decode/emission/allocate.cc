#include "sim/decode/emission/allocate.h"

#include <algorithm>
#include <functional>
#include <queue>

#include "sim/decode/analyses/liveness.h"

namespace heddle::sim::decode {
namespace {

// Linear-scan allocation from an unlimited number of slots. It reuses the slot that has been free
// longest, so that the timing model seldom waits for an earlier write that is still in flight.
class SlotPool {
 public:
  explicit SlotPool(uint32_t first) : next_(first) {}

  uint32_t take(Range range) {
    uint32_t slot = next_;
    if (!held_.empty() && held_.top().first <= range.begin) {
      slot = held_.top().second;
      held_.pop();
    } else {
      ++next_;
    }
    held_.emplace(range.end, slot);
    return slot;
  }
  uint32_t end() const { return next_; }

 private:
  using Hold = std::pair<uint32_t, uint32_t>;  // the position at which a slot is free, and the slot
  std::priority_queue<Hold, std::vector<Hold>, std::greater<>> held_;
  uint32_t next_;
};

}  // namespace

Storage allocateStorage(Routine& routine, Storage first) {
  const Liveness liveness(routine);
  const std::vector<Lifetime> lifetimes = findLifetimes(routine, liveness);
  std::vector<std::pair<Range, uint32_t>> spans;
  std::vector<uint32_t> slots(routine.idCount());
  for (uint32_t id = 1; id < routine.idCount(); ++id) {
    if (id <= routine.fixedRows) {
      slots[id] = id - 1;
    } else if (!lifetimes[id].empty()) {
      spans.emplace_back(Range{lifetimes[id].front().begin, lifetimes[id].back().end}, id);
    }
  }
  // A result that nothing reads, such as part of a vector load, is still written late. Its row is
  // held for another 32 nodes, so that no other write has to wait for it.
  constexpr uint32_t kUnusedResultSpan = 64;
  for (auto& [span, id] : spans) {
    if (span.end == span.begin + 1 && !liveness.isPredicate[id]) span.end += kUnusedResultSpan;
  }
  std::ranges::stable_sort(spans, {}, [](const auto& span) { return span.first.begin; });
  SlotPool rows(first.rows);
  SlotPool predicates(first.predicates);
  for (const auto& [span, id] : spans) {
    slots[id] = (liveness.isPredicate[id] ? predicates : rows).take(span);
  }
  routine.forEachNode([&](Node& node) {
    node.forEachRead([&](Operand& use) { use = renumbered(use, slots[use.index()]); });
    for (Operand& def : node.defs) def = renumbered(def, slots[def.index()]);
  });
  return {rows.end(), predicates.end()};
}

}  // namespace heddle::sim::decode
