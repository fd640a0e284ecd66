#pragma once

#include <driver_types.h>

#include <map>
#include <memory>
#include <set>

#include "sim/cuda/host/range_values.h"
#include "sim/cuda/host/task.h"
#include "sim/cuda/host/virtual_memory.h"
#include "sim/execute/memory/device_memory.h"

namespace heddle::sim::cuda {

enum class MemoryKind : uint8_t {
  Pageable,  // the host's, unknown to CUDA
  Device,
  Pinned,
  Registered,
  Managed,
};

// An allocation or a copy that is larger than this holds data rather than flags.
inline constexpr uint64_t kFlagBytes = 4096;

struct DriverContext;

// Stream-ordered allocations count towards one of these. It reserves memory in chunks, and keeps
// what is freed until it is trimmed.
struct MemoryPool {
  cudaMemPoolProps properties{};
  // These follow the order of the program's calls.
  uint64_t used = 0;
  uint64_t usedHigh = 0;
  uint64_t reserved = 0;
  uint64_t reservedHigh = 0;
  uint64_t held = 0;  // of the device's memory, by its allocations at this simulated time
  uint64_t releaseThreshold = 0;
  std::map<cudaMemPoolAttr, int> reusePolicies;
  cudaMemAccessFlags accessToHostMemory = cudaMemAccessFlagsProtNone;

  void use(uint64_t bytes);
  void trimTo(uint64_t bytes);
  cudaMemAccessFlags deviceAccess() const {
    return kind() == MemoryKind::Pinned ? accessToHostMemory : cudaMemAccessFlagsProtReadWrite;
  }
  MemoryKind kind() const {
    if (properties.allocType == cudaMemAllocationTypeManaged) return MemoryKind::Managed;
    return properties.location.type == cudaMemLocationTypeDevice ? MemoryKind::Device
                                                                 : MemoryKind::Pinned;
  }
};

// Memory that the program asked for, and has to give back through the matching call.
struct Block {
  Address address = 0;
  uint64_t size = 0;
  MemoryKind kind = MemoryKind::Device;
  unsigned flags = 0;
  uint64_t id = 0;
  const DriverContext* owner = nullptr;
  std::weak_ptr<OrderedAllocation> ordered;
  bool isVariable = false;  // a __managed__ variable, whose storage is its module's
  bool syncsMemoryOperations = false;

  // Advice on managed memory, which changes nothing.
  RangeValues readMostly{0};
  RangeValues preferredLocation{cudaMemLocationTypeInvalid};  // a type, since every id is 0
  RangeValues lastPrefetch{cudaMemLocationTypeInvalid};
  RangeValues accessedBy{cudaInvalidDeviceId};
};

// The program's view of the device's memory.
class Memory {
 public:
  Memory(DeviceMemory& device, bool findsUninitialisedReads)
      : device_(device), findsUninitialisedReads_(findsUninitialisedReads) {}

  // Device, pinned or managed memory. Fails with cudaErrorMemoryAllocation.
  Block& allocate(MemoryKind kind, uint64_t bytes, unsigned flags = 0);
  // Makes the host's own memory reachable. Null if part of it already is.
  Block* map(MemoryKind kind, void* host, uint64_t bytes, unsigned flags = 0);
  // Device addresses that have memory behind them only between `back` and `unback`.
  Block& reserve(uint64_t bytes);
  void back(const Block& block);
  void unback(const Block& block) { device_.release(block.address); }
  // What kernels may do to pinned or registered memory.
  void setDeviceAccess(const Block& block, cudaMemAccessFlags access);
  void setDeviceAccess(const MemoryPool& pool);
  void release(const Block& block);
  // Releases what one context allocated.
  void reset(const DriverContext& owner);
  // Releases all but the stream-ordered memory that the program holds, which is no context's.
  void reset(const MemoryPool& ofGraphs);
  // Of the device's memory, what the program has freed in a stream that has yet to get there.
  uint64_t bytesAwaitingFree(const MemoryPool& ofGraphs) const;

  // The block that holds the address, or that starts at it. Null if there is none.
  Block* find(Address address);
  Block* startingAt(Address address);

  // Modules' variables and arrays are Device memory without a block.
  MemoryKind kindOf(Address address);
  // The allocation that holds the address, even if kernels cannot reach it now. Adjacent mappings
  // of virtual memory count as one as far as `bytes` reach, and are writable if they all are.
  std::optional<Allocation> allocationAt(Address address, uint64_t bytes = 1);
  // Where the host finds a range, of any kind. Null unless it lies within one allocation.
  std::byte* hostView(Address address, uint64_t bytes);
  // Whether a kernel and the host can see each other's writes without a call.
  bool isSharedWithHost() const { return hostBlocks_ > 0; }

  const std::set<Address>& managedVariables() const { return managedVariables_; }
  // Those that are shared with the host, and have at most kFlagBytes.
  const std::set<Address>& smallSharedBlocks() const { return smallSharedBlocks_; }

  DeviceMemory& device() { return device_; }
  VirtualMemory& virtualMemory() { return virtual_; }

 private:
  Block& addBlock(MemoryKind kind, Address address, uint64_t bytes, unsigned flags = 0);

  DeviceMemory& device_;
  VirtualMemory virtual_{device_};
  bool findsUninitialisedReads_;
  std::map<Address, Block> blocks_;
  std::set<Address> managedVariables_;
  std::set<Address> smallSharedBlocks_;
  uint64_t hostBlocks_ = 0;
  uint64_t nextId_ = 1;
};

// Memory whose life follows a stream or a graph. Its address is settled when it is created, and
// stays its own while a graph refers to it or it is in use.
class OrderedAllocation : public std::enable_shared_from_this<OrderedAllocation> {
 public:
  static std::shared_ptr<OrderedAllocation> create(Memory& memory, uint64_t bytes,
                                                   std::shared_ptr<MemoryPool> pool,
                                                   MemoryKind kind = MemoryKind::Device);
  // A graph's allocation in the device, which has memory only from its node to its free.
  static std::shared_ptr<OrderedAllocation> forGraph(Memory& memory, uint64_t bytes,
                                                     std::shared_ptr<MemoryPool> pool);
  OrderedAllocation(Memory& memory, Block& block, std::shared_ptr<MemoryPool> pool);
  ~OrderedAllocation();

  Address address() const { return address_; }
  uint64_t size() const { return size_; }
  const MemoryPool& pool() const { return *pool_; }

  // These follow the order of the program's calls, not of the device's work.
  bool isInUse() const { return self_ != nullptr; }
  void beginUse();
  void endUse();

  // These follow the device's work, and matter only to a graph's allocation.
  bool comesAndGoes() const { return comesAndGoes_; }
  void noteAllocated();
  void noteFreed();

  bool isFreedByItsGraph = false;
  bool isFreedByAnotherGraph = false;

 private:
  const Block* block() const;
  void setHeld(bool isHeld);

  Memory& memory_;
  Address address_;
  uint64_t size_;
  uint64_t blockId_;
  std::shared_ptr<MemoryPool> pool_;
  std::shared_ptr<OrderedAllocation> self_;
  bool comesAndGoes_ = false;
  bool isHeld_ = false;
  int unfreed_ = 0;  // one launch's free may come after the next one's allocation
};

// Zeroed host memory that starts on a page, so that every run sees the same alignment.
void* allocateHostPages(uint64_t bytes);
void freeHostPages(void* pages, uint64_t bytes);

}  // namespace heddle::sim::cuda
