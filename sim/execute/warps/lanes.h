#pragma once

#include <array>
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
  static constexpr unsigned kParts = 2;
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
    for (unsigned part = 0; part < kParts; ++part) {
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

// Calls visit(registers, lanes) for each warp of the group with lanes that pass the guard.
template <class Visit>
void forEachWarp(WarpGroup group, Operand guard, Visit visit) {
  for (WarpRegisters* registers : group) {
    const LaneMask lanes = registers->active & registers->predicate(guard);
    if (lanes != 0) visit(*registers, lanes);
  }
}

// Runs a semantic for a group. It may have a `runGroup` of its own for that.
template <class Semantic, class Lanes>
void runForGroup(WarpGroup group, const Uop& uop) {
  if constexpr (requires { Semantic::template runGroup<Lanes>(group, uop); }) {
    Semantic::template runGroup<Lanes>(group, uop);
  } else if constexpr (requires { Semantic::kSources; }) {
    // One that counts its operands sees only registers. It gets copies of them and of the micro-op,
    // which no result can overwrite, so the compiler decodes the operands before the loop.
    std::array<Operand, Semantic::kDestinations + Semantic::kSources> operands;
    for (size_t i = 0; i < operands.size(); ++i) operands[i] = uop.operands[i];
    const Uop copy{.operands = operands.data(),
                   .offsets = uop.offsets,
                   .detail = uop.detail,
                   .destinationCount = Semantic::kDestinations,
                   .sourceCount = Semantic::kSources};
    Row* const constants = group.front()->banks[1];
    forEachWarp(group, uop.guard, [&](const WarpRegisters& own, LaneMask lanes) {
      WarpRegisters registers{{own.banks[0], constants}, own.predicates};
      Semantic::template run<Lanes>(registers, copy, lanes);
    });
  } else {
    forEachWarp(group, uop.guard, [&](WarpRegisters& registers, LaneMask lanes) {
      Semantic::template run<Lanes>(registers, uop, lanes);
    });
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
  [[HEDDLE_AVX2, gnu::flatten, gnu::noinline]] static void avx2Group(WarpGroup group,
                                                                     const Uop& uop) {
    runForGroup<Semantic, Avx2Lanes>(group, uop);
  }
  [[HEDDLE_AVX512, gnu::flatten, gnu::noinline]] static void avx512Group(WarpGroup group,
                                                                         const Uop& uop) {
    runForGroup<Semantic, Avx512Lanes>(group, uop);
  }
  static constexpr Handler at(Avx2Lanes /*level*/) { return avx2; }
  static constexpr Handler at(Avx512Lanes /*level*/) { return avx512; }
  static constexpr GroupHandler groupAt(Avx2Lanes /*level*/) { return avx2Group; }
  static constexpr GroupHandler groupAt(Avx512Lanes /*level*/) { return avx512Group; }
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

// Only the vector levels have these.
template <class Semantic>
GroupHandler groupHandlerFor([[maybe_unused]] VectorLevel level) {
#ifdef __x86_64__
  if (level == VectorLevel::Avx512) return Handlers<Semantic>::avx512Group;
  if (level == VectorLevel::Avx2) return Handlers<Semantic>::avx2Group;
#endif
  return nullptr;
}

// A micro-op's handler, and the one for a group if it has that too.
struct HandlerPair {
  // NOLINTNEXTLINE(google-explicit-constructor): most handlers come alone.
  HandlerPair(Handler single, GroupHandler group = nullptr) : single(single), group(group) {}
  Handler single;
  GroupHandler group;
};

template <class Semantic>
HandlerPair handlersFor(VectorLevel level) {
  return {handlerFor<Semantic>(level), groupHandlerFor<Semantic>(level)};
}

}  // namespace heddle::sim
