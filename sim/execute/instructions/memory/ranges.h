#pragma once

#include <memory>

#include "sim/execute/instructions/memory/addressing.h"

// Accesses to a whole range of a place, for instructions that are not one access to a lane.
namespace heddle::sim {

using SharedBytes = std::shared_ptr<std::vector<std::byte>>;

// Returns the micro-op's request for a line, if that is among its last kRecentLines, or a new one.
inline constexpr size_t kRecentLines = kWarpSize;
inline LineAccess& recentLineAccess(TimingRequest& request, uint64_t line, AccessKind kind) {
  std::vector<LineAccess>& lines = request.lines;
  for (size_t back = 1; back <= std::min(lines.size(), kRecentLines); ++back) {
    LineAccess& earlier = lines[lines.size() - back];
    if (earlier.line == line && earlier.kind == kind) return earlier;
  }
  return lines.emplace_back(LineAccess{.line = line, .kind = kind});
}

struct RangeAccess {
  Warp& warp;
  const Uop& uop;
  unsigned lane;
  bool skipsL1 = false;

  // As this SM sees it now, without taking time.
  void peek(const Place& place, void* to, size_t bytes) const;
  void read(const Place& place, void* to, size_t bytes) const;
  void write(const Place& place, const void* from, size_t bytes) const;
  void reduce(const Place& place, const void* from, size_t bytes, size_t elementBytes,
              AtomicFunction function) const;
  // Checks and charges an asynchronous access, whose data moves later.
  void start(const Place& place, size_t bytes, const Touch& touch) const;
};

// Writes the data of an asynchronous copy, whose time was charged as it issued. With a `reduction`,
// that combines each element with what is there.
void landBytes(Warp& warp, const Place& place, std::span<const std::byte> data,
               AtomicFunction reduction = nullptr, size_t elementBytes = 0);

// The read and the write of a bulk copy to global memory.
std::pair<Touch, Touch> bulkStoreTouches(const Warp& warp, bool reduces);

}  // namespace heddle::sim
