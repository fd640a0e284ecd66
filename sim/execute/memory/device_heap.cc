#include "sim/execute/memory/device_heap.h"

#include <algorithm>
#include <utility>

namespace heddle::sim {

constexpr uint64_t kHeapAlignment = 16;

bool DeviceHeap::resize(uint64_t bytes) {
  if (!inUse_) size_ = bytes;
  return !inUse_;
}

Address DeviceHeap::allocate(uint64_t bytes) {
  if (!std::exchange(inUse_, true)) {
    if (const auto base = memory_.allocate(size_)) free_[*base] = size_;
  }
  if (bytes > size_) return 0;
  bytes = (std::max<uint64_t>(bytes, 1) + kHeapAlignment - 1) / kHeapAlignment * kHeapAlignment;
  const auto piece = std::ranges::find_if(free_, [&](auto& gap) { return gap.second >= bytes; });
  if (piece == free_.end()) return 0;
  const auto [address, size] = *piece;
  free_.erase(piece);
  if (size > bytes) free_[address + bytes] = size - bytes;
  live_[address] = bytes;
  return address;
}

bool DeviceHeap::release(Address address) {
  const auto piece = live_.find(address);
  if (piece == live_.end()) return false;
  released_.emplace_back(*piece);
  live_.erase(piece);
  return true;
}

void DeviceHeap::recycle() {
  for (const auto& released : released_) {
    auto piece = free_.insert(released).first;
    if (piece != free_.begin()) --piece;
    // Merges it with the neighbours that it touches.
    while (piece != free_.end() && piece->first <= released.first) {
      const auto next = std::next(piece);
      if (next != free_.end() && piece->first + piece->second == next->first) {
        piece->second += next->second;
        free_.erase(next);
      } else {
        piece = next;
      }
    }
  }
  released_.clear();
}

}  // namespace heddle::sim
