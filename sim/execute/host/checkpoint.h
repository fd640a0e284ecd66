#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "sim/execute/memory/device_memory.h"

namespace heddle::sim {

// Global memory as it was before a batch, so that the batch can be taken back. Whichever thread is
// the first to write near some bytes saves them, and any others wait until it has.
class Checkpoint {
 public:
  static constexpr size_t kPageBytes = 4096;

  // One allocation's bytes on the host.
  struct Region {
    std::byte* begin = nullptr;
    std::byte* end = nullptr;
    bool isHosts = false;
    bool isManaged = false;
    std::atomic<bool> isWritten = false;  // by some batch of this launch
    // For each page: the batch that last saved a part of it, which parts, and a lock.
    std::unique_ptr<uint64_t[], void (*)(void*)> pages{nullptr, std::free};
  };

  // What one thread has saved.
  class Share {
   public:
    size_t bytes() const { return bytes_.size() + parts_.size() * sizeof(Part); }
    void restore() const;
    void clear();

   private:
    friend class Checkpoint;
    struct Part {
      std::byte* host;
      size_t bytes;
    };
    std::vector<Part> parts_;
    std::vector<std::byte> bytes_;
  };

  // `hostMayWrite` is DeviceOptions's.
  Checkpoint(const DeviceMemory& memory, const std::function<bool()>& hostMayWrite)
      : memory_(memory), hostMayWrite_(hostMayWrite) {}

  // These are for the time between batches.
  void forgetRegions() { regions_.clear(); }
  void noteHostRan() { hostIsStopped_.reset(); }
  void beginBatch() { ++batch_; }

  uint32_t batch() const { return batch_; }
  // Returns null for memory that may be mapped at several addresses.
  Region* regionAt(const std::byte* host);
  // Throws OutOfTurn if the host could see a write to the region, or make one of its own there.
  void prepareToWrite(Region& region);
  // Makes sure that the bytes are saved, and returns the end of those that now are. With
  // `toPageEnd`, it saves the rest of their last page too, which is quicker for a stream of writes.
  std::byte* save(Region& region, std::byte* begin, std::byte* end, bool toPageEnd, Share& share);

 private:
  // `parts` has a bit for each part to save, of the page that is about to be `written`.
  void saveParts(Region& region, std::byte* written, uint32_t parts, Share& share) const;

  const DeviceMemory& memory_;
  const std::function<bool()>& hostMayWrite_;
  uint32_t batch_ = 0;
  std::mutex mutex_;  // for those below
  std::map<const std::byte*, Region> regions_;
  std::optional<bool> hostIsStopped_;
};

}  // namespace heddle::sim
