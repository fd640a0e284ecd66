#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

namespace heddle::sim::decode {

// Union-find over the numbers from 0, with path halving. The caller chooses each set's root.
class DisjointSets {
 public:
  explicit DisjointSets(uint32_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  uint32_t find(uint32_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }
  // Adds the set whose root is `root` to the set of `member`.
  void merge(uint32_t root, uint32_t member) { parents_[root] = member; }

 private:
  std::vector<uint32_t> parents_;
};

}  // namespace heddle::sim::decode
