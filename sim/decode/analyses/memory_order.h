#pragma once

#include <array>
#include <vector>

#include "sim/decode/ir/routine.h"

namespace heddle::sim::decode {

// The scheduler's alias analysis, which says which of a region's memory accesses and collectives
// must keep their order.
//
// Atomics, volatile accesses and collectives keep their order with each other, with every store and
// with earlier loads. Like ptxas, this lets a later plain load pass those that cannot affect it. A
// read-only load passes everything but an acquire, a release or an .mmio access.
class MemoryOrder {
 public:
  struct Access {
    uint32_t node = 0;
    isa::StateSpace space = isa::StateSpace::Generic;
    // Two accesses have the same base if the same nodes last wrote the same address registers. They
    // are then compared by their bytes. A size of 0 means that the bytes are unknown.
    std::array<Operand, 2> base;
    std::array<uint32_t, 2> baseWriters{};
    int64_t offset = 0;
    uint32_t size = 0;
  };

  // Adds the region's next access, and returns the earlier nodes that it must follow.
  const std::vector<uint32_t>& add(const OperationInfo& operation, const Access& access);

 private:
  void follow(const std::vector<Access>& earlier, const Access& access);
  isa::StateSpace spaceHeldBack(const OperationInfo& operation, const Access& access) const;

  std::vector<Access> loads_;
  std::vector<Access> stores_;        // every access that is not a plain load
  std::vector<Access> loadBarriers_;  // the same, each in the space where it holds loads back
  std::vector<uint32_t> readOnly_;
  uint32_t lastOrdering_ = kNone;  // the last acquire, release or .mmio access
  bool hasGlobalWrite_ = false;
  std::vector<uint32_t> followed_;
};

}  // namespace heddle::sim::decode
