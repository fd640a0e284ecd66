#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>

#include "isa/opcode_traits.h"

// One row for each opcode: its enumerator, its name in PTX, its family, its behaviour, and then any
// other member of OpcodeTraits. Nothing depends on the order of the rows. An opcode's syntax is in
// isa/table.
// clang-format off
#define HEDDLE_OPCODES(X) \
  X(Add, "add", Arithmetic, Pure, .flop = 1) \
  X(Sub, "sub", Arithmetic, Pure, .flop = 1) \
  X(Mul, "mul", Arithmetic, Pure, .flop = 1) \
  X(Mad, "mad", Arithmetic, Pure, .flop = 2) \
  X(Mul24, "mul24", Arithmetic, Pure) \
  X(Mad24, "mad24", Arithmetic, Pure) \
  X(Sad, "sad", Arithmetic, Pure) \
  X(Div, "div", Arithmetic, Pure) \
  X(Rem, "rem", Arithmetic, Pure) \
  X(Abs, "abs", Arithmetic, Pure) \
  X(Neg, "neg", Arithmetic, Pure) \
  X(Min, "min", Arithmetic, Pure) \
  X(Max, "max", Arithmetic, Pure) \
  X(Popc, "popc", BitField, Pure) \
  X(Clz, "clz", BitField, Pure) \
  X(Bfind, "bfind", BitField, Pure) \
  X(Fns, "fns", BitField, Pure) \
  X(Brev, "brev", BitField, Pure) \
  X(Bfe, "bfe", BitField, Pure) \
  X(Bfi, "bfi", BitField, Pure) \
  X(Szext, "szext", BitField, Pure) \
  X(Bmsk, "bmsk", BitField, Pure) \
  X(Dp4a, "dp4a", Arithmetic, Pure) \
  X(Dp2a, "dp2a", Arithmetic, Pure) \
  X(Addc, "addc", Arithmetic, Pure, .readsCarry = true) \
  X(Subc, "subc", Arithmetic, Pure, .readsCarry = true) \
  X(Madc, "madc", Arithmetic, Pure, .readsCarry = true) \
  X(Testp, "testp", Comparison, Pure) \
  X(Copysign, "copysign", Arithmetic, Pure) \
  X(Fma, "fma", Arithmetic, Pure, .flop = 2) \
  X(Rcp, "rcp", Arithmetic, Pure) \
  X(Sqrt, "sqrt", Arithmetic, Pure) \
  X(Rsqrt, "rsqrt", Arithmetic, Pure) \
  X(Sin, "sin", Arithmetic, Pure) \
  X(Cos, "cos", Arithmetic, Pure) \
  X(Lg2, "lg2", Arithmetic, Pure) \
  X(Ex2, "ex2", Arithmetic, Pure) \
  X(Tanh, "tanh", Arithmetic, Pure) \
  X(Set, "set", Comparison, Pure) \
  X(Setp, "setp", Comparison, Pure) \
  X(Selp, "selp", Move, Pure) \
  X(Slct, "slct", Move, Pure) \
  X(And, "and", Logic, Pure) \
  X(Or, "or", Logic, Pure) \
  X(Xor, "xor", Logic, Pure) \
  X(Not, "not", Lowered, Pure) \
  X(Cnot, "cnot", Logic, Pure) \
  X(Lop3, "lop3", Logic, Pure) \
  X(Shf, "shf", Logic, Pure) \
  X(Shl, "shl", Logic, Pure) \
  X(Shr, "shr", Logic, Pure) \
  X(Mov, "mov", Move, Pure) \
  X(Shfl, "shfl", Collective, Collective, .convergent = true) \
  X(Prmt, "prmt", Move, Pure) \
  X(Ld, "ld", LoadStore, Load) \
  X(Ldu, "ldu", LoadStore, Load) \
  X(St, "st", LoadStore, Store) \
  X(StAsync, "st.async", AsyncCopy, Ordered, .feature = "clusters") \
  X(StBulk, "st.bulk", Unimplemented, Ordered) \
  X(MultimemLdReduce, "multimem.ld_reduce", Unimplemented, Ordered) \
  X(MultimemSt, "multimem.st", Unimplemented, Ordered) \
  X(MultimemRed, "multimem.red", Unimplemented, Ordered) \
  X(Prefetch, "prefetch", Hint, Ordered) \
  X(Prefetchu, "prefetchu", Hint, Ordered) \
  X(Applypriority, "applypriority", Hint, Ordered) \
  X(Discard, "discard", Hint, Ordered) \
  X(Createpolicy, "createpolicy", Lowered, Ordered) \
  X(Isspacep, "isspacep", Lowered, Ordered) \
  X(Cvta, "cvta", Lowered, Ordered) \
  X(Cvt, "cvt", Conversion, Pure) \
  X(CvtPack, "cvt.pack", Conversion, Pure) \
  X(Mapa, "mapa", ClusterAddress, Pure, .feature = "clusters") \
  X(Getctarank, "getctarank", ClusterAddress, Pure, .feature = "clusters") \
  X(CpAsync, "cp.async", AsyncCopy, Store, .feature = "async_copy") \
  X(CpAsyncCommitGroup, "cp.async.commit_group", Wait, Ordered, .feature = "async_copy") \
  X(CpAsyncWaitGroup, "cp.async.wait_group", Wait, Ordered, .feature = "async_copy") \
  X(CpAsyncWaitAll, "cp.async.wait_all", Wait, Ordered, .feature = "async_copy") \
  X(CpAsyncMbarrierArrive, "cp.async.mbarrier.arrive", Mbarrier, Ordered, .feature = "async_copy") \
  X(CpAsyncBulk, "cp.async.bulk", AsyncCopy, Ordered, .feature = "bulk_copy") \
  X(CpReduceAsyncBulk, "cp.reduce.async.bulk", AsyncCopy, Ordered, .feature = "bulk_copy") \
  X(CpAsyncBulkPrefetch, "cp.async.bulk.prefetch", Hint, Ordered, .feature = "bulk_copy") \
  X(CpAsyncBulkTensor, "cp.async.bulk.tensor", TensorCopy, Ordered, .feature = "bulk_copy") \
  X(CpReduceAsyncBulkTensor, "cp.reduce.async.bulk.tensor", TensorCopy, Ordered, .feature = "bulk_copy") \
  X(CpAsyncBulkPrefetchTensor, "cp.async.bulk.prefetch.tensor", Hint, Ordered, .feature = "bulk_copy") \
  X(CpAsyncBulkCommitGroup, "cp.async.bulk.commit_group", Wait, Ordered, .feature = "bulk_copy") \
  X(CpAsyncBulkWaitGroup, "cp.async.bulk.wait_group", Wait, Ordered, .feature = "bulk_copy") \
  X(TensormapReplace, "tensormap.replace", TensorMap, Ordered, .feature = "bulk_copy") \
  X(TensormapCpFenceproxy, "tensormap.cp_fenceproxy", TensorMap, Ordered, .feature = "bulk_copy") \
  X(Tex, "tex", TextureLookup, Load, .takesHandle = true) \
  X(Tld4, "tld4", TextureLookup, Load, .takesHandle = true) \
  X(Txq, "txq", TextureQuery, Load, .takesHandle = true) \
  X(Istypep, "istypep", TextureQuery, Pure, .takesHandle = true) \
  X(Suld, "suld", SurfaceAccess, Load, .takesHandle = true) \
  X(Sust, "sust", SurfaceAccess, Store, .takesHandle = true) \
  X(Sured, "sured", SurfaceAccess, Ordered, .takesHandle = true) \
  X(Suq, "suq", TextureQuery, Load, .takesHandle = true) \
  X(Bra, "bra", Lowered, Ordered) \
  X(BrxIdx, "brx.idx", Lowered, Ordered) \
  X(Call, "call", Lowered, Ordered) \
  X(Ret, "ret", Lowered, Ordered) \
  X(Exit, "exit", Lowered, Ordered) \
  X(Bar, "bar", Barrier, Ordered, .convergent = true) \
  X(Barrier, "barrier", Barrier, Ordered, .convergent = true) \
  X(BarWarpSync, "bar.warp.sync", Collective, Ordered, .convergent = true) \
  X(BarrierClusterArrive, "barrier.cluster.arrive", Barrier, Ordered, .convergent = true, .feature = "clusters") \
  X(BarrierClusterWait, "barrier.cluster.wait", Barrier, Ordered, .convergent = true, .feature = "clusters") \
  X(Membar, "membar", Wait, Ordered, .mayWait = true) \
  X(Fence, "fence", Wait, Ordered, .mayWait = true) \
  X(Atom, "atom", Atomic, Ordered, .mayWait = true) \
  X(Red, "red", Atomic, Ordered) \
  X(RedAsync, "red.async", AsyncCopy, Ordered, .feature = "clusters") \
  X(Vote, "vote", Collective, Collective, .convergent = true) \
  X(Match, "match", Collective, Collective, .convergent = true) \
  X(Activemask, "activemask", Collective, Collective, .convergent = true) \
  X(Redux, "redux", Collective, Collective, .convergent = true, .feature = "warp_reduce") \
  X(Griddepcontrol, "griddepcontrol", Hint, Ordered) \
  X(Elect, "elect", Collective, Collective, .convergent = true, .feature = "elect") \
  X(MbarrierInit, "mbarrier.init", Mbarrier, Ordered, .feature = "mbarrier") \
  X(MbarrierInval, "mbarrier.inval", Mbarrier, Ordered, .feature = "mbarrier") \
  X(MbarrierExpectTx, "mbarrier.expect_tx", Mbarrier, Ordered, .feature = "mbarrier") \
  X(MbarrierCompleteTx, "mbarrier.complete_tx", Mbarrier, Ordered, .feature = "mbarrier") \
  X(MbarrierArrive, "mbarrier.arrive", Mbarrier, Ordered, .feature = "mbarrier") \
  X(MbarrierArriveDrop, "mbarrier.arrive_drop", Mbarrier, Ordered, .feature = "mbarrier") \
  X(MbarrierTestWait, "mbarrier.test_wait", Mbarrier, Ordered, .mayWait = true, .feature = "mbarrier") \
  X(MbarrierTryWait, "mbarrier.try_wait", Mbarrier, Ordered, .mayWait = true, .feature = "mbarrier") \
  X(MbarrierPendingCount, "mbarrier.pending_count", Mbarrier, Ordered, .feature = "mbarrier") \
  X(ClusterlaunchcontrolTryCancel, "clusterlaunchcontrol.try_cancel", Unimplemented, Ordered) \
  X(ClusterlaunchcontrolQueryCancel, "clusterlaunchcontrol.query_cancel", Unimplemented, Ordered) \
  X(WmmaLoadA, "wmma.load.a", FragmentMove, Load, .convergent = true, .feature = "tensor_cores") \
  X(WmmaLoadB, "wmma.load.b", FragmentMove, Load, .convergent = true, .feature = "tensor_cores") \
  X(WmmaLoadC, "wmma.load.c", FragmentMove, Load, .convergent = true, .feature = "tensor_cores") \
  X(WmmaStoreD, "wmma.store.d", FragmentMove, Store, .convergent = true, .feature = "tensor_cores") \
  X(WmmaMma, "wmma.mma", MatrixProduct, Pure, .convergent = true, .feature = "tensor_cores") \
  X(Mma, "mma", MatrixProduct, Pure, .convergent = true, .feature = "tensor_cores") \
  X(Ldmatrix, "ldmatrix", MatrixMove, Load, .convergent = true, .feature = "matrix_load") \
  X(Stmatrix, "stmatrix", MatrixMove, Store, .convergent = true, .feature = "matrix_store") \
  X(Movmatrix, "movmatrix", MatrixMove, Pure, .convergent = true, .feature = "matrix_load") \
  X(WgmmaMmaAsync, "wgmma.mma_async", WarpgroupProduct, Ordered, .convergent = true, .feature = "wgmma") \
  X(WgmmaFence, "wgmma.fence", Hint, Ordered, .convergent = true, .feature = "wgmma") \
  X(WgmmaCommitGroup, "wgmma.commit_group", Barrier, Ordered, .convergent = true, .feature = "wgmma") \
  X(WgmmaWaitGroup, "wgmma.wait_group", Wait, Ordered, .convergent = true, .feature = "wgmma") \
  X(Tcgen05Alloc, "tcgen05.alloc", Unimplemented, Ordered, .feature = "tcgen05") \
  X(Tcgen05Dealloc, "tcgen05.dealloc", Unimplemented, Ordered, .feature = "tcgen05") \
  X(Tcgen05RelinquishAllocPermit, "tcgen05.relinquish_alloc_permit", Unimplemented, Ordered, .feature = "tcgen05") \
  X(Tcgen05Ld, "tcgen05.ld", Unimplemented, Ordered, .feature = "tcgen05") \
  X(Tcgen05St, "tcgen05.st", Unimplemented, Ordered, .feature = "tcgen05") \
  X(Tcgen05WaitLd, "tcgen05.wait::ld", Unimplemented, Ordered, .feature = "tcgen05") \
  X(Tcgen05WaitSt, "tcgen05.wait::st", Unimplemented, Ordered, .feature = "tcgen05") \
  X(Tcgen05Cp, "tcgen05.cp", Unimplemented, Ordered, .feature = "tcgen05") \
  X(Tcgen05Shift, "tcgen05.shift", Unimplemented, Ordered, .feature = "tcgen05") \
  X(Tcgen05Mma, "tcgen05.mma", Unimplemented, Ordered, .feature = "tcgen05") \
  X(Tcgen05FenceBeforeThreadSync, "tcgen05.fence::before_thread_sync", Unimplemented, Ordered, .feature = "tcgen05") \
  X(Tcgen05FenceAfterThreadSync, "tcgen05.fence::after_thread_sync", Unimplemented, Ordered, .feature = "tcgen05") \
  X(Tcgen05Commit, "tcgen05.commit", Unimplemented, Ordered, .feature = "tcgen05") \
  X(Stacksave, "stacksave", Lowered, Ordered) \
  X(Stackrestore, "stackrestore", Lowered, Ordered) \
  X(Alloca, "alloca", Lowered, Ordered) \
  X(Vadd, "vadd", Video, Pure) \
  X(Vsub, "vsub", Video, Pure) \
  X(Vabsdiff, "vabsdiff", Video, Pure) \
  X(Vmin, "vmin", Video, Pure) \
  X(Vmax, "vmax", Video, Pure) \
  X(Vshl, "vshl", Video, Pure) \
  X(Vshr, "vshr", Video, Pure) \
  X(Vmad, "vmad", Video, Pure) \
  X(Vset, "vset", Video, Pure) \
  X(Vadd2, "vadd2", Video, Pure) \
  X(Vsub2, "vsub2", Video, Pure) \
  X(Vavrg2, "vavrg2", Video, Pure) \
  X(Vabsdiff2, "vabsdiff2", Video, Pure) \
  X(Vmin2, "vmin2", Video, Pure) \
  X(Vmax2, "vmax2", Video, Pure) \
  X(Vset2, "vset2", Video, Pure) \
  X(Vadd4, "vadd4", Video, Pure) \
  X(Vsub4, "vsub4", Video, Pure) \
  X(Vavrg4, "vavrg4", Video, Pure) \
  X(Vabsdiff4, "vabsdiff4", Video, Pure) \
  X(Vmin4, "vmin4", Video, Pure) \
  X(Vmax4, "vmax4", Video, Pure) \
  X(Vset4, "vset4", Video, Pure) \
  X(Brkpt, "brkpt", Trap, Ordered) \
  X(Nanosleep, "nanosleep", Wait, Ordered, .mayWait = true) \
  X(Pmevent, "pmevent", Hint, Ordered) \
  X(Trap, "trap", Trap, Ordered) \
  X(Setmaxnreg, "setmaxnreg", Hint, Ordered, .convergent = true)
