#pragma once

#include <memory>

#include "sim/execute/instructions/memory/addressing.h"

// Accesses to a whole range of a place, for instructions that are not one access to a lane.
namespace heddle::sim {

using SharedBytes = std::shared_ptr<std::vector<std::byte>>;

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
