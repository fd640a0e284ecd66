#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/instructions/families.h"
#include "sim/execute/instructions/float_modifiers.h"
#include "sim/execute/instructions/host_vectors.h"
#include "sim/execute/numerics/approximations.h"

// Arithmetic on f16 and bf16, in float. A float has more than twice their precision, so rounding
// a sum or a product twice does no harm. A lone half runs as a pair whose upper half nobody reads.
namespace heddle::sim {
namespace {

using isa::Opcode;
using isa::Type;

// Rounding to odd keeps a later rounding to fewer bits correct. `error` is what `rounded` lacks.
template <class T, class Error>
T toOdd(T rounded, Error error) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  const auto bits = std::bit_cast<Bits>(rounded);
  const Error outward = error * std::copysign(Error{1}, static_cast<Error>(rounded));
  const Bits truncated = outward < 0 ? bits - 1 : bits;
  return std::bit_cast<T>(std::fabs(error) > 0 ? truncated | 1 : bits);
}

template <class T>
T sumRoundedToOdd(T a, T b) {
  const T sum = a + b;
  const T fromB = sum - a;
  return toOdd(sum, (a - (sum - fromB)) + (b - fromB));
}

float add(float a, float b) { return a + b; }
float subtract(float a, float b) { return a - b; }
float multiply(float a, float b) { return a * b; }
float negate(float a) { return -a; }
float absolute(float a) { return std::fabs(a); }

// The product is exact in a float for f16. That of bf16 may need a double's range.
float fuseInFloat(float a, float b, float c) { return sumRoundedToOdd(a * b, c); }
float fuseInDouble(float a, float b, float c) {
  const auto sum = sumRoundedToOdd<double>(static_cast<double>(a) * b, c);
  const auto rounded = static_cast<float>(sum);
  return toOdd(rounded, sum - rounded);
}

// Both halves of every word of a row, as floats in some order.
struct Widened {
  static constexpr unsigned kCount = 2 * kWarpSize;
  alignas(64) float at[kCount];
};

template <class Lanes, class Format>
[[gnu::always_inline]] inline void widen(Widened& to, const Row& from) {
  using Ops = HostOps<Lanes>;
#pragma GCC unroll 8
  for (unsigned part = 0; part < Ops::kParts; ++part) {
#pragma GCC unroll 2
    for (unsigned i = 2 * part; i < 2 * part + 2; ++i) {
      if constexpr (std::is_same_v<Format, Half>) {
        typename Ops::Floats floats;
        Ops::widen(floats, loadVector<typename Ops::Halves>(&from, i));
        storeVector(to.at, i, floats);
      } else {
        const auto words = loadVector<typename Ops::Words>(&from, part);
        storeVector(to.at, i, i % 2 == 0 ? words << 16 : words & 0xffff0000);
      }
    }
  }
}

template <class Lanes, class Format>
[[gnu::always_inline]] inline void narrow(Row& to, Widened& from) {
  using Ops = HostOps<Lanes>;
  using Words = typename Ops::Words;
  constexpr bool kIsHalf = std::is_same_v<Format, Half>;
  // Rounding a bf16's NaN carries into nothing, and leaves every bit but the sign set.
  for (float& value : from.at)
    value = std::isnan(value) ? floatOf(kIsHalf ? kFloatNan : kHalfNan << 16) : value;
#pragma GCC unroll 8
  for (unsigned part = 0; part < Ops::kParts; ++part) {
    if constexpr (kIsHalf) {
      typename Ops::Halves halves[2];
      for (unsigned i = 0; i < 2; ++i)
        Ops::narrow(halves[i], loadVector<typename Ops::Floats>(from.at, 2 * part + i));
      constexpr auto kSame = [](int i) { return i; };
      storeVector(&to, part, shuffled<kSame>(halves[0], halves[1], kElements<2 * Ops::kWidth>));
    } else {
      Words words[2];
      for (unsigned i = 0; i < 2; ++i) {
        words[i] = loadVector<Words>(from.at, 2 * part + i);
        words[i] += 0x7fff + (words[i] >> 16 & 1);
      }
      storeVector(&to, part, words[0] >> 16 | (words[1] & 0xffff0000));
    }
  }
}

// An operation on whole rows. This one applies a function of floats to each element.
template <auto kFunction, class Signature = decltype(+kFunction)>
struct Each;

template <auto kFunction, class... Floats>
struct Each<kFunction, float (*)(Floats...)> {
  static constexpr unsigned kSources = sizeof...(Floats);

