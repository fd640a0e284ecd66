#pragma once

#include <memory_resource>
#include <mutex>
#include <span>
#include <vector>

namespace heddle::sim {

// Host memory for the state that every window passes over, which is tens of megabytes for a large
// GPU. It is in huge pages, which cost the host few page faults and TLB misses. Nothing is freed
// before the end, so it suits what is reused and only grows. What it gives out is all zeros.
class Arena final : public std::pmr::memory_resource {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() override;

 private:
  void* do_allocate(size_t bytes, size_t alignment) override;
  void do_deallocate(void* /*memory*/, size_t /*bytes*/, size_t /*alignment*/) override {}
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::mutex mutex_;
  std::vector<std::span<std::byte>> mappings_;
  size_t used_ = 0;  // This much of the last mapping is taken.
};

}  // namespace heddle::sim
