#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/execute/memory/device_memory.h"

namespace heddle::sim {

// What an untimed run has overwritten, so that the run can be taken back and made again with
// timing. Everything that writes to global memory without timing must call `beforeKernelWrite`
// first.
class UndoLog {
 public:
  // Is thrown in place of a write that could not be taken back.
  struct Refusal {};

  explicit UndoLog(const DeviceMemory& memory) : memory_(memory) {}

  // Refuses if the host may be watching: any write to pinned memory, and a volatile or atomic one
  // to managed memory.
  void beforeKernelWrite(std::byte* host, size_t bytes, bool isStrong);
  // Saves the bytes as they are now. Refuses if the log is full.
  void save(std::byte* host, size_t bytes);

  // Both leave the log empty.
  void undo();
  void forget();
  // Changes whenever the log is emptied.
  uint32_t generation() const { return generation_; }

 private:
  struct Range {
    std::byte* host = nullptr;
    size_t bytes = 0;
    bool operator==(const Range&) const = default;
  };

  const DeviceMemory& memory_;
  std::vector<Range> ranges_;
  std::vector<std::byte> saved_;
  std::array<Range, 256> recent_{};  // by a hash, so that a loop saves its target only once
  uint32_t generation_ = 1;
};

}  // namespace heddle::sim