  template <class Lanes>
  static void apply(Widened& results, const Widened* operands, FloatModifiers /*modifiers*/) {
    [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      for (unsigned i = 0; i < Widened::kCount; ++i)
        results.at[i] = kFunction(operands[kIndex].at[i]...);
    }(std::index_sequence_for<Floats...>());
  }
};

template <bool kMax>
struct Extreme {
  static constexpr unsigned kSources = 2;

  template <class Lanes>
  static void apply(Widened& results, const Widened* operands, FloatModifiers modifiers) {
    for (unsigned i = 0; i < Widened::kCount; ++i)
      results.at[i] = modifiers.extreme<kMax>(operands[0].at[i], operands[1].at[i]);
  }
};

template <class Format>
struct Fuse {
  static constexpr unsigned kSources = 3;

  template <class Lanes>
  static void apply(Widened& results, const Widened* operands, FloatModifiers modifiers) {
    if constexpr (HasOwnRounding<Lanes>) {
      using Floats = typename HostOps<Lanes>::Floats;
#pragma GCC unroll 4
      for (unsigned i = 0; i < sizeof(Widened) / sizeof(Floats); ++i) {
        Floats fused;
        HostOps<Lanes>::fuseToOdd(fused, loadVector<Floats>(operands[0].at, i),
                                  loadVector<Floats>(operands[1].at, i),
                                  loadVector<Floats>(operands[2].at, i));
        storeVector(results.at, i, fused);
      }
    } else if (std::is_same_v<Format, Half> || areProductsExact(operands[0], operands[1])) {
      Each<fuseInFloat>::apply<Lanes>(results, operands, modifiers);
    } else {
      Each<fuseInDouble>::apply<Lanes>(results, operands, modifiers);
    }
  }

  static bool areProductsExact(const Widened& a, const Widened& b) {
    uint32_t inexact = 0;
    for (unsigned i = 0; i < Widened::kCount; ++i) {
      const float product = std::fabs(a.at[i] * b.at[i]);
      inexact |= maskOf(product > 0x1p126F) |
                 (maskOf(product < 0x1p-125F) & maskOf(a.at[i] != 0) & maskOf(b.at[i] != 0));
    }
    return inexact == 0;
  }
};

template <class Format>
constexpr uint16_t kInfinityOf = std::is_same_v<Format, Half> ? 0x7c00 : 0x7f80;

template <class Format, class Operation, bool kModified>
struct OnPairs {
  static constexpr unsigned kDestinations = 1;
  static constexpr unsigned kSources = Operation::kSources;

  template <class Lanes>
  static void compute(Row& pairs, const WarpRegisters& registers, const Uop& uop) {
    const FloatModifiers modifiers(kModified ? uop.detail : 0);
    Widened operands[kSources];
#pragma GCC unroll 3
    for (unsigned i = 0; i < kSources; ++i) {
      widen<Lanes, Format>(operands[i], registers.row(uop.operands[kDestinations + i]));
      if constexpr (kModified) {
        for (float& value : operands[i].at) value = modifiers.flush(value, Format::kLeastNormal);
      }
    }
    Widened results;
    Operation::template apply<Lanes>(results, operands, modifiers);
    if constexpr (kModified) {
      for (float& value : results.at) value = modifiers.rectify(modifiers.saturate(value));
    }
    narrow<Lanes, Format>(pairs, results);
    if constexpr (kModified) {
      for (uint32_t& pair : pairs.lane) {
        const uint32_t tiny = (maskOf((pair & kInfinityOf<Format>) == 0) & 0x7fff) |
                              (maskOf((pair >> 16 & kInfinityOf<Format>) == 0) & 0x7fff0000);
        pair &= ~(tiny & modifiers.ftz);
      }
    }
  }

  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    Row pairs;
    compute<Lanes>(pairs, registers, uop);
    writeLanes<Lanes>(registers.row(uop.destination(0)), pairs, lanes);
  }
};

