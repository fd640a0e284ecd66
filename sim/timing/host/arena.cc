#include "sim/timing/host/arena.h"

#include <sys/mman.h>

#include <algorithm>

#include "sim/model/prefetch.h"

namespace heddle::sim {

constexpr size_t kMappingBytes = 64 << 20;

Arena::~Arena() {
  for (const std::span<std::byte> mapping : mappings_) munmap(mapping.data(), mapping.size());
}

void* Arena::do_allocate(size_t bytes, size_t alignment) {
  const std::lock_guard lock(mutex_);
  // Each allocation starts a line of the host's cache, so that two threads never write to the same.
  alignment = std::max(alignment, kHostLineBytes);
  used_ = (used_ + alignment - 1) / alignment * alignment;
  if (mappings_.empty() || used_ + bytes > mappings_.back().size()) {
    const size_t size = std::max(bytes, kMappingBytes);
    void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    madvise(pages, size, MADV_HUGEPAGE);
    mappings_.emplace_back(static_cast<std::byte*>(pages), size);
    used_ = 0;
  }
  used_ += bytes;
  return mappings_.back().data() + used_ - bytes;
}

}  // namespace heddle::sim