// clang-format on

namespace heddle::isa {

// Variants with one operand pattern share an opcode and differ in a Modifier: bar.sync and bar.red,
// shfl.sync, add.cc, cvta.to, ld.global.nc, mma.sp, fence.proxy.
enum class Opcode : uint8_t {
#define HEDDLE_ENUMERATOR(id, ...) id,
  HEDDLE_OPCODES(HEDDLE_ENUMERATOR)
#undef HEDDLE_ENUMERATOR
};

inline constexpr OpcodeTraits kOpcodeTraits[] = {
#define HEDDLE_TRAITS(id, text, itsFamily, itsBehaviour, ...) \
  {.name = (text), .family = Family::itsFamily, .behaviour = Behaviour::itsBehaviour, __VA_ARGS__},
    HEDDLE_OPCODES(HEDDLE_TRAITS)
#undef HEDDLE_TRAITS
};
inline constexpr std::string_view kOpcodeNames[] = {
#define HEDDLE_NAME(id, text, ...) text,
    HEDDLE_OPCODES(HEDDLE_NAME)
#undef HEDDLE_NAME
};
inline constexpr size_t kOpcodeCount = std::size(kOpcodeTraits);

constexpr const OpcodeTraits& traitsOf(Opcode opcode) {
  return kOpcodeTraits[static_cast<size_t>(opcode)];
}
constexpr std::string_view name(Opcode opcode) { return traitsOf(opcode).name; }

}  // namespace heddle::isa
