#pragma once

#include <algorithm>
#include <vector>

#include "sim/decode/ir/routine.h"

namespace heddle::sim::decode {

// Which registers one thread still needs at the ends of each block. A write ends a lifetime unless
// its node keeps the old value. A phi's uses belong to the ends of the predecessors.
struct Liveness {
  explicit Liveness(const Routine& routine);

  bool isLiveIn(uint32_t block, Operand value) const {
    return std::ranges::binary_search(in[block], value.index());
  }

  // Ascending ids.
  std::vector<std::vector<uint32_t>> in;
  std::vector<std::vector<uint32_t>> out;
  std::vector<bool> isPredicate;
};

// The n-th node of the routine reads at 2n and writes at 2n + 1.
struct Range {
  uint32_t begin = 0;
  uint32_t end = 0;
};
using Lifetime = std::vector<Range>;  // ascending

std::vector<Lifetime> findLifetimes(const Routine& routine, const Liveness& liveness);

// A set of ids that is quick to clear and to list.
class IdSet {
 public:
  explicit IdSet(uint32_t idCount) : places_(idCount) {}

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
  void assign(const std::vector<uint32_t>& ids) {
    ids_.clear();
    for (const uint32_t id : ids) insert(id);
  }
  const std::vector<uint32_t>& ids() const { return ids_; }

 private:
  std::vector<uint32_t> places_;
  std::vector<uint32_t> ids_;
};

}  // namespace heddle::sim::decode
