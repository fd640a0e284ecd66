#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "sim/execute/memory/device_memory.h"

namespace heddle::sim {

// The heap behind malloc and free in kernels.
class DeviceHeap {
 public:
  explicit DeviceHeap(DeviceMemory& memory) : memory_(memory) {}

  // False once the heap is in use.
  bool resize(uint64_t bytes);
  // 0 if there is no room.
  Address allocate(uint64_t bytes);
  // False unless a live piece starts at the address.
  bool release(Address address);
  // Makes released pieces available. Until then, stores to them may still be on their way.
  void recycle();

 private:
  DeviceMemory& memory_;
  uint64_t size_ = 8 << 20;  // CUDA's default
  bool inUse_ = false;
  std::map<Address, uint64_t> free_;
  std::map<Address, uint64_t> live_;
  std::vector<std::pair<Address, uint64_t>> released_;
};

}  // namespace heddle::sim
