#include "sim/execute/instructions/arithmetic/conversion.h"
#include "sim/execute/instructions/host_vectors.h"

// The common forms of cvt from and to floats of 8 and 16 bits. All round to nearest.
namespace heddle::sim {
namespace {

using isa::Type;

// Each of these computes a float, which is then rounded. Its only NaN is kFloatNan.
float asIs(float a) { return canonical(a); }
float limited(float a, Conversion form) {
  const uint32_t largest = form.to == Type::F16 || form.to == Type::F16x2 ? 0x477fe000 : 0x7f7f0000;
  const uint32_t magnitude = wordOf(a) & ~kSignBit;
  const uint32_t clamps = maskOf(form.satfinite) & maskOf(magnitude <= kInfiniteFloat);
  const uint32_t bounded = blendBits(clamps & ~kSignBit, std::min(magnitude, largest), wordOf(a));
  return canonical(floatOf(bounded & ~(maskOf(form.relu) & maskOf(a <= 0))));
}
float ofSmallInteger(uint32_t a, Extension how) {
  return static_cast<float>(static_cast<int32_t>(extend(a, how)));
}
// An integer that this rounds is beyond any half.
float ofInteger(int32_t a) { return static_cast<float>(a); }

// Rounds kCount results of the function into one word, the first into its upper half.
template <class Format, auto kFunction, unsigned kCount>
struct Narrow {
  static constexpr unsigned kDestinations = 1;
  static constexpr unsigned kSources = kCount;

  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    using Ops = HostOps<Lanes>;
    Row packed{};
#pragma GCC unroll 2
    for (unsigned i = 0; i < kCount; ++i) {
      Results<float> results;
      EachLane<kFunction>::template computeAll<Lanes>(results, registers, uop,
                                                      uop.operands + kDestinations + i);
      const Row& floats = results.rows[0];
      if constexpr (std::is_same_v<Format, Half>) {
#pragma GCC unroll 8
        for (unsigned part = 0; part < Ops::kParts; ++part) {
          typename Ops::Halves halves;
          Ops::narrow(halves, loadVector<typename Ops::Floats>(&floats, part));
          storeVector(&packed, part,
                      loadVector<typename Ops::Words>(&packed, part) << 16 | extended<Ops>(halves));
        }
      } else {
        constexpr unsigned kBits = std::is_same_v<Format, Bfloat> ? 16 : 8;
        for (unsigned lane = 0; lane < kWarpSize; ++lane)
          packed[lane] = packed[lane] << kBits | Format::narrow(floatOf(floats[lane]));
      }
    }
    writeLanes<Lanes>(registers.row(uop.destination(0)), packed, lanes);
  }
};

struct WidenHalf {
  static constexpr unsigned kDestinations = 1;
  static constexpr unsigned kSources = 1;

  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    using Ops = HostOps<Lanes>;
    Row floats;
#pragma GCC unroll 8
    for (unsigned part = 0; part < Ops::kParts; ++part) {
      typename Ops::Floats lower;
      typename Ops::Floats unused;
      widenPairs<Ops>(lower, unused,
                      loadVector<typename Ops::Words>(&registers.row(uop.source(0)), part));
      storeVector(&floats, part, lower);
    }
    for (uint32_t& word : floats.lane) word = wordOf(canonical(floatOf(word)));
    writeLanes<Lanes>(registers.row(uop.destination(0)), floats, lanes);
  }
};

template <class Format>
uint32_t widenBytes(uint32_t pair) {
  return Half::narrow(Format::widen(pair >> 8)) << 16 | Half::narrow(Format::widen(pair));
}

template <class Format, unsigned kCount>
MaybeBinding bindFromSingle(const BindRequest& request, Conversion form) {
  // The formats of 8 bits always saturate.
  constexpr bool kSaturates = !std::is_same_v<Format, Half> && !std::is_same_v<Format, Bfloat>;
  // A subnormal float is too small to matter in any format but bf16.
  if (form.ftz && std::is_same_v<Format, Bfloat>) return {};
  return form.relu || (form.satfinite && !kSaturates)
             ? perLevel<Narrow<Format, limited, kCount>>(request, toDetail(form))
             : perLevel<Narrow<Format, asIs, kCount>>(request);
}

template <class Format>
MaybeBinding bindToOne(const BindRequest& request, Conversion form) {
  constexpr bool kIsHalf = std::is_same_v<Format, Half>;
  if (form.from == Type::F32) return bindFromSingle<Format, 1>(request, form);
  if (isInteger(form.from) && bitsOf(form.from) <= 16)
    return perLevel<Narrow<Format, ofSmallInteger, 1>>(request, extensionOf(form.from));
  if constexpr (kIsHalf) {
    if (form.from == Type::S32) return perLevel<Narrow<Half, ofInteger, 1>>(request);
  }
  return {};
}

}  // namespace

MaybeBinding bindNarrowConversion(const BindRequest& request, Conversion form) {
  if (form.sat || form.integral) return {};
  if (form.to == Type::F32 && !form.ftz) {
    if (form.from == Type::F16) return perLevel<WidenHalf>(request);
    if (form.from == Type::BF16) return vectorized<Bfloat::widen>(request);
  }
  if (form.to == Type::F16x2 && !form.relu) {
    if (form.from == Type::E4M3x2) return vectorized<widenBytes<E4m3>>(request);
    if (form.from == Type::E5M2x2) return vectorized<widenBytes<E5m2>>(request);
  }
  if (form.rounding != Rounding::NearestEven) return {};
  if (form.to == Type::F16) return bindToOne<Half>(request, form);
  if (form.to == Type::BF16) return bindToOne<Bfloat>(request, form);
  if (form.from != Type::F32) return {};
  switch (form.to) {
    case Type::F16x2:
      return bindFromSingle<Half, 2>(request, form);
    case Type::BF16x2:
      return bindFromSingle<Bfloat, 2>(request, form);
    case Type::E4M3x2:
      return bindFromSingle<E4m3, 2>(request, form);
    case Type::E5M2x2:
      return bindFromSingle<E5m2, 2>(request, form);
    default:
      return {};
  }
}

}  // namespace heddle::sim
