#include "sim/execute/memory/device_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

namespace heddle::sim {
namespace {

constexpr size_t kRememberedReleases = 64;
// Smaller allocations come from the heap, since a process may hold only so many mappings.
constexpr uint64_t kLeastMappedBytes = 64 << 10;
// Huge pages are much cheaper to touch, but would commit all of a vast buffer that is used
// sparsely.
constexpr uint64_t kMostHugeBytes = 256 << 20;
constexpr uint64_t kHugePageBytes = 2 << 20;
// A kernel may reach the whole of an allocation's last word.
constexpr uint64_t kSpareBytes = 4;
// Nothing lies this close behind an allocation, so that a small overrun is a fault.
constexpr uint64_t kGapBytes = 512;
constexpr uint64_t kHostPageBytes = 4096;

bool isHostMapping(const Allocation& allocation) {
  return allocation.address != allocation.physical;
}

// Linux aligns a mapping to huge pages only if its size is a whole number of them.
uint64_t mappedBytes(uint64_t bytes) {
  if (bytes < kHugePageBytes / 2) return bytes;
  return (bytes + kHugePageBytes - 1) / kHugePageBytes * kHugePageBytes;
}

std::byte* zeroedStorage(uint64_t bytes) {
  if (bytes < kLeastMappedBytes)
    return static_cast<std::byte*>(std::calloc(bytes + kSpareBytes, 1));
  void* pages = mmap(nullptr, mappedBytes(bytes), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  if (bytes <= kMostHugeBytes) madvise(pages, mappedBytes(bytes), MADV_HUGEPAGE);
  return static_cast<std::byte*>(pages);
}

void freeZeroedStorage(std::byte* storage, uint64_t bytes) {
  if (bytes < kLeastMappedBytes) {
    std::free(storage);
  } else if (storage != nullptr) {
    munmap(storage, mappedBytes(bytes));
  }
}

}  // namespace

DeviceMemory::~DeviceMemory() {
  for (const auto& [address, allocation] : allocations_) freeStorage(allocation);
}

// The padding takes at most half of the gap, so that overrunning it too is a fault.
uint64_t DeviceMemory::gap() const { return std::max(kGapBytes, 2 * padding_); }

Address DeviceMemory::reserve(uint64_t bytes, uint64_t alignment) {
  const Address address = (next_ + alignment - 1) / alignment * alignment;
  next_ = address + bytes + gap();
  return address;
}

std::optional<Address> DeviceMemory::allocate(uint64_t bytes, uint64_t alignment) {
  if (bytes > capacity_ - used_) return std::nullopt;
  const Address address = reserve(bytes, std::max<uint64_t>(alignment, 512));
  return allocateAt(address, bytes) ? std::optional(address) : std::nullopt;
}

bool DeviceMemory::allocateAt(Address address, uint64_t bytes) {
  if (!charge(bytes)) return false;
  std::byte* host = zeroedStorage(bytes + padding_);
  if (host == nullptr) {
    refund(bytes);
    return false;
  }
  allocations_[address] = {
      .address = address, .size = bytes, .host = host, .physical = address, .isPadded = true};
  ownersOfStorage_[reinterpret_cast<Address>(host)] = address;
  return true;
}

bool DeviceMemory::charge(uint64_t bytes) {
  if (bytes > capacity_ - used_) return false;
  used_ += bytes;
  return true;
}

bool DeviceMemory::mapHost(void* host, uint64_t bytes, bool isManaged) {
  const auto address = reinterpret_cast<Address>(host);
  const auto next = allocations_.lower_bound(address);
  if (find(address) != nullptr) return false;
  if (next != allocations_.end() && next->first - address < std::max<uint64_t>(bytes, 1)) {
    return false;
  }
  // The same place in a page keeps the alignment that the program sees.
  const uint64_t inPage = address % kHostPageBytes;
  const Address physical = reserve(inPage + bytes, kHostPageBytes) + inPage;
  allocations_[address] = {.address = address,
                           .size = bytes,
                           .host = static_cast<std::byte*>(host),
                           .physical = physical,
                           .isManaged = isManaged};
  return true;
}

void DeviceMemory::setWritable(Address address, bool isWritable) {
  const auto found = allocations_.find(address);
  if (found == allocations_.end()) return;
  found->second.isWritable = isWritable;
  ++generation_;
}

void DeviceMemory::trackWrites(Address address) {
  const auto found = allocations_.find(address);
  if (found == allocations_.end() || found->second.written != nullptr) return;
  found->second.written = zeroedStorage(found->second.size + padding_);
  ++generation_;
}

void DeviceMemory::noteWritten(Address address, uint64_t bytes) const {
  const Allocation* allocation = find(address);
  if (allocation == nullptr || allocation->written == nullptr) return;
  const uint64_t offset = address - allocation->address;
  std::fill_n(allocation->written + offset, std::min(bytes, allocation->size - offset),
              std::byte{1});
}

void DeviceMemory::freeStorage(const Allocation& allocation) {
  freeZeroedStorage(allocation.written, allocation.size + padding_);
  if (isHostMapping(allocation)) return;
  used_ -= allocation.size;
  ownersOfStorage_.erase(reinterpret_cast<Address>(allocation.host));
  freeZeroedStorage(allocation.host, allocation.size + padding_);
}

bool DeviceMemory::release(Address address) {
  const auto found = allocations_.find(address);
  if (found == allocations_.end()) return false;
  const Allocation& allocation = found->second;
  // As on a GPU, a program that frees and allocates in a loop gets the same, cached, addresses.
  if (allocation.physical + allocation.size + gap() == next_) next_ = allocation.physical;
  freeStorage(allocation);
  if (released_.size() == kRememberedReleases) released_.pop_back();
  released_.insert(released_.begin(), {allocation.address, allocation.size});
  allocations_.erase(found);
  ++generation_;
  return true;
}

const Allocation* DeviceMemory::find(Address address) const {
  const Allocation* allocation = findBefore(address);
  return allocation != nullptr && allocation->contains(address, 1) ? allocation : nullptr;
}

std::optional<Allocation> DeviceMemory::findWithPadding(Address address) const {
  const Allocation* before = findBefore(address);
  if (before == nullptr) return std::nullopt;
  Allocation allocation = *before;
  if (allocation.isPadded) allocation.size += padding_;
  return allocation.contains(address, 1) ? std::optional(allocation) : std::nullopt;
}

const Allocation* DeviceMemory::findBefore(Address address) const {
  auto after = allocations_.upper_bound(address);
  return after == allocations_.begin() ? nullptr : &(--after)->second;
}

const Allocation* DeviceMemory::findByHost(const std::byte* host) const {
  const auto address = reinterpret_cast<Address>(host);
  const auto holds = [&](const Allocation& allocation) {
    return address - reinterpret_cast<Address>(allocation.host) < reachableBytes(allocation);
  };
  if (auto after = ownersOfStorage_.upper_bound(address); after != ownersOfStorage_.begin()) {
    const Allocation& own = allocations_.at((--after)->second);
    if (holds(own)) return &own;
  }
  const Allocation* hosts = findBefore(address);
  const bool isHosts = hosts != nullptr && reinterpret_cast<Address>(hosts->host) == hosts->address;
  return isHosts && holds(*hosts) ? hosts : nullptr;
}

uint64_t DeviceMemory::reachableBytes(const Allocation& allocation) const {
  const uint64_t bytes = allocation.size + (allocation.isPadded ? padding_ : 0);
  return bytes + -(allocation.address + bytes) % 4;
}

const Allocation* DeviceMemory::findReleased(Address address) const {
  const auto found = std::ranges::find_if(
      released_, [&](const Allocation& allocation) { return allocation.contains(address, 1); });
  return found == released_.end() ? nullptr : &*found;
}

std::optional<std::span<std::byte>> DeviceMemory::bytes(Address address, uint64_t size) const {
  if (size == 0) return std::span<std::byte>();
  const Allocation* allocation = find(address);
  if (allocation == nullptr || !allocation->contains(address, size)) return std::nullopt;
  return std::span(allocation->hostAt(address), size);
}

}  // namespace heddle::sim
