#pragma once

#include <cstdint>

#include "isa/operation.h"

// The hints with which an access asks a cache to keep its lines for a shorter or a longer time.
namespace heddle::sim {

enum class Eviction : uint8_t { Normal, First, Last };

// `.cs` and `.lu` mark streaming data in both caches. A line that is not to be allocated still
// needs room for its data on the way, so it counts as the first to be evicted.
inline Eviction l1EvictionOf(const isa::Operation& operation) {
  using enum isa::Modifier;
  if (operation.modifiers.hasAny({Cs, Lu, L1EvictFirst, L1NoAllocate})) return Eviction::First;
  return operation.has(L1EvictLast) ? Eviction::Last : Eviction::Normal;
}

inline Eviction l2EvictionOf(const isa::Operation& operation) {
  using enum isa::Modifier;
  if (operation.modifiers.hasAny({Cs, Lu, L2EvictFirst})) return Eviction::First;
  return operation.has(L2EvictLast) ? Eviction::Last : Eviction::Normal;
}

}  // namespace heddle::sim
