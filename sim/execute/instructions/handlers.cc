#include "sim/execute/instructions/handlers.h"

#include "sim/execute/check/checker.h"

namespace heddle::sim {

using isa::Modifier;

bool scopeExceedsBlock(const isa::Operation& operation) {
  return operation.modifiers.hasAny(
      {Modifier::Cluster, Modifier::Gpu, Modifier::Gl, Modifier::Sys});
}

void noteFence(const Warp& warp) { Checker::of(warp).fence(warp); }

bool releasesBeyondBlock(const isa::Operation& operation) {
  const bool isAtomic = traitsOf(operation.opcode).family == isa::Family::Atomic;
  const bool beyond = isAtomic ? !operation.has(Modifier::Cta) : scopeExceedsBlock(operation);
  return beyond && operation.modifiers.hasAny({Modifier::Release, Modifier::AcqRel});
}

}  // namespace heddle::sim
