#pragma once

#include "sim/execute/instructions/binding.h"

// Each of these chooses the handlers of one isa::Family, and returns nothing for a form that it
// cannot execute. They are grouped by the folder that defines them.
namespace heddle::sim {

// arithmetic/
MaybeBinding bindIntegerArithmetic(const BindRequest& request);
MaybeBinding bindCarryChain(const BindRequest& request);
MaybeBinding bindFloatArithmetic(const BindRequest& request);
MaybeBinding bindHalfArithmetic(const BindRequest& request);
MaybeBinding bindBitField(const BindRequest& request);
MaybeBinding bindLogic(const BindRequest& request);
MaybeBinding bindComparison(const BindRequest& request);
MaybeBinding bindMove(const BindRequest& request);
MaybeBinding bindConversion(const BindRequest& request);
MaybeBinding bindVideo(const BindRequest& request);

// memory/
MaybeBinding bindLoadStore(const BindRequest& request);
MaybeBinding bindAtomic(const BindRequest& request);
MaybeBinding bindClusterAddress(const BindRequest& request);
MaybeBinding bindHint(const BindRequest& request);
Binding bindSpill(bool stores);

// async/
MaybeBinding bindAsyncCopy(const BindRequest& request);
MaybeBinding bindTensorCopy(const BindRequest& request);
MaybeBinding bindTensorMap(const BindRequest& request);
MaybeBinding bindMbarrier(const BindRequest& request);

// sync/
MaybeBinding bindCollective(const BindRequest& request);
MaybeBinding bindBarrier(const BindRequest& request);
MaybeBinding bindWait(const BindRequest& request);

// control/
Binding bindControlFlow(Intrinsic intrinsic, VectorLevel level);
Binding bindSystemCall(Intrinsic intrinsic);
Binding bindSpecialRead(isa::SpecialRegister which, unsigned index, VectorLevel level);
Binding bindTrap();

// matrix/
MaybeBinding bindMatrixProduct(const BindRequest& request);
MaybeBinding bindWarpgroupProduct(const BindRequest& request);
MaybeBinding bindFragmentMove(const BindRequest& request);
MaybeBinding bindMatrixMove(const BindRequest& request);

// textures/
MaybeBinding bindTextureLookup(const BindRequest& request);
MaybeBinding bindTextureQuery(const BindRequest& request);
MaybeBinding bindSurfaceAccess(const BindRequest& request);

inline MaybeBinding touchingMemory(MaybeBinding binding) {
  if (binding) binding->effect = Effect::Memory;
  return binding;
}

}  // namespace heddle::sim
