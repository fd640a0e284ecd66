#pragma once

#include <driver_types.h>

#include <any>
#include <map>
#include <memory>
#include <vector>

#include "sim/cuda/host/handles.h"
#include "sim/execute/memory/device_memory.h"

namespace heddle::sim::cuda {

// What cuMemCreate makes: pages that count as the device's, and can be mapped any number of times.
// They need no file descriptor, which the program might close or reuse.
struct PhysicalMemory {
  PhysicalMemory(DeviceMemory& memory, size_t bytes);
  PhysicalMemory(const PhysicalMemory&) = delete;
  PhysicalMemory& operator=(const PhysicalMemory&) = delete;
  ~PhysicalMemory();

  DeviceMemory& device;
  size_t size;
  void* pages;
  std::any properties;      // the driver's CUmemAllocationProp
  unsigned references = 1;  // the program's; mappings keep it alive too
};

// The driver's virtual memory management. A reservation is two ranges of the host's address space.
// The program gets the first, which stays inaccessible to the host, as device memory is. Physical
// memory is mapped into the second, where the simulator finds it.
class VirtualMemory {
 public:
  static constexpr size_t kGranularity = 2 << 20;

  struct Mapping {
    Address address = 0;
    size_t size = 0;
    std::shared_ptr<PhysicalMemory> physical;
    cudaMemAccessFlags access = cudaMemAccessFlagsProtNone;
  };

  explicit VirtualMemory(DeviceMemory& device) : device_(device) {}

  HandleTable<PhysicalMemory, void*, cudaErrorInvalidValue> physical;

  Address reserve(size_t size, size_t alignment);
  void free(Address address, size_t size);
  bool isReserved(Address address) const { return reservationAt(address) != nullptr; }

  void map(Address address, size_t size, std::shared_ptr<PhysicalMemory> memory);
  // These take whole mappings.
  void unmap(Address address, size_t size);
  void setAccess(Address address, size_t size, cudaMemAccessFlags access);

  // Null if there is none.
  const Mapping* mappingAt(Address address) const;
  // The device's allocation that goes on where this one ends, in the same reservation; or null.
  const Allocation* continuationOf(const Allocation& allocation) const;

 private:
  const Allocation* reservationAt(Address address) const;
  std::vector<Mapping*> covering(Address address, size_t size);
  bool overlapsMapping(Address address, size_t size) const;
  void showToDevice(Address start, Address end, bool isWritable);
  void hideFromDevice(const Mapping& mapping);

  DeviceMemory& device_;
  std::map<Address, Allocation> reservations_;
  std::map<Address, Mapping> mappings_;
  // What the caches see of the next reservation. It is far from ordinary allocations.
  Address nextPhysical_ = kDeviceBase + kDeviceBase / 2 + (uint64_t{256} << 30);
};

}  // namespace heddle::sim::cuda
