#pragma once

#include "sim/semantics/each_lane.h"

// What bindComputation dispatches to. Each knows only the opcodes of its own family.
namespace heddle::sim::semantics {

MaybeBinding bindIntegerArithmetic(const BindRequest& request);
MaybeBinding bindCarryChain(const BindRequest& request);
MaybeBinding bindLogic(const BindRequest& request);
MaybeBinding bindBitField(const BindRequest& request);
MaybeBinding bindMove(const BindRequest& request);
MaybeBinding bindComparison(const BindRequest& request);
MaybeBinding bindFloatArithmetic(const BindRequest& request);
MaybeBinding bindHalfArithmetic(const BindRequest& request);
MaybeBinding bindConversion(const BindRequest& request);
MaybeBinding bindVideo(const BindRequest& request);
MaybeBinding bindMatrixProduct(const BindRequest& request);
MaybeBinding bindWarpgroupProduct(const BindRequest& request);
MaybeBinding bindMatrixMove(const BindRequest& request);
MaybeBinding bindFragmentMove(const BindRequest& request);
MaybeBinding bindTextureLookup(const BindRequest& request);
MaybeBinding bindTextureQuery(const BindRequest& request);
MaybeBinding bindSurfaceAccess(const BindRequest& request);

inline MaybeBinding touchingMemory(MaybeBinding binding) {
  if (binding) binding->effect = Effect::Memory;
  return binding;
}

}  // namespace heddle::sim::semantics
