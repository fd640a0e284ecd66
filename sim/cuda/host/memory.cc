#include "sim/cuda/host/memory.h"

#include <sys/mman.h>

#include <algorithm>

#include "sim/cuda/host/context.h"

namespace heddle::sim::cuda {
namespace {

constexpr uint64_t kMostHugeBytes = 256 << 20;
// A driver's pools grow by this much at a time.
constexpr uint64_t kPoolChunk = 32 << 20;

uint64_t inWholeChunks(uint64_t bytes) {
  return (bytes + kPoolChunk - 1) / kPoolChunk * kPoolChunk;
}

bool isInDeviceRange(Address address) { return address - kDeviceBase < kDeviceBase / 4; }

}  // namespace

// The spare byte keeps the next mapping from starting right behind this one.
void* allocateHostPages(uint64_t bytes) {
  void* pages = mmap(nullptr, bytes + 1, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(pages != MAP_FAILED, cudaErrorMemoryAllocation);
  // Huge pages save faults, but commit far more of a vast buffer than its user touches.
  if (bytes <= kMostHugeBytes) madvise(pages, bytes, MADV_HUGEPAGE);
  return pages;
}

void freeHostPages(void* pages, uint64_t bytes) { munmap(pages, bytes + 1); }

void MemoryPool::use(uint64_t bytes) {
  used += bytes;
  reserved = std::max(reserved, inWholeChunks(used));
  usedHigh = std::max(usedHigh, used);
  reservedHigh = std::max(reservedHigh, reserved);
}

void MemoryPool::trimTo(uint64_t bytes) {
  if (bytes < reserved) reserved = inWholeChunks(std::max(bytes, used));
}

Block& Memory::addBlock(MemoryKind kind, Address address, uint64_t bytes, unsigned flags) {
  return blocks_[address] = {address, bytes, kind, flags, nextId_++, &context().current()};
}

// The spare byte keeps the addresses from being handed out again when their memory is released.
Block& Memory::reserve(uint64_t bytes) {
  require(bytes <= device_.capacity(), cudaErrorMemoryAllocation);
  return addBlock(MemoryKind::Device, device_.reserve(bytes + 1, kTextureAlignment), bytes);
}

void Memory::back(const Block& block) {
  if (!device_.allocateAt(block.address, block.size)) {
    fail(cudaErrorMemoryAllocation, "the device has no room for a graph's allocation");
  }
  if (findsUninitialisedReads_) device_.trackWrites(block.address);
}

void Memory::setDeviceAccess(const Block& block, cudaMemAccessFlags access) {
  if (access == cudaMemAccessFlagsProtNone) return unback(block);
  device_.mapHost(pointerTo(block.address), block.size);
  device_.setWritable(block.address, access == cudaMemAccessFlagsProtReadWrite);
}

void Memory::setDeviceAccess(const MemoryPool& pool) {
  for (const auto& [address, block] : blocks_) {
    const auto ordered = block.ordered.lock();
    if (ordered != nullptr && &ordered->pool() == &pool)
      setDeviceAccess(block, pool.deviceAccess());
  }
}

void Memory::reset(const DriverContext& owner) {
  for (auto next = blocks_.begin(); next != blocks_.end();) {
    const Block& block = (next++)->second;
    if (block.owner == &owner && block.ordered.expired() && !block.isVariable) release(block);
  }
}

Block& Memory::allocate(MemoryKind kind, uint64_t bytes, unsigned flags) {
  if (kind != MemoryKind::Device) {
    void* pages = allocateHostPages(bytes + device_.padding());
    Block* block = map(kind, pages, bytes, flags);
    managedVariables_.erase(addressOf(pages));
    if (block != nullptr) {
      device_.setPadded(block->address);
      return *block;
    }
    freeHostPages(pages, bytes + device_.padding());
    fail(cudaErrorMemoryAllocation, "the program freed memory that is still registered with CUDA");
  }
  const std::optional<Address> address = device_.allocate(bytes);
  require(address.has_value(), cudaErrorMemoryAllocation);
  if (findsUninitialisedReads_) device_.trackWrites(*address);
  return addBlock(kind, *address, bytes, flags);
}

Block* Memory::map(MemoryKind kind, void* host, uint64_t bytes, unsigned flags) {
  if (find(addressOf(host)) != nullptr ||
      !device_.mapHost(host, bytes, kind == MemoryKind::Managed))
    return nullptr;
  ++hostBlocks_;
  if (bytes <= kFlagBytes) smallSharedBlocks_.insert(addressOf(host));
  if (kind == MemoryKind::Managed) managedVariables_.insert(addressOf(host));
  return &addBlock(kind, addressOf(host), bytes, flags);
}

void Memory::release(const Block& block) {
  const Address address = block.address;
  device_.release(address);
  managedVariables_.erase(address);
  smallSharedBlocks_.erase(address);
  if (block.kind != MemoryKind::Device) --hostBlocks_;
  const bool ownsPages = block.kind == MemoryKind::Pinned || block.kind == MemoryKind::Managed;
  if (ownsPages && !block.isVariable)
    freeHostPages(pointerTo(address), block.size + device_.padding());
  blocks_.erase(address);
}

void Memory::reset(const MemoryPool& ofGraphs) {
  for (auto next = blocks_.begin(); next != blocks_.end();) {
    const Block& block = (next++)->second;
    const auto ordered = block.ordered.lock();
    if (ordered != nullptr && ordered->isInUse() && &ordered->pool() != &ofGraphs) continue;
    if (ordered != nullptr) ordered->endUse();
    release(block);
  }
}

uint64_t Memory::bytesAwaitingFree(const MemoryPool& ofGraphs) const {
  uint64_t bytes = 0;
  for (const auto& [address, block] : blocks_) {
    const auto ordered = block.ordered.lock();
    const bool isFreed = ordered != nullptr && !ordered->isInUse() && &ordered->pool() != &ofGraphs;
    if (isFreed && block.kind == MemoryKind::Device) bytes += block.size;
  }
  return bytes;
}

Block* Memory::find(Address address) {
  auto after = blocks_.upper_bound(address);
  if (after == blocks_.begin()) return nullptr;
  Block& block = (--after)->second;
  return address - block.address < block.size ? &block : nullptr;
}

Block* Memory::startingAt(Address address) {
  const auto found = blocks_.find(address);
  return found == blocks_.end() ? nullptr : &found->second;
}

MemoryKind Memory::kindOf(Address address) {
  if (const Block* block = find(address)) return block->kind;
  return device_.find(address) != nullptr ? MemoryKind::Device : MemoryKind::Pageable;
}

std::optional<Allocation> Memory::allocationAt(Address address, uint64_t bytes) {
  const Allocation* found = device_.find(address);
  if (found == nullptr) {
    const Block* block = find(address);
    return block != nullptr ? std::optional(Allocation{block->address, block->size}) : std::nullopt;
  }
  Allocation whole = *found;
  // Kernels cannot write to a module's constants, but copies can.
  if (!whole.isWritable && find(address) == nullptr && !virtual_.isReserved(address)) {
    whole.isWritable = true;
  }
  while (!whole.contains(address, bytes)) {
    const Allocation* next = virtual_.continuationOf(whole);
    if (next == nullptr) break;
    whole.size += next->size;
    whole.isWritable &= next->isWritable;
  }
  return whole;
}

std::byte* Memory::hostView(Address address, uint64_t bytes) {
  const std::optional<Allocation> allocation = allocationAt(address, bytes);
  if (allocation && !allocation->contains(address, bytes)) return nullptr;
  if (allocation && allocation->host != nullptr) return allocation->hostAt(address);
  const bool isDevices = isInDeviceRange(address) || virtual_.isReserved(address);
  return isDevices ? nullptr : static_cast<std::byte*>(pointerTo(address));
}

std::shared_ptr<OrderedAllocation> OrderedAllocation::create(Memory& memory, uint64_t bytes,
                                                             std::shared_ptr<MemoryPool> pool,
                                                             MemoryKind kind) {
  const uint64_t most = pool->properties.maxSize;
  require(most == 0 || bytes <= most - std::min(most, pool->used), cudaErrorMemoryAllocation);
  Block& block = memory.allocate(kind, bytes);
  auto allocation = std::make_shared<OrderedAllocation>(memory, block, std::move(pool));
  block.ordered = allocation;
  return allocation;
}

std::shared_ptr<OrderedAllocation> OrderedAllocation::forGraph(Memory& memory, uint64_t bytes,
                                                               std::shared_ptr<MemoryPool> pool) {
  Block& block = memory.reserve(bytes);
  auto allocation = std::make_shared<OrderedAllocation>(memory, block, std::move(pool));
  block.ordered = allocation;
  allocation->comesAndGoes_ = true;
  allocation->setHeld(false);
  return allocation;
}

OrderedAllocation::OrderedAllocation(Memory& memory, Block& block, std::shared_ptr<MemoryPool> pool)
    : memory_(memory),
      address_(block.address),
      size_(block.size),
      blockId_(block.id),
      pool_(std::move(pool)) {
  setHeld(block.kind == MemoryKind::Device);
}

OrderedAllocation::~OrderedAllocation() {
  setHeld(false);
  if (block() != nullptr) memory_.release(*block());
}

// After a reset, the address may be another block's.
const Block* OrderedAllocation::block() const {
  const Block* found = memory_.startingAt(address_);
  return found != nullptr && found->id == blockId_ ? found : nullptr;
}

void OrderedAllocation::setHeld(bool isHeld) {
  if (std::exchange(isHeld_, isHeld) != isHeld) pool_->held += isHeld ? size_ : -size_;
}

void OrderedAllocation::noteAllocated() {
  if (!comesAndGoes_ || ++unfreed_ != 1 || block() == nullptr) return;
  memory_.back(*block());
  setHeld(true);
}

void OrderedAllocation::noteFreed() {
  if (!comesAndGoes_ || --unfreed_ != 0 || block() == nullptr) return;
  memory_.unback(*block());
  setHeld(false);
}

void OrderedAllocation::beginUse() {
  if (isInUse()) return;
  self_ = shared_from_this();
  pool_->use(size_);
}

void OrderedAllocation::endUse() {
  if (!isInUse()) return;
  pool_->used -= size_;
  self_.reset();
}

}  // namespace heddle::sim::cuda
