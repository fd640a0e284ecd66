#pragma once

#include "isa/table/row.h"

// What ptxas 13.0 compiles although the manual does not allow it.
namespace heddle::isa::table {

// For these opcodes, the words or operands in `names` are tolerated. Lists are separated by blanks.
struct Tolerance {
  std::string_view opcodes;
  // The mnemonic has to have each of these words; a|b is either.
  std::string_view when;
  std::string_view names;
};

// clang-format off

// The first lists are of words that ptxas ignores. They are dropped from a mnemonic that is valid
// without them.
inline constexpr std::string_view kRepeatableWords =
    "sat relu cc NaN approx sync satfinite uni shiftamt";

inline constexpr std::string_view kWordsIgnoredEverywhere =
    "finite infinite number notanumber normal subnormal acc::f32 acc::f16 b8x16 b6x16_p32 b4x16_p64 "
    "global_address rank box_dim global_dim global_stride element_stride elemtype "
    "interleave_layout swizzle_mode swizzle_atomicity fill_mode";

inline constexpr std::string_view kOddTypes = "b1 u2 u4 s2 s4 bf16 bf16x2 tf32";

inline constexpr Tolerance kIgnoredWords[] = {
    {"add sub mul fma abs neg min max rcp sqrt rsqrt tanh sin cos lg2 ex2 set setp cvt cvt.pack atom red "
     "cp.reduce.async.bulk multimem.ld_reduce multimem.st multimem.red wmma.mma wgmma.mma_async",
     "", "pred texref samplerref surfref"},
    {"cp.async.bulk", "", "cta cluster gpu sys"},
    {"tex tld4", "", "uni"},
    {"bar", "", "all any"},
    {"movmatrix", "", kOddTypes},
    {"ldmatrix stmatrix movmatrix wgmma.mma_async tcgen05.ld tcgen05.st tcgen05.cp", "", "row col"},
    {"wmma.load.a wmma.load.b wmma.load.c wmma.store.d mma wgmma.mma_async", "", "v2 v4 v8"},
};

// Registers that only need the right size, whatever their type.
inline constexpr Tolerance kUntypedOperands[] = {
    {"mma", "sp|sp::ordered_metadata bf16|tf32", "a b"},
    {"mma", "sp|sp::ordered_metadata f32 f16|bf16|tf32", "d c"},
    {"cvt", "ue8m0x2 bf16x2 rz|rp", "a"},
    {"cvt", "ue8m0x2 bf16x2 rn", "d"},
    {"tcgen05.ld", "red", "r reduced"},
};

// All that follows makes an instruction irregular: it passes the check, but has no defined meaning,
// so a kernel that can reach it is refused.

// Extra words that ptxas accepts in an otherwise valid mnemonic.
inline constexpr Tolerance kStrayWords[] = {
    {"mma", "", kOddTypes},
    {"mma", "u4|s4", "and xor"},
    {"wmma.load.c wmma.store.d", "m8n8k32|m8n8k128", kOddTypes},
    {"fence", "proxy|mbarrier_init", "sync_restrict::shared::cta sync_restrict::shared::cluster"},
    {"fence", "async::generic|tensormap::generic", "global shared::cta shared::cluster"},
};

inline constexpr Row kIrregularRows[] = {
    {{Addc, Subc}, "{.cc}.sat.s32", "=d, a, b", "1.2"},
    {{Addc, Subc}, ".u16|s16", "=d, a, b", "1.2"},
    {Madc, "+hi{.cc}.sat.s32", "=d, a, b, c", "3.0 sm20"},
    {Testp, ".f32|f64", "=p:pred, a", "2.0 sm20"},
    {Atom, "{.$atomsem}{.$atomscope}{.$atomspace}.exch|$bool.b32|b64", "=d sink, [a], b, %c"},
    {StAsync, "{.weak|cluster}{.$shared}.$tx{.v2|v4}.b32|b64|$long|f32|f64", "[a], b*vec, [barrier] opt", "8.1 sm90"},
    {StAsync, "{.weak}{.$cta}.b32|b64|$long|f32|f64", "[a], b", "8.1 sm90"},
    {StAsync, ".gpu|sys{.global}.b8|u8|s8|$scalar", "[a], b", "8.1 sm90"},
    {RedAsync, ".relaxed.cluster{.shared::cluster}.$tx.$reduce.b32|u32|s32|u64", "[a], b", "8.1 sm90"},
    {RedAsync, "{.mmio}.relaxed.gpu|sys{.global}.add.$long", "[a], b", "8.7 sm100"},
    {WmmaLoadC, ".sync{.aligned}.$layout.m8n8k32|m8n8k128{.$fragment}.f32", "=r*fragment sink, [p], stride:u32 opt", "6.3 sm75"},
    {WmmaStoreD, ".sync{.aligned}.$layout.m8n8k32|m8n8k128{.$fragment}.f32", "[p], r*fragment, stride:u32 opt", "6.3 sm75"},
    {WmmaMma, ".sync{.aligned}.$layout.$layout.$tile.s32.s8|u8.s8|u8.u32{.satfinite}", "$product", "6.3 sm72"},
    {Mma, ".sync.aligned.m16n8k32.row.col.kind::mxf4|kind::mxf4nvf4|kind::mxf8f6f4.f16|f32.$fp8.$fp8.f16|f32", "$product", "$blackwell"},
    {Tcgen05Mma, "{.sp}.$group.$kinds{.$collecta}", "[d] tmem, a:u64, $descriptors, $enable, $enable, $shrink", "$datacenter"},
    {Tcgen05Mma, "{.sp}.$group.$kinds{.ashift}{.$collecta}", "[d] tmem, [a] tmem, $descriptors, $enable, $enable, $shrink", "$datacenter"},
};

// Operands that may be vectors, if they hold bfloat16.
inline constexpr Tolerance kBfloatOperands[] = {
    {"add sub mul fma abs neg min max ex2 set setp cvt", "bf16|bf16x2", "d a b c"},
};

// Single values that may be a vector of any length.
inline constexpr Tolerance kAnyLengthOperands[] = {
    {"mma wgmma.mma_async", "", "metadata scaleA scaleB"},
    {"mma", "m16n8k16 e4m3|e5m2", "b"},
    {"mbarrier.arrive mbarrier.arrive_drop", "", "count"},
    {"cp.async.bulk", "", "blocks bytes"},
    {"st.async", "", "b"},
    {"suld sust", "", "d c"},
    {"tex txq", "", "level"},
    {"tex tld4", "", "offset"},
    {"tcgen05.ld", "", "reduced"},
};

// Vectors that may be a scalar.
inline constexpr Tolerance kScalarOperands[] = {
    {"mov tex st.async", "", "a b"},
    {"sust", "p", "c"},
    {"mma", "sp|sp::ordered_metadata u8|s8", "a"},
};

// 32-bit operands for which a predicate or a 0f constant will do.
inline constexpr Tolerance kAnyWordOperands[] = {
    {"mma wgmma.mma_async", "", "metadata scaleA scaleB"},
    {"mma", "sp|sp::ordered_metadata|kind::f8f6f4", "d a b c"},
    {"mma wgmma.mma_async", "u8|s8|u4|s4|b1", "a b"},
    {"ldmatrix stmatrix movmatrix", "", "r d a"},
    {"multimem.ld_reduce multimem.st multimem.red", "bf16x2|e4m3x4|e5m2x4", "d b"},
    {"set setp cvt", "bf16x2", "d a b"},
};

// Operands for which an .f16x2 register will do.
inline constexpr Tolerance kHalfPairOperands[] = {
    {"and or xor not mov vote bar barrier", "pred", "d p a b"},
    {"cvt.pack", "", "d"},
    {"mul mad", "wide u16|s16", "d c"},
    {"set", "bf16x2 u32|s32", "d"},
    {"wgmma.mma_async", "bf16|tf32", "a"},
};

// Operands for which an integer will do, in a register at least as wide or as a constant.
inline constexpr Tolerance kAnyIntegerOperands[] = {
    {"cp.async.bulk.tensor", "im2col|im2col::w|im2col::w::128", "blocks"},
    {"tex tld4", "", "depth"},
};

// clang-format on

}  // namespace heddle::isa::table
