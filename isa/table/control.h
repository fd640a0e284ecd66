#pragma once

#include "isa/table/row.h"

namespace heddle::isa::table {

// clang-format off
inline constexpr Row kControlRows[] = {
    // PTX ISA, "Control Flow Instructions"
    {Bra, "{.uni}", "target label"},
    {BrxIdx, "{.uni}", "index:u32, list targets", "6.0 sm30"},
    {Call, "{.uni}", "operands call"},
    {Ret, "{.uni}", ""},
    {{Exit, Trap}, "", ""},

    // "Parallel Synchronization and Communication Instructions": barriers and fences
    {Bar, "{+cta(7.8)}.sync", "barrier:u32 in 0..15, threads:u32 opt (2.0 sm20)"},
    {Bar, "{+cta(7.8)}+arrive", "barrier:u32 in 0..15, threads:u32", "2.0 sm20"},
    {Bar, "{+cta(7.8)}+red.popc.u32", "=d, barrier:u32 in 0..15, threads:u32 opt, c:pred", "2.0 sm20"},
    {Bar, "{+cta(7.8)}+red.and|or.pred", "=p, barrier:u32 in 0..15, threads:u32 opt, c:pred", "2.0 sm20"},
    {Barrier, "{+cta(7.8)}.sync{.aligned}", "barrier:u32 in 0..15, threads:u32 opt", "6.0 sm30"},
    {Barrier, "{+cta(7.8)}+arrive{.aligned}", "barrier:u32 in 0..15, threads:u32", "6.0 sm30"},
    {Barrier, "{+cta(7.8)}+red.popc{.aligned}.u32", "=d, barrier:u32 in 0..15, threads:u32 opt, c:pred", "6.0 sm30"},
    {Barrier, "{+cta(7.8)}+red.and|or{.aligned}.pred", "=p, barrier:u32 in 0..15, threads:u32 opt, c:pred", "6.0 sm30"},
    {BarWarpSync, "", "members:u32", "6.0 sm30"},
    {BarrierClusterArrive, "{.release(8.0)|relaxed(8.0)}{.aligned}", "", "7.8 sm90"},
    {BarrierClusterWait, "{.acquire(8.0)}{.aligned}", "", "7.8 sm90"},
    {Membar, ".cta|gl|sys(2.0 sm20)", "", "1.4"},
    {Membar, "+proxy.alias", "", "7.5 sm60"},
    {Fence, "{.sc|acq_rel|acquire|release}.$scope", "", "6.0 sm70"},
    {Fence, ".acquire.sync_restrict::shared::cluster.cluster", "", "8.6 sm90"},
    {Fence, ".release.sync_restrict::shared::cta.cluster", "", "8.6 sm90"},
    {Fence, ".mbarrier_init.release.cluster", "", "8.0 sm90"},
    {Fence, "+proxy.alias", "", "7.5 sm70"},
    {Fence, "+proxy.async{.global|shared::cta|shared::cluster}", "", "8.0 sm90"},
    {Fence, "+proxy.tensormap::generic.release.$scope", "", "8.3 sm90"},
    {Fence, "+proxy.tensormap::generic.acquire.$scope", "[map], #size:u32 in 128", "8.3 sm90"},
    {Fence, "+proxy.async::generic.acquire.sync_restrict::shared::cluster.cluster", "", "8.6 sm90"},
    {Fence, "+proxy.async::generic.release.sync_restrict::shared::cta.cluster", "", "8.6 sm90"},
    {TensormapCpFenceproxy, ".global.shared::cta.tensormap::generic.release.$scope.sync.aligned", "[to], [from] space1, #size:u32 in 128", "8.3 sm90"},

    // Atomics. rules/restrictions.cc says which types each operation takes.
    {Atom, "{.$atomsem}{.$atomscope}{.$atomspace}.$reduce|exch{.$hint}.b32|b64|$long|f32(2.0 sm20)|f64(5.0 sm60)", "=d sink, [a], b, $policy"},
    {Atom, "{.$atomsem}{.$atomscope}{.$atomspace}.cas.b16(6.3 sm70)|b32|b64|b128(8.3 sm90)", "=d sink, [a], b, c"},
    {Atom, "{.$atomsem}{.$atomscope}{.$atomspace}.exch{.$hint}.b128", "=d sink, [a], b, $policy", "8.3 sm90"},
    {Atom, "{.$atomsem}{.$atomscope}{.$atomspace}.add.noftz{.$hint}.f16(6.3 sm70)|f16x2(6.2 sm60)|bf16(7.8 sm90)|bf16x2(7.8 sm90)", "=d sink, [a], b, $policy"},
    {Atom, "{.$atomsem}{.$atomscope}{.global}.add{.$hint}.v2|v4.f32", "=d*vec sink discard, [a], b*vec, $policy", "8.1 sm90"},
    {Atom, "{.$atomsem}{.$atomscope}{.global}.add|min|max.noftz{.$hint}.v2|v4|v8.$half|$bfloat", "=d*vec sink discard, [a], b*vec, $policy", "8.1 sm90"},
    {Red, "{.$redsem}{.$atomscope}{.$atomspace}.$reduce{.$hint}.b32|b64|$long|f32(2.0 sm20)|f64(5.0 sm60)", "[a], b, $policy", "1.2"},
    {Red, "{.$redsem}{.$atomscope}{.$atomspace}.add.noftz{.$hint}.f16(6.3 sm70)|f16x2(6.2 sm60)|bf16(7.8 sm90)|bf16x2(7.8 sm90)", "[a], b, $policy"},
    {Red, "{.$redsem}{.$atomscope}{.global}.add{.$hint}.v2|v4.f32", "[a], b*vec, $policy", "8.1 sm90"},
    {Red, "{.$redsem}{.$atomscope}{.global}.add|min|max.noftz{.$hint}.v2|v4|v8.$half|$bfloat", "[a], b*vec, $policy", "8.1 sm90"},
    {RedAsync, ".relaxed.cluster{.shared::cluster}.$tx.$reduce.b32|u32|s32|u64", "[a], b, [barrier]", "8.1 sm90"},
    {RedAsync, "{.mmio}.release.gpu|sys{.global}.add.$long", "[a], b", "8.7 sm100"},

    // Across a warp
    {Vote, ".sync.all|any|uni.pred", "=d, a, members:u32", "6.0 sm30"},
    {Vote, ".sync.ballot.b32", "=d, a:pred, members:u32", "6.0 sm30"},
    {Vote, ".all|any|uni.pred", "=d, a", "1.2 sm12"},
    {Vote, ".ballot.b32", "=d, a:pred", "2.0 sm20"},
    {Match, ".any.sync.b32|b64", "=d:u32, a, members:u32", "6.0 sm70"},
    {Match, ".all.sync.b32|b64", "=d:u32 pair sink, a, members:u32", "6.0 sm70"},
    {Activemask, ".b32", "=d", "6.2 sm30"},
    {Redux, ".sync.add|min|max.$word", "=d, a, members:u32", "7.0 sm80"},
    {Redux, ".sync.$bool.b32", "=d, a, members:u32", "7.0 sm80"},
    {Redux, ".sync.min|max{.abs}{.NaN}.f32", "=d, a, members:u32", "8.6 sm100f"},
    {Elect, ".sync", "=d:u32 paired sink, members:u32", "8.0 sm90"},

    // mbarrier
    {MbarrierInit, "{.$cta}.b64", "[barrier], count:u32", "7.0 sm80"},
    {MbarrierInval, "{.$cta}.b64", "[barrier]", "7.0 sm80"},
    {{MbarrierExpectTx, MbarrierCompleteTx}, "{.relaxed.$near}{.$shared}.b64", "[barrier], bytes:u32", "8.0 sm90"},
    {{MbarrierArrive, MbarrierArriveDrop}, "{.release(8.0)|relaxed(8.6 sm90).$near}{.$shared}.b64", "=state:u64 sink, [barrier], count:u32 in 1..1048575 opt (7.8 sm90)", "7.0 sm80"},
    {{MbarrierArrive, MbarrierArriveDrop}, "+expect_tx{.release|relaxed.$near}{.$shared}.b64", "=state:u64 sink, [barrier], bytes:u32", "8.0 sm90"},
    {{MbarrierArrive, MbarrierArriveDrop}, ".noComplete{.release(8.0).cta}{.$cta}.b64", "=state:u64 sink, [barrier], count:u32", "7.0 sm80"},
    {CpAsyncMbarrierArrive, "{.noinc}{.$cta}.b64", "[barrier]", "7.0 sm80"},
    {MbarrierTestWait, "{.acquire(8.0)|relaxed(8.6 sm90).$near}{.$cta}.b64", "=done:pred, [barrier], state:u64", "7.0 sm80"},
    {MbarrierTestWait, "+parity{.acquire(8.0)|relaxed(8.6 sm90).$near}{.$cta}.b64", "=done:pred, [barrier], parity:u32 in 0..1", "7.1 sm80"},
    {MbarrierTryWait, "{.acquire(8.0)|relaxed(8.6).$near}{.$cta}.b64", "=done:pred, [barrier], state:u64, patience:u32 opt", "7.8 sm90"},
    {MbarrierTryWait, "+parity{.acquire(8.0)|relaxed(8.6).$near}{.$cta}.b64", "=done:pred, [barrier], parity:u32 in 0..1, patience:u32 opt", "7.8 sm90"},
    {MbarrierPendingCount, ".b64", "=count:u32, state:u64", "7.0 sm80"},

    // Between grids and clusters
    {Griddepcontrol, ".launch_dependents|wait", "", "7.8 sm90"},
    {ClusterlaunchcontrolTryCancel, "+async{.shared::cta}.$tx{.multicast::cluster::all($blackwell)}.b128", "[response], [barrier]", "8.6 sm100"},
    {ClusterlaunchcontrolQueryCancel, ".is_canceled.pred.b128", "=p, response:T1", "8.6 sm100"},
    {ClusterlaunchcontrolQueryCancel, ".get_first_ctaid.v4.b32.b128", "=d*vec sink, response:T1", "8.6 sm100"},
    {ClusterlaunchcontrolQueryCancel, ".get_first_ctaid::x|get_first_ctaid::y|get_first_ctaid::z.b32.b128", "=d, response:T1", "8.6 sm100"},

    // "Miscellaneous Instructions"
    {Brkpt, "", "", "sm11"},
    {Nanosleep, ".u32", "time", "6.2 sm70"},
    {Pmevent, "", "#event:u32 in 0..15", "1.4"},
    {Pmevent, "+mask", "#events:u32 in 0..65535", "3.0 sm20"},
    {Setmaxnreg, "+inc|dec.sync.aligned.$word", "#count in 24..256", "8.0 sm90a sm100f sm110f sm120f"},
};
// clang-format on

}  // namespace heddle::isa::table
