#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace heddle::sim {

// The 64 bits of an mbarrier in shared memory. An arrival returns them as its state.
struct Mbarrier {
  uint64_t expected : 20;
  uint64_t pending : 20;
  int64_t bytes : 23;
  uint64_t parity : 1;

  static Mbarrier at(const std::byte* host) {
    uint64_t bits = 0;
    std::memcpy(&bits, host, sizeof bits);
    return std::bit_cast<Mbarrier>(bits);
  }
};

}  // namespace heddle::sim
