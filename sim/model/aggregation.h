#pragma once

#include <cstddef>
#include <cstdint>

namespace heddle::sim {

// Which of a warp's lanes share one atomic operation on the machine (warp-aggregated atomics). Only
// timing depends on this, since every lane's update is still executed.
enum class Aggregation : uint8_t {
  None,
  ActiveLanes,  // The active lanes have one address, and one of them acts for all.
  FullWarp,     // The same holds, but only if all 32 lanes are active.
  SameWord,     // Shared memory itself counts the lanes that add 1 to each word.
};

// An atomic has only one address, which leaves this entry of Uop::offsets for its Aggregation.
inline constexpr size_t kAggregationOffset = 1;

}  // namespace heddle::sim
