#include "sim/semantics/semantics.h"

#include "sim/semantics/families.h"

namespace heddle::sim {

std::optional<Binding> bindComputation(const BindRequest& request) {
  using enum isa::Opcode;
  const isa::Operation& operation = request.operation;
  // clang-format off
  switch (operation.opcode) {
    case Add: case Sub: case Mad:
      if (operation.has(isa::Modifier::Cc)) return semantics::bindCarryChain(request);
      [[fallthrough]];
    case Mul: case Div: case Abs: case Neg: case Min: case Max:
      return isFloat(operation.type()) ? semantics::bindFloatArithmetic(request)
                                       : semantics::bindIntegerArithmetic(request);
    case Mul24: case Mad24: case Sad: case Rem: case Dp4a: case Dp2a:
      return semantics::bindIntegerArithmetic(request);
    case Addc: case Subc: case Madc:
      return semantics::bindCarryChain(request);
    case Copysign: case Fma: case Rcp: case Sqrt: case Rsqrt: case Sin: case Cos: case Lg2:
    case Ex2: case Tanh:
      return semantics::bindFloatArithmetic(request);
    case Popc: case Clz: case Bfind: case Fns: case Brev: case Bfe: case Bfi: case Szext: case Bmsk:
      return semantics::bindBitField(request);
    case And: case Or: case Xor: case Cnot: case Lop3: case Shf: case Shl: case Shr:
      return semantics::bindLogic(request);
    case Set: case Setp: case Testp:
      return semantics::bindComparison(request);
    case Mov: case Selp: case Slct: case Prmt:
      return semantics::bindMove(request);
    case Cvt: case CvtPack:
      return semantics::bindConversion(request);
    case Vadd: case Vsub: case Vabsdiff: case Vmin: case Vmax: case Vshl: case Vshr: case Vmad:
    case Vset: case Vadd2: case Vsub2: case Vavrg2: case Vabsdiff2: case Vmin2: case Vmax2:
    case Vset2: case Vadd4: case Vsub4: case Vavrg4: case Vabsdiff4: case Vmin4: case Vmax4:
    case Vset4:
      return semantics::bindVideo(request);
    case Mma: case WmmaMma:
      return semantics::bindMatrixProduct(request);
    case WgmmaMmaAsync:
      return semantics::bindWarpgroupProduct(request);
    case WmmaLoadA: case WmmaLoadB: case WmmaLoadC: case WmmaStoreD:
      return semantics::bindFragmentMove(request);
    case Ldmatrix: case Stmatrix: case Movmatrix:
      return semantics::bindMatrixMove(request);
    case Tex: case Tld4:
      return semantics::bindTextureLookup(request);
    case Txq: case Suq: case Istypep:
      return semantics::bindTextureQuery(request);
    case Suld: case Sust: case Sured:
      return semantics::bindSurfaceAccess(request);

    // These belong to the decoder or the executor, or came after sm_90.
    case Shfl: case Ld: case Ldu: case St: case StAsync: case StBulk: case MultimemLdReduce:
    case MultimemSt: case MultimemRed: case Prefetch: case Prefetchu: case Applypriority:
    case Discard: case Isspacep: case Cvta: case Mapa: case Getctarank: case CpAsync:
    case CpAsyncCommitGroup: case CpAsyncWaitGroup: case CpAsyncWaitAll: case CpAsyncMbarrierArrive:
    case CpAsyncBulk: case CpReduceAsyncBulk: case CpAsyncBulkPrefetch: case CpAsyncBulkTensor:
    case CpReduceAsyncBulkTensor: case CpAsyncBulkPrefetchTensor: case CpAsyncBulkCommitGroup:
    case CpAsyncBulkWaitGroup: case TensormapReplace: case TensormapCpFenceproxy: case Bra:
    case BrxIdx: case Call: case Ret: case Exit: case Bar: case Barrier: case BarWarpSync:
    case BarrierClusterArrive: case BarrierClusterWait: case Membar: case Fence: case Atom:
    case Red: case RedAsync: case Vote: case Match: case Redux: case Griddepcontrol: case Elect:
    case MbarrierInit: case MbarrierInval: case MbarrierExpectTx: case MbarrierCompleteTx:
    case MbarrierArrive: case MbarrierArriveDrop: case MbarrierTestWait: case MbarrierTryWait:
    case MbarrierPendingCount: case ClusterlaunchcontrolTryCancel:
    case ClusterlaunchcontrolQueryCancel: case WgmmaFence: case WgmmaCommitGroup:
    case WgmmaWaitGroup: case Tcgen05Alloc: case Tcgen05Dealloc: case Tcgen05RelinquishAllocPermit:
    case Tcgen05Ld: case Tcgen05St: case Tcgen05WaitLd: case Tcgen05WaitSt: case Tcgen05Cp:
    case Tcgen05Shift: case Tcgen05Mma: case Tcgen05FenceBeforeThreadSync:
    case Tcgen05FenceAfterThreadSync: case Tcgen05Commit: case Stacksave: case Stackrestore:
    case Alloca: case Brkpt: case Nanosleep: case Pmevent: case Trap: case Setmaxnreg:
    case Activemask: case Createpolicy: case Not:
      break;
  }
  // clang-format on
  return {};
}

}  // namespace heddle::sim
