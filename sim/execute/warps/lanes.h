#pragma once

#include <bit>
#include <cstring>

#include "sim/model/uop.h"
#include "sim/model/vector_level.h"

// A handler is written once, as plain loops over 32 lanes, and compiled for each vector level.
// The levels differ in source only where a lane mask meets a row.
namespace heddle::sim {

// Calls visit(lane) for each lane of the mask, lowest first.
template <class Visit>
void forEachLane(LaneMask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

struct PortableLanes {
  // The lanes whose top bit is set.
  static LaneMask signs(const Row& row) {
    LaneMask mask = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) mask |= (row[lane] >> 31) << lane;
    return mask;
  }
  // All ones in the lanes of the mask, and zero in the others.
  static void expand(Row& row, LaneMask lanes) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) row[lane] = 0U - (lanes >> lane & 1U);
  }
  static bool isZero(const Row& row) {
    uint32_t any = 0;
    for (const uint32_t word : row.lane) any |= word;
    return any == 0;
  }
  static void copy(Row& to, const Row& from) { to = from; }
  static void blend(Row& to, const Row& from, LaneMask lanes) {
    forEachLane(lanes, [&](unsigned lane) { to[lane] = from[lane]; });
  }
};

#ifdef __x86_64__
#define HEDDLE_AVX2 gnu::target("avx2,fma,f16c,bmi,bmi2,lzcnt,popcnt")
#define HEDDLE_AVX512 \
  gnu::target("avx2,fma,f16c,bmi,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512dq,avx512vl")

// These use the compiler's built-ins, since <immintrin.h> would add a second to every handler's
// file.
struct Avx2Lanes {
  using Part = int32_t __attribute__((vector_size(32), may_alias));
  static constexpr unsigned kParts = 4;
  static Part* parts(Row& row) { return reinterpret_cast<Part*>(&row); }
  static const Part* parts(const Row& row) { return reinterpret_cast<const Part*>(&row); }

  [[HEDDLE_AVX2]] static LaneMask signs(const Row& row) {
    using Floats = float __attribute__((vector_size(32)));
    LaneMask mask = 0;
#pragma GCC unroll 4
    for (unsigned part = 0; part < kParts; ++part) {
      const auto floats = reinterpret_cast<Floats>(parts(row)[part]);
      mask |= static_cast<LaneMask>(__builtin_ia32_movmskps256(floats)) << (8 * part);
    }
    return mask;
  }
  [[HEDDLE_AVX2]] static void expand(Row& row, LaneMask lanes) {
    const Part bits{1, 2, 4, 8, 16, 32, 64, 128};
#pragma GCC unroll 4
    for (unsigned part = 0; part < kParts; ++part) {
      const Part own = bits << (8 * part);
      parts(row)[part] = (own & static_cast<int32_t>(lanes)) == own;
    }
  }
  [[HEDDLE_AVX2]] static bool isZero(const Row& row) {
    using Pairs = long long __attribute__((vector_size(32)));
    const Part* part = parts(row);
    const auto any = reinterpret_cast<Pairs>(part[0] | part[1] | part[2] | part[3]);
    return __builtin_ia32_ptestz256(any, any) != 0;
  }
  [[HEDDLE_AVX2]] static void copy(Row& to, const Row& from) {
#pragma GCC unroll 4
    for (unsigned part = 0; part < kParts; ++part) parts(to)[part] = parts(from)[part];
  }
  [[HEDDLE_AVX2]] static void blend(Row& to, const Row& from, LaneMask lanes) {
    Row chosen;
    expand(chosen, lanes);
#pragma GCC unroll 4
    for (unsigned part = 0; part < kParts; ++part) {
      const Part mask = parts(chosen)[part];
      parts(to)[part] = (parts(from)[part] & mask) | (parts(to)[part] & ~mask);
    }
  }
};

struct Avx512Lanes {
  using Part = int32_t __attribute__((vector_size(64), may_alias));
  static Part* parts(Row& row) { return reinterpret_cast<Part*>(&row); }
  static const Part* parts(const Row& row) { return reinterpret_cast<const Part*>(&row); }

  [[HEDDLE_AVX512]] static LaneMask signs(const Row& row) {
    return __builtin_ia32_cvtd2mask512(parts(row)[0]) |
           LaneMask{__builtin_ia32_cvtd2mask512(parts(row)[1])} << 16;
  }
  [[HEDDLE_AVX512]] static void expand(Row& row, LaneMask lanes) {
    parts(row)[0] = __builtin_ia32_cvtmask2d512(lanes);
    parts(row)[1] = __builtin_ia32_cvtmask2d512(lanes >> 16);
  }
  [[HEDDLE_AVX512]] static bool isZero(const Row& row) {
    return __builtin_ia32_cmpd512_mask(parts(row)[0] | parts(row)[1], Part{}, 4, 0xffff) == 0;
  }
  [[HEDDLE_AVX512]] static void copy(Row& to, const Row& from) {
    parts(to)[0] = parts(from)[0];
    parts(to)[1] = parts(from)[1];
  }
  [[HEDDLE_AVX512]] static void blend(Row& to, const Row& from, LaneMask lanes) {
    Row chosen;
    expand(chosen, lanes);
#pragma GCC unroll 2
    for (unsigned part = 0; part < 2; ++part) {
      const Part mask = parts(chosen)[part];
      parts(to)[part] = (parts(from)[part] & mask) | (parts(to)[part] & ~mask);
    }
  }
};
#endif

// Writes `from` to the given lanes of `to`.
template <class Lanes>
void writeLanes(Row& to, const Row& from, LaneMask lanes) {
  if (lanes == kAllLanes) {
    Lanes::copy(to, from);
  } else {
    Lanes::blend(to, from, lanes);
  }
}

// A Semantic has `template <class Lanes> static void run(WarpRegisters&, const Uop&, LaneMask)`.
// All that it calls is inlined and so compiled for the level, unless it is marked noinline.
template <class Semantic>
struct Handlers {
  [[gnu::flatten, gnu::noinline]] static void portable(WarpRegisters& registers, const Uop& uop,
                                                       LaneMask lanes) {
    Semantic::template run<PortableLanes>(registers, uop, lanes);
  }
#ifdef __x86_64__
  [[HEDDLE_AVX2, gnu::flatten, gnu::noinline]] static void avx2(WarpRegisters& registers,
                                                                const Uop& uop, LaneMask lanes) {
    Semantic::template run<Avx2Lanes>(registers, uop, lanes);
  }
  [[HEDDLE_AVX512, gnu::flatten, gnu::noinline]] static void avx512(WarpRegisters& registers,
                                                                    const Uop& uop,
                                                                    LaneMask lanes) {
    Semantic::template run<Avx512Lanes>(registers, uop, lanes);
  }
  static constexpr Handler at(Avx2Lanes /*level*/) { return avx2; }
  static constexpr Handler at(Avx512Lanes /*level*/) { return avx512; }
#endif
  static constexpr Handler at(PortableLanes /*level*/) { return portable; }
};

// For a level other than Portable, where that has no handler of its own.
template <class Semantic>
Handler vectorHandlerFor([[maybe_unused]] VectorLevel level) {
#ifdef __x86_64__
  return level == VectorLevel::Avx512 ? Handlers<Semantic>::avx512 : Handlers<Semantic>::avx2;
#else
  return Handlers<Semantic>::portable;
#endif
}

template <class Semantic>
Handler handlerFor(VectorLevel level) {
  return level == VectorLevel::Portable ? Handlers<Semantic>::portable
                                        : vectorHandlerFor<Semantic>(level);
}

}  // namespace heddle::sim
