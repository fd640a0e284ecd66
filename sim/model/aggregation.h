#pragma once

#include <cstddef>
#include <cstdint>

namespace heddle::sim {

// Which of a warp's lanes the machine serves with one atomic operation. Only timing depends on it,
// since every lane's update is still executed.
enum class Aggregation : uint8_t {
  None,
  ActiveLanes,  // one lane acts for all, which share the address
  FullWarp,     // likewise, but only if all 32 take part
  SameWord,     // shared memory counts the lanes at each word
};

// An atomic has one address, so its Aggregation is in this entry of Uop::offsets.
inline constexpr size_t kAggregationOffset = 1;

}  // namespace heddle::sim
