#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "sim/model/address_space.h"

namespace heddle::sim {

inline constexpr uint64_t kMostPaddingBytes = 1 << 20;

struct Allocation {
  Address address = 0;
  uint64_t size = 0;
  std::byte* host = nullptr;
  // What caches and DRAM see. It differs from `address` only for the host's memory, whose
  // pointers change from run to run.
  Address physical = 0;
  std::byte* written = nullptr;  // if writes are tracked, nonzero for each byte that had one
  bool isWritable = true;        // by kernels
  bool isManaged = false;
  bool isPadded = false;  // its storage goes on for DeviceMemory::padding() bytes

  bool contains(Address at, uint64_t bytes) const {
    return at - address < size && bytes <= size - (at - address);
  }
  std::byte* hostAt(Address at) const { return host + (at - address); }
};

// All the memory that kernels can reach through global addresses.
class DeviceMemory {
 public:
  // A GPU checks addresses only by the page, so a kernel can overrun an allocation unnoticed. To
  // run such a kernel, each allocation gets `padding`, which kernels can reach and the host cannot.
  explicit DeviceMemory(uint64_t capacity, uint64_t padding = 0)
      : capacity_(capacity), padding_(padding) {}
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory();

  // Zeroed memory, which the host commits only when it is touched. Empty if it does not fit.
  std::optional<Address> allocate(uint64_t bytes, uint64_t alignment = 512);

  // Lets kernels reach the caller's memory at its host address: pinned and managed memory.
  // False if it overlaps another allocation.
  bool mapHost(void* host, uint64_t bytes, bool isManaged = false);
  // Says that the mapped memory at the address has room for the padding behind it.
  void setPadded(Address address) { allocations_.at(address).isPadded = true; }

  // Addresses that no later allocation gets, and memory for such a range. False if it does not fit.
  Address reserve(uint64_t bytes, uint64_t alignment);
  bool allocateAt(Address address, uint64_t bytes);

  // Lets kernels reach the caller's storage at any free address other than the physical one.
  void map(const Allocation& allocation) { allocations_[allocation.address] = allocation; }
  // Counts the caller's own storage as used. False if it does not fit.
  bool charge(uint64_t bytes);
  void refund(uint64_t bytes) { used_ -= bytes; }

  // Says whether kernels may write to the allocation that starts at the address.
  void setWritable(Address address, bool isWritable);

  // From now on, a checked kernel may read a byte of the allocation only after it was written.
  void trackWrites(Address address);
  void noteWritten(Address address, uint64_t bytes) const;

  // Ends an allocation or a mapping. False if none starts at the address.
  bool release(Address address);

  // The allocation that holds the address, or null.
  const Allocation* find(Address address) const;
  // The same for a kernel, to which the padding is part of the allocation.
  std::optional<Allocation> findWithPadding(Address address) const;
  // The last allocation that starts at or before the address, or null.
  const Allocation* findBefore(Address address) const;
  // The allocation whose storage holds the host's byte. Null also for one that `map` made.
  const Allocation* findByHost(const std::byte* host) const;
  // How much of the allocation's storage a kernel can touch, with its padding and last word.
  uint64_t reachableBytes(const Allocation& allocation) const;

  // The latest of the recently released allocations that held the address, or null.
  const Allocation* findReleased(Address address) const;

  // The bytes of a range, or nothing unless one allocation holds them all.
  std::optional<std::span<std::byte>> bytes(Address address, uint64_t size) const;

  uint64_t capacity() const { return capacity_; }
  uint64_t padding() const { return padding_; }
  uint64_t used() const { return used_; }
  // Changes when an allocation ends, so that cached look-ups can be dropped.
  uint64_t generation() const { return generation_; }

 private:
  void freeStorage(const Allocation& allocation);
  uint64_t gap() const;

  uint64_t capacity_;
  uint64_t padding_;
  uint64_t used_ = 0;
  uint64_t generation_ = 0;
  Address next_ = kFirstAllocation;
  std::map<Address, Allocation> allocations_;
  std::map<Address, Address> ownersOfStorage_;  // by the host addresses of the device's own
  std::vector<Allocation> released_;            // the last few, for messages
};

}  // namespace heddle::sim
