#pragma once

#include <cstdint>
#include <vector>

namespace heddle::sim {

// Holds records that come and go with every request, such as MSHRs, without calling the host's
// allocator each time. They are known by index. Index 0 is never given out, so it can end a list.
template <class T>
class Pool {
 public:
  uint32_t add(const T& value) {
    if (free_.empty()) {
      items_.push_back(value);
      return items_.size() - 1;
    }
    const uint32_t index = free_.back();
    free_.pop_back();
    items_[index] = value;
    return index;
  }
  // The record keeps its value until it is given out again.
  void remove(uint32_t index) { free_.push_back(index); }
  T& operator[](uint32_t index) { return items_[index]; }
  const T& operator[](uint32_t index) const { return items_[index]; }

 private:
  std::vector<T> items_{1};
  std::vector<uint32_t> free_;
};

}  // namespace heddle::sim