template <class Format>
struct FuseInBounds : OnPairs<Format, Fuse<Format>, true> {
  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    Row pairs;
    FuseInBounds::template compute<Lanes>(pairs, registers, uop);
    for (unsigned source = 0; source < 2; ++source) {
      const Row& factors = registers.row(uop.source(source));
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        pairs[lane] &= ~(maskOf((factors[lane] & 0xffff) == kOutOfBoundsNan) & 0xffff) &
                       ~(maskOf(factors[lane] >> 16 == kOutOfBoundsNan) & 0xffff0000);
      }
    }
    writeLanes<Lanes>(registers.row(uop.destination(0)), pairs, lanes);
  }
};

// The plain min and max need no floats.
template <class Format, bool kMax>
struct PlainExtreme {
  static constexpr unsigned kDestinations = 1;
  static constexpr unsigned kSources = 2;

  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    using Shorts = typename HostOps<Lanes>::template Of<int16_t>;
    // Flipping the magnitudes of negative numbers puts all in the order of integers, and back.
    const auto flipped = [](Shorts x) { return x ^ (x >> 15 & 0x7fff); };
    Row pairs;
#pragma GCC unroll 8
    for (unsigned part = 0; part < HostOps<Lanes>::kParts; ++part) {
      const auto a = loadVector<Shorts>(&registers.row(uop.operands[1]), part);
      const auto b = loadVector<Shorts>(&registers.row(uop.operands[2]), part);
      const Shorts aIsNan = (int16_t{kInfinityOf<Format>} - (a & 0x7fff)) >> 15;
      const Shorts bIsNan = (int16_t{kInfinityOf<Format>} - (b & 0x7fff)) >> 15;
      // A NaN becomes what loses against any number.
      const Shorts chosen =
          kMax ? flipped(larger(flipped(a | aIsNan), flipped(b | bIsNan)))
               : flipped(smaller(flipped(a | aIsNan) ^ aIsNan, flipped(b | bIsNan) ^ bIsNan));
      storeVector(&pairs, part, kMax ? chosen & ~((aIsNan & bIsNan) << 15) : chosen);
    }
    writeLanes<Lanes>(registers.row(uop.destination(0)), pairs, lanes);
  }
};

template <class Format, class Operation, class Plain = OnPairs<Format, Operation, false>>
MaybeBinding bindPairs(const BindRequest& request) {
  const uint32_t detail = FloatModifiers::detailOf(request.operation);
  return detail == 0 ? perLevel<Plain>(request)
                     : perLevel<OnPairs<Format, Operation, true>>(request, detail);
}

template <class Format>
MaybeBinding bindFormat(const BindRequest& request) {
  const uint32_t detail = FloatModifiers::detailOf(request.operation);
  switch (request.operation.opcode) {
    case Opcode::Add:
      return bindPairs<Format, Each<add>>(request);
    case Opcode::Sub:
      return bindPairs<Format, Each<subtract>>(request);
    case Opcode::Mul:
      return bindPairs<Format, Each<multiply>>(request);
    case Opcode::Fma:
      return request.operation.has(isa::Modifier::Oob)
                 ? perLevel<FuseInBounds<Format>>(request, detail)
                 : bindPairs<Format, Fuse<Format>>(request);
    case Opcode::Neg:
      return bindPairs<Format, Each<negate>>(request);
    case Opcode::Abs:
      return bindPairs<Format, Each<absolute>>(request);
    case Opcode::Min:
      return bindPairs<Format, Extreme<false>, PlainExtreme<Format, false>>(request);
    case Opcode::Max:
      return bindPairs<Format, Extreme<true>, PlainExtreme<Format, true>>(request);
    case Opcode::Ex2:
      return perLevel<OnPairs<Format, Each<approximateExp2>, true>>(request, detail);
    case Opcode::Tanh:
      return perLevel<OnPairs<Format, Each<approximateTanh>, true>>(request, detail);
    default:
      return {};
  }
}

}  // namespace

MaybeBinding bindHalfArithmetic(const BindRequest& request) {
  switch (request.operation.type()) {
    case Type::F16:
    case Type::F16x2:
      return bindFormat<Half>(request);
    case Type::BF16:
    case Type::BF16x2:
      return bindFormat<Bfloat>(request);
    default:
      return {};
  }
}

}  // namespace heddle::sim
