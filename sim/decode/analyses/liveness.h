#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "sim/decode/ir/routine.h"

namespace heddle::sim::decode {

// A half-open interval.
struct Range {
  uint32_t begin = 0;
  uint32_t end = 0;
};

// Finds which registers are live at the start and the end of each block, for one thread. A write
// ends a live range unless its node also reads the old value. A phi's uses count as reads at the
// ends of the predecessors.
//
// The time for this is limited to a multiple of the routine's size. Where hundreds of values live
// through hundreds of blocks, some therefore count as live in every block that may lie between
// their writes and reads.
class Liveness {
 public:
  explicit Liveness(const Routine& routine);

  bool isLiveIn(uint32_t block, Operand value) const;
  // Returns the ids that are live either at the block's end or at the next block's start, but not
  // at both. By toggling these, one backward walk through the routine can keep the live set.
  const SmallVector<uint32_t>& changesAfter(uint32_t block) const { return changes_[block]; }

  std::vector<bool> isPredicate;

 private:
  // Each id's live ranges, sorted by id and then by point. Block b starts at point 2b and ends at
  // point 2b + 1.
  std::vector<std::pair<uint32_t, Range>> points_;
  std::vector<SmallVector<uint32_t>> changes_;
};

// A register's live ranges in ascending order. Node n of the routine reads its operands at position
// 2n, and writes its results at 2n + 1.
using Lifetime = SmallVector<Range>;

// Returns the lifetime of each id. Those of fixed rows are empty.
std::vector<Lifetime> findLifetimes(const Routine& routine, const Liveness& liveness);

// Briggs and Torczon's sparse set, which is cleared in constant time and listed in linear time.
class SparseSet {
 public:
  explicit SparseSet(uint32_t idCount) : places_(idCount) {}

  bool contains(uint32_t id) const { return places_[id] < ids_.size() && ids_[places_[id]] == id; }
  bool insert(uint32_t id) {
    if (contains(id)) return false;
    places_[id] = ids_.size();
    ids_.push_back(id);
    return true;
  }
  bool erase(uint32_t id) {
    if (!contains(id)) return false;
    places_[ids_.back()] = places_[id];
    ids_[places_[id]] = ids_.back();
    ids_.pop_back();
    return true;
  }
  void clear() { ids_.clear(); }
  void sort() {
    std::ranges::sort(ids_);
    for (uint32_t place = 0; place < ids_.size(); ++place) places_[ids_[place]] = place;
  }
  const std::vector<uint32_t>& ids() const { return ids_; }

 private:
  std::vector<uint32_t> places_;
  std::vector<uint32_t> ids_;
};

}  // namespace heddle::sim::decode
