#include "sim/execute/bind.h"

#include "sim/execute/instructions/families.h"

namespace heddle::sim {
namespace {

using isa::Family;
using isa::Modifier;

MaybeBinding bindArithmetic(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  if (operation.has(Modifier::Cc) || traitsOf(operation.opcode).readsCarry)
    return bindCarryChain(request);
  return isFloat(operation.type()) ? bindFloatArithmetic(request) : bindIntegerArithmetic(request);
}

MaybeBinding withEffect(MaybeBinding binding, Effect effect) {
  if (binding) binding->effect = effect;
  return binding;
}

// A matrix is spread over the registers of all 32 lanes, so they must run the instruction together.
MaybeBinding onWholeWarp(const MaybeBinding& binding) {
  const bool touchesMemory = binding && binding->effect == Effect::Memory;
  return withEffect(binding, touchesMemory ? Effect::WholeWarpMemory : Effect::WholeWarp);
}

Binding handlerOf(Intrinsic intrinsic, VectorLevel level) {
  switch (intrinsic) {
    case Intrinsic::SpillLoad:
    case Intrinsic::SpillStore:
      return bindSpill(intrinsic == Intrinsic::SpillStore);
    case Intrinsic::SlowPath:
      return {};
    case Intrinsic::Printf:
    case Intrinsic::Malloc:
    case Intrinsic::Free:
    case Intrinsic::AssertFail:
      return bindSystemCall(intrinsic);
    default:
      return bindControlFlow(intrinsic, level);
  }
}

}  // namespace

MaybeBinding bindInstruction(const BindRequest& request) {
  // clang-format off
  switch (traitsOf(request.operation.opcode).family) {
    case Family::Arithmetic:        return bindArithmetic(request);
    case Family::BitField:          return bindBitField(request);
    case Family::Logic:             return bindLogic(request);
    case Family::Comparison:        return bindComparison(request);
    case Family::Move:              return bindMove(request);
    case Family::Conversion:        return bindConversion(request);
    case Family::Video:             return bindVideo(request);
    case Family::LoadStore:         return bindLoadStore(request);
    case Family::Atomic:            return bindAtomic(request);
    case Family::ClusterAddress:    return bindClusterAddress(request);
    case Family::Hint:              return bindHint(request);
    case Family::AsyncCopy:         return bindAsyncCopy(request);
    case Family::TensorCopy:        return bindTensorCopy(request);
    case Family::TensorMap:         return bindTensorMap(request);
    case Family::Mbarrier:          return bindMbarrier(request);
    case Family::Collective:        return bindCollective(request);
    case Family::Barrier:           return bindBarrier(request);
    case Family::Wait:              return bindWait(request);
    case Family::MatrixProduct:     return onWholeWarp(bindMatrixProduct(request));
    case Family::FragmentMove:      return onWholeWarp(bindFragmentMove(request));
    case Family::MatrixMove:        return onWholeWarp(bindMatrixMove(request));
    case Family::TextureLookup:     return bindTextureLookup(request);
    case Family::TextureQuery:      return bindTextureQuery(request);
    case Family::SurfaceAccess:     return bindSurfaceAccess(request);
    case Family::Trap:              return bindTrap();
    case Family::WarpgroupProduct:
      return withEffect(bindWarpgroupProduct(request), Effect::WholeWarpAsync);
    case Family::Lowered:
    case Family::Unimplemented:
      break;
  }
  // clang-format on
  return {};
}

Binding bindIntrinsic(Intrinsic intrinsic, VectorLevel level) {
  Binding binding = handlerOf(intrinsic, level);
  binding.intrinsic = intrinsic;
  return binding;
}

Binding bindSpecialRegister(isa::SpecialRegister which, unsigned index, VectorLevel level) {
  Binding binding = bindSpecialRead(which, index, level);
  const bool readsClock = binding.effect == Effect::Control;
  binding.intrinsic = readsClock ? Intrinsic::ReadClock : Intrinsic::ReadSpecialRegister;
  return binding;
}

}  // namespace heddle::sim
