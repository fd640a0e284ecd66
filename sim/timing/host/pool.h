#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/model/prefetch.h"

namespace heddle::sim {

// Holds records that come and go with every request, such as MSHRs, without calling the host's
// allocator each time. They are known by index. Index 0 is never given out, so it can end a list.
template <class T>
class Pool {
 public:
  // Returns the index of a record that is not in use. The one that was removed last comes first.
  uint32_t take() {
    if (free_.empty()) {
      items_.emplace_back();
      return items_.size() - 1;
    }
    const uint32_t index = free_.back();
    free_.pop_back();
    return index;
  }
  uint32_t add(const T& value) {
    const uint32_t index = take();
    items_[index] = value;
    return index;
  }
  // The record keeps its value until it is given out again.
  void remove(uint32_t index) { free_.push_back(index); }
  T& operator[](uint32_t index) { return items_[index]; }
  const T& operator[](uint32_t index) const { return items_[index]; }

  // These bring into the host's cache the end of the free list, and the record that `take` will
  // give after so many others.
  void prefetchFreeList() const {
    prefetchOnHost<2 * kHostLineBytes>(free_.data() + free_.size() -
                                       std::min<size_t>(free_.size(), 16));
  }
  void prefetchFree(size_t after) const {
    if (after >= free_.size()) return;
    const uint32_t* entry = &free_[free_.size() - 1 - after];
    prefetchObject(items_[*entry]);
    prefetchOnHost(entry - std::min<size_t>(entry - free_.data(), 32));
  }

 private:
  std::vector<T> items_{1};
  std::vector<uint32_t> free_;
};

}  // namespace heddle::sim
