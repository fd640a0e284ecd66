#pragma once

#include <array>
#include <vector>

#include "sim/decode/ir/routine.h"

namespace heddle::sim::decode {

// Which of a region's memory accesses and collectives must keep their order.
//
// Atomics, volatile accesses and collectives keep theirs with each other and with every store.
// Like ptxas, this lets a plain load start ahead of those that cannot affect it.
class MemoryOrder {
 public:
  struct Access {
    uint32_t node = 0;
    isa::StateSpace space = isa::StateSpace::Generic;
    // Accesses with equal bases are compared by their bytes. A size of 0 is unknown.
    std::array<Operand, 2> base;
    std::array<uint32_t, 2> baseWriters{};
    int64_t offset = 0;
    uint32_t size = 0;
  };

  // Returns the earlier nodes that it must follow.
  const std::vector<uint32_t>& add(const OperationInfo& operation, const Access& access);

 private:
  void follow(const std::vector<Access>& earlier, const Access& access);
  isa::StateSpace reachOf(const OperationInfo& operation, const Access& access) const;

  std::vector<Access> loads_;
  std::vector<Access> stores_;        // with all else that is no plain load
  std::vector<Access> loadBarriers_;  // the same, in the spaces in which they hold loads back
  std::vector<uint32_t> readOnly_;
  uint32_t lastOrdering_ = kNone;
  bool hasGlobalWrite_ = false;
  std::vector<uint32_t> followed_;
};

}  // namespace heddle::sim::decode
