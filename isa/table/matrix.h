#pragma once

#include "isa/table/row.h"

namespace heddle::isa::table {

// clang-format off
inline constexpr Row kMatrixRows[] = {
    // PTX ISA, "Warp Level Matrix Multiply-Accumulate Instructions": wmma
    {{WmmaLoadA, WmmaLoadB}, ".sync{.aligned}.$layout.$tile{.$fragment}.f16|s8(6.3 sm72)|u8(6.3 sm72)|bf16(7.0 sm80)", "=r*fragment sink, [p], stride:u32 opt", "6.0 sm70"},
    {{WmmaLoadA, WmmaLoadB}, ".sync{.aligned}.$layout.m16n16k8{.$fragment}.tf32", "=r*fragment sink, [p], stride:u32 opt", "7.0 sm80"},
    {{WmmaLoadA, WmmaLoadB, WmmaLoadC}, ".sync{.aligned}.$layout.m8n8k4{.$fragment}.f64", "=r*fragment sink, [p], stride:u32 opt", "7.0 sm80"},
    {WmmaLoadA, ".sync{.aligned}.row.m8n8k32{.$fragment}.s4|u4", "=r*fragment sink, [p], stride:u32 opt", "6.3 sm75"},
    {WmmaLoadB, ".sync{.aligned}.col.m8n8k32{.$fragment}.s4|u4", "=r*fragment sink, [p], stride:u32 opt", "6.3 sm75"},
    {WmmaLoadA, ".sync{.aligned}.row.m8n8k128{.$fragment}.b1", "=r*fragment sink, [p], stride:u32 opt", "6.3 sm75"},
    {WmmaLoadB, ".sync{.aligned}.col.m8n8k128{.$fragment}.b1", "=r*fragment sink, [p], stride:u32 opt", "6.3 sm75"},
    {WmmaLoadC, ".sync{.aligned}.$layout.$tile{.$fragment}.f16|f32|s32(6.3 sm72)", "=r*fragment sink, [p], stride:u32 opt", "6.0 sm70"},
    {WmmaLoadC, ".sync{.aligned}.$layout.m16n16k8{.$fragment}.f32", "=r*fragment sink, [p], stride:u32 opt", "7.0 sm80"},
    {WmmaLoadC, ".sync{.aligned}.$layout.m8n8k32|m8n8k128{.$fragment}.s32", "=r*fragment sink, [p], stride:u32 opt", "6.3 sm75"},
    {WmmaStoreD, ".sync{.aligned}.$layout.$tile{.$fragment}.f16|f32|s32(6.3 sm72)", "[p], r*fragment, stride:u32 opt", "6.0 sm70"},
    {WmmaStoreD, ".sync{.aligned}.$layout.m16n16k8{.$fragment}.f32", "[p], r*fragment, stride:u32 opt", "7.0 sm80"},
    {WmmaStoreD, ".sync{.aligned}.$layout.m8n8k32|m8n8k128{.$fragment}.s32", "[p], r*fragment, stride:u32 opt", "6.3 sm75"},
    {WmmaStoreD, ".sync{.aligned}.$layout.m8n8k4{.$fragment}.f64", "[p], r*fragment, stride:u32 opt", "7.0 sm80"},
    {WmmaMma, ".sync{.aligned}.$layout.$layout.$tile.f16|f32.f16|f32{.satfinite(before6.5)}", "=d*C sink, a:f16*A, b:f16*B, c:T1*C", "6.0 sm70"},
    {WmmaMma, ".sync{.aligned}.$layout.$layout.$tile.s32.s8|u8.s8|u8.s32{.satfinite}", "$product", "6.3 sm72"},
    {WmmaMma, ".sync{.aligned}.$layout.$layout.$tile.f32.bf16.bf16.f32", "$product", "7.0 sm80"},
    {WmmaMma, ".sync{.aligned}.$layout.$layout.m16n16k8.f32.tf32.tf32.f32", "$product", "7.0 sm80"},
    {WmmaMma, ".sync{.aligned}.$layout.$layout.m8n8k4{.$rnd}.f64.f64.f64.f64", "$product", "7.0 sm80"},
    {WmmaMma, ".sync{.aligned}.row.col.m8n8k32.s32.s4|u4.s4|u4.s32{.satfinite}", "$product", "6.3 sm75"},
    {WmmaMma, ".xor|and(7.1 sm80).popc.sync{.aligned}.row.col.m8n8k128.s32.b1.b1.s32", "$product", "6.3 sm75"},

    // mma
    {Mma, ".sync.aligned.m8n8k4.$layout.$layout.f16|f32.f16.f16.f16|f32", "$product", "6.4 sm70"},
    {Mma, ".sync.aligned.m16n8k8(6.5 sm75)|m16n8k16(7.0 sm80).row.col.f16|f32.f16.f16.f16|f32", "$product"},
    {Mma, ".sync.aligned.m16n8k4|m16n8k8.row.col.f32.tf32.tf32.f32", "$product", "7.0 sm80"},
    {Mma, ".sync.aligned.m16n8k8|m16n8k16.row.col.f32.bf16.bf16.f32", "$product", "7.0 sm80"},
    {Mma, ".sync.aligned.m16n8k16(8.7)|m16n8k32.row.col.f16(8.7)|f32.$fp8.$fp8.f16(8.7)|f32", "$product", "8.4 sm89"},
    {Mma, ".sync.aligned.m16n8k32.row.col.kind::f8f6f4.f16|f32.$fp8.$fp8.f16|f32", "$product", "$blackwell"},
    {Mma, ".sync.aligned.m16n8k32.row.col.kind::f8f6f4.f16|f32.$narrow.$narrow.f16|f32", "$product", "8.7 sm120f"},
    {Mma, ".sync.aligned.m16n8k64.row.col.kind::mxf4.block_scale{.scale_vec::2X}.f32.e2m1.e2m1.f32.ue8m0", "$product, $scales", "8.7 sm120f"},
    {Mma, ".sync.aligned.m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::2X.f32.e2m1.e2m1.f32.ue8m0", "$product, $scales", "8.7 sm120f"},
    {Mma, ".sync.aligned.m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3", "$product, $scales", "8.7 sm120f"},
    {Mma, ".sync.aligned.m16n8k32.row.col.kind::mxf8f6f4.block_scale{.scale_vec::1X}.f32.$narrow.$narrow.f32.ue8m0", "$product, $scales", "8.7 sm120f"},
    {Mma, ".sync.aligned.m8n8k4|m16n8k4(7.8 sm90)|m16n8k8(7.8 sm90)|m16n8k16(7.8 sm90).row.col{.$rnd}.f64.f64.f64.f64", "$product", "7.0 sm80"},
    {Mma, ".sync.aligned.m8n8k16|m16n8k16(7.0 sm80)|m16n8k32(7.0 sm80).row.col{.satfinite}.s32.u8|s8.u8|s8.s32", "$product", "6.5 sm75"},
    {Mma, ".sync.aligned.m8n8k32|m16n8k32(7.0 sm80)|m16n8k64(7.0 sm80).row.col{.satfinite}.s32.u4|s4.u4|s4.s32", "$product", "6.5 sm75"},
    {Mma, ".sync.aligned.m8n8k128|m16n8k128(sm80)|m16n8k256(sm80).row.col.s32.b1.b1.s32.xor|and(7.1 sm80).popc", "$product", "7.0 sm75"},

    // mma.sp
    {Mma, ".$sparse.sync.aligned.m16n8k16|m16n8k32.row.col.f16|f32.f16.f16.f16|f32", "$product, $metadata"},
    {Mma, ".$sparse.sync.aligned.m16n8k16|m16n8k32.row.col.f32.bf16.bf16.f32", "$product, $metadata"},
    {Mma, ".$sparse.sync.aligned.m16n8k8|m16n8k16.row.col.f32.tf32.tf32.f32", "$product, $metadata"},
    {Mma, ".$sparse.sync.aligned.m16n8k64.row.col.f32.$fp8.$fp8.f32", "$product, $metadata", "8.4 sm89"},
    {Mma, ".sp::ordered_metadata.sync.aligned.m16n8k64.row.col.kind::f8f6f4.f16|f32.$narrow.$narrow.f16|f32", "$product, $metadata", "8.7 sm120f"},
    {Mma, ".sp::ordered_metadata.sync.aligned.m16n8k128.row.col.kind::mxf4.block_scale{.scale_vec::2X}.f32.e2m1.e2m1.f32.ue8m0", "$product, $metadata, $scales", "8.7 sm120a sm121a"},
    {Mma, ".sp::ordered_metadata.sync.aligned.m16n8k128.row.col.kind::mxf4nvf4.block_scale.scale_vec::2X.f32.e2m1.e2m1.f32.ue8m0", "$product, $metadata, $scales", "8.7 sm120a sm121a"},
    {Mma, ".sp::ordered_metadata.sync.aligned.m16n8k128.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3", "$product, $metadata, $scales", "8.7 sm120a sm121a"},
    {Mma, ".sp::ordered_metadata.sync.aligned.m16n8k64.row.col.kind::mxf8f6f4.block_scale{.scale_vec::1X}.f32.$narrow.$narrow.f32.ue8m0", "$product, $metadata, $scales", "8.7 sm120f"},
    {Mma, ".$sparse.sync.aligned.m16n8k32|m16n8k64.row.col{.satfinite}.s32.u8|s8.u8|s8.s32", "$product, $metadata"},
    {Mma, ".$sparse.sync.aligned.m16n8k64|m16n8k128.row.col{.satfinite}.s32.u4|s4.u4|s4.s32", "$product, $metadata"},

    // Moving matrices
    {Ldmatrix, ".sync.aligned.m8n8.x1|x2|x4{.trans}{.$cta}.b16", "=r:b32*repeat sink, [p]", "6.5 sm75"},
    {Ldmatrix, ".sync.aligned.m16n16.x1|x2.trans{.$cta}.b8", "=r:b32*repeat sink, [p]", "$blackwell"},
    {Ldmatrix, ".sync.aligned.m16n16.x1|x2.trans{.$cta}.b8x16.b6x16_p32|b4x16_p64", "=r:b32*repeat sink, [p]", "$blackwell"},
    {Ldmatrix, ".sync.aligned.m8n16.x1|x2|x4{.$cta}.b8x16.b6x16_p32|b4x16_p64", "=r:b32*repeat sink, [p]", "$blackwell"},
    {Stmatrix, ".sync.aligned.m8n8.x1|x2|x4{.trans}{.$cta}.b16", "[p], r:b32*repeat", "7.8 sm90"},
    {Stmatrix, ".sync.aligned.m16n8.x1|x2|x4.trans{.$cta}.b8", "[p], r:b32*repeat", "$blackwell"},
    {Movmatrix, ".sync.aligned.m8n8.trans.b16", "=d:b32, %a:b32", "7.8 sm75"},

    // "Asynchronous Warpgroup Level Matrix Multiply-Accumulate Instructions". The rows come in
    // pairs: A is in shared memory in the first, and in registers in the second.
    {WgmmaMmaAsync, ".sync{.aligned}.m64nNk16.f16|f32.f16|bf16.f16|bf16", "&d*C, a:u64, b:u64, $signs, $flip, $flip", "8.0 sm90a"},
    {WgmmaMmaAsync, ".sync{.aligned}.m64nNk16.f16|f32.f16|bf16.f16|bf16", "&d*C, a:T1*A, b:u64, $signs, $flip", "8.0 sm90a"},
    {WgmmaMmaAsync, ".sync{.aligned}.m64nNk8.f32.tf32.tf32", "&d*C, a:u64, b:u64, $signs", "8.0 sm90a"},
    {WgmmaMmaAsync, ".sync{.aligned}.m64nNk8.f32.tf32.tf32", "&d*C, a:T1*A, b:u64, $signs", "8.0 sm90a"},
    {WgmmaMmaAsync, ".sync{.aligned}.m64nNk32.f16|f32.$fp8.$fp8", "&d*C, a:u64, b:u64, $signs", "8.0 sm90a"},
    {WgmmaMmaAsync, ".sync{.aligned}.m64nNk32.f16|f32.$fp8.$fp8", "&d*C, a:T1*A, b:u64, $signs", "8.0 sm90a"},
    {WgmmaMmaAsync, ".sync{.aligned}.m64nNk32{.satfinite}.s32.s8|u8.s8|u8", "&d*C, a:u64, b:u64, $keep", "8.0 sm90a"},
    {WgmmaMmaAsync, ".sync{.aligned}.m64nNk32{.satfinite}.s32.s8|u8.s8|u8", "&d*C, a:T1*A, b:u64, $keep", "8.0 sm90a"},
    {WgmmaMmaAsync, ".sync{.aligned}.m64nNk256.s32.b1.b1.and.popc", "&d*C, a:u64, b:u64, $keep", "8.0 sm90a"},
    {WgmmaMmaAsync, ".sync{.aligned}.m64nNk256.s32.b1.b1.and.popc", "&d*C, a:T1*A, b:u64, $keep", "8.0 sm90a"},
    {WgmmaMmaAsync, ".sp.sync{.aligned}.m64nNk32.f16|f32.f16|bf16.f16|bf16", "&d*C, a:u64, b:u64, $metadata, $signs, $flip, $flip", "8.2 sm90a"},
    {WgmmaMmaAsync, ".sp.sync{.aligned}.m64nNk32.f16|f32.f16|bf16.f16|bf16", "&d*C, a:T1*A, b:u64, $metadata, $signs, $flip", "8.2 sm90a"},
    {WgmmaMmaAsync, ".sp.sync{.aligned}.m64nNk16.f32.tf32.tf32", "&d*C, a:u64, b:u64, $metadata, $signs", "8.2 sm90a"},
    {WgmmaMmaAsync, ".sp.sync{.aligned}.m64nNk16.f32.tf32.tf32", "&d*C, a:T1*A, b:u64, $metadata, $signs", "8.2 sm90a"},
    {WgmmaMmaAsync, ".sp.sync{.aligned}.m64nNk64.f16|f32.$fp8.$fp8", "&d*C, a:u64, b:u64, $metadata, $signs", "8.2 sm90a"},
    {WgmmaMmaAsync, ".sp.sync{.aligned}.m64nNk64.f16|f32.$fp8.$fp8", "&d*C, a:T1*A, b:u64, $metadata, $signs", "8.2 sm90a"},
    {WgmmaMmaAsync, ".sp.sync{.aligned}.m64nNk64{.satfinite}.s32.s8|u8.s8|u8", "&d*C, a:u64, b:u64, $metadata, $keep", "8.2 sm90a"},
    {WgmmaMmaAsync, ".sp.sync{.aligned}.m64nNk64{.satfinite}.s32.s8|u8.s8|u8", "&d*C, a:T1*A, b:u64, $metadata, $keep", "8.2 sm90a"},
    {{WgmmaFence, WgmmaCommitGroup}, ".sync{.aligned}", "", "8.0 sm90a"},
    {WgmmaWaitGroup, ".sync{.aligned}", "#pending:u32", "8.0 sm90a"},

    // "TensorCore 5th Generation Family Instructions"
    {Tcgen05Alloc, ".$group.sync.aligned{.shared::cta}.b32", "[result], columns:u32 in 32|64|128|256|512", "$datacenter"},
    {Tcgen05Dealloc, ".$group.sync.aligned.b32", "address:u32, columns:u32 in 0|32|64|128|256|512", "$datacenter"},
    {Tcgen05RelinquishAllocPermit, ".$group.sync.aligned", "", "$datacenter"},
    {Tcgen05Ld, ".sync{.aligned}.16x64b|16x128b|16x256b|32x32b|16x32bx2.$repeat{.pack::16b}.b32", "=r*repeat sink, [a] tmem, #split:u32 if 16x32bx2", "$datacenter"},
    {Tcgen05Ld, "+red.sync{.aligned}.32x32b|16x32bx2.$repeat.min|max{.abs}{.NaN}.f32", "=r*repeat sink, =reduced, [a] tmem, #split:u32 if 16x32bx2", "8.8 sm103f sm110f"},
    {Tcgen05Ld, "+red.sync{.aligned}.32x32b|16x32bx2.$repeat.min|max.$word", "=r*repeat sink, =reduced, [a] tmem, #split:u32 if 16x32bx2", "8.8 sm103f sm110f"},
    {Tcgen05St, ".sync{.aligned}.16x64b|16x128b|16x256b|32x32b|16x32bx2.$repeat{.unpack::16b}.b32", "[a] tmem, #split:u32 if 16x32bx2, r*repeat", "$datacenter"},
    {{Tcgen05WaitLd, Tcgen05WaitSt}, ".sync.aligned", "", "$datacenter"},
    {Tcgen05Cp, ".$group.128x256b|4x256b|128x128b{.b8x16.b6x16_p32|b4x16_p64}", "[to] tmem, from:u64", "$datacenter"},
    {Tcgen05Cp, ".$group.64x128b.warpx2::02_13|warpx2::01_23{.b8x16.b6x16_p32|b4x16_p64}", "[to] tmem, from:u64", "$datacenter"},
    {Tcgen05Cp, ".$group.32x128b.warpx4{.b8x16.b6x16_p32|b4x16_p64}", "[to] tmem, from:u64", "$datacenter"},
    {Tcgen05Shift, ".$group.down", "[a] tmem", "8.6 sm100a sm103a sm110a"},
    {Tcgen05Mma, "{.sp}.$group.$kinds{.$collecta}", "[d] tmem, a:u64, $descriptors, disabled:b32*lanes opt, $enable, $shrink", "$datacenter"},
    {Tcgen05Mma, "{.sp}.$group.$kinds{.ashift}{.$collecta}", "[d] tmem, [a] tmem, $descriptors, disabled:b32*lanes opt, $enable, $shrink", "$datacenter"},
    {Tcgen05Mma, "{.sp}.$group.$scaled{.$collecta}", "[d] tmem, a:u64, $descriptors, [scaleA] tmem, [scaleB] tmem, $enable", "$datacenter"},
    {Tcgen05Mma, "{.sp}.$group.$scaled{.$collecta}", "[d] tmem, [a] tmem, $descriptors, [scaleA] tmem, [scaleB] tmem, $enable", "$datacenter"},
    {Tcgen05Mma, "+ws{.sp}.cta_group::1.$kinds{.$collectb}", "[d] tmem, a:u64, $descriptors, $enable, zeroed:u64 opt", "$datacenter"},
    {Tcgen05Mma, "+ws{.sp}.cta_group::1.$kinds{.$collectb}", "[d] tmem, [a] tmem, $descriptors, $enable, zeroed:u64 opt", "$datacenter"},
    {{Tcgen05FenceBeforeThreadSync, Tcgen05FenceAfterThreadSync}, "", "", "$datacenter"},
    {Tcgen05Commit, ".$group.mbarrier::arrive::one{.shared::cluster}{.multicast::cluster}.b64", "[barrier], %blocks:u16 if multicast::cluster", "$datacenter"},
};
// clang-format on

}  // namespace heddle::isa::table
