#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/instructions/families.h"
#include "sim/execute/instructions/float_modifiers.h"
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

// The product is exact in a float for f16. That of bf16 needs a double's range.
float fuseHalves(float a, float b, float c) { return sumRoundedToOdd(a * b, c); }
float fuseBfloats(float a, float b, float c) {
  const auto sum = sumRoundedToOdd<double>(static_cast<double>(a) * b, c);
  const auto rounded = static_cast<float>(sum);
  return toOdd(rounded, sum - rounded);
}

template <class Format>
uint32_t narrowAndFlush(float value, FloatModifiers modifiers) {
  constexpr uint32_t kExponent = std::is_same_v<Format, Half> ? 0x7c00 : 0x7f80;
  const uint32_t half = Format::narrow(value);
  return half & ~(modifiers.ftz & maskOf((half & kExponent) == 0) & 0x7fff);
}

template <class Float>
using WordFor = uint32_t;

template <class Format, auto kFunction, class Signature = decltype(+kFunction)>
struct Pairs;

template <class Format, auto kFunction, class... Floats>
struct Pairs<Format, kFunction, float (*)(Floats...)> {
  static uint32_t plain(WordFor<Floats>... operands) {
    return Format::narrow(kFunction(Format::widen(operands)...)) |
           Format::narrow(kFunction(Format::widen(operands >> 16)...)) << 16;
  }

  static uint32_t one(WordFor<Floats>... operands, FloatModifiers modifiers) {
    const float result =
        kFunction(modifiers.flush(Format::widen(operands), Format::kLeastNormal)...);
    return narrowAndFlush<Format>(modifiers.rectify(modifiers.saturate(result)), modifiers);
  }
  static uint32_t modified(WordFor<Floats>... operands, FloatModifiers modifiers) {
    return one(operands..., modifiers) | one((operands >> 16)..., modifiers) << 16;
  }

  static MaybeBinding bind(const BindRequest& request) {
    const uint32_t detail = FloatModifiers::detailOf(request.operation);
    return detail == 0 ? vectorized<plain>(request) : laneByLane<modified>(request, detail);
  }
};

template <class Format, bool kMax>
uint32_t extremePairs(uint32_t a, uint32_t b, FloatModifiers modifiers) {
  const auto one = [&](uint32_t x, uint32_t y) {
    return Format::narrow(
        modifiers.extreme<kMax>(modifiers.flush(Format::widen(x), Format::kLeastNormal),
                                modifiers.flush(Format::widen(y), Format::kLeastNormal)));
  };
  return one(a, b) | one(a >> 16, b >> 16) << 16;
}

template <class Format, auto kFuse>
uint32_t fuseInBounds(uint32_t a, uint32_t b, uint32_t c, FloatModifiers modifiers) {
  uint32_t result = Pairs<Format, kFuse>::modified(a, b, c, modifiers);
  for (const unsigned shift : {0U, 16U}) {
    if ((a >> shift & 0xffff) == kOutOfBoundsNan || (b >> shift & 0xffff) == kOutOfBoundsNan) {
      result &= ~(0xffffU << shift);
    }
  }
  return result;
}

template <class Format, auto kFuse>
MaybeBinding bindFormat(const BindRequest& request) {
  const uint32_t detail = FloatModifiers::detailOf(request.operation);
  switch (request.operation.opcode) {
    case Opcode::Add:
      return Pairs<Format, add>::bind(request);
    case Opcode::Sub:
      return Pairs<Format, subtract>::bind(request);
    case Opcode::Mul:
      return Pairs<Format, multiply>::bind(request);
    case Opcode::Fma:
      return request.operation.has(isa::Modifier::Oob)
                 ? laneByLane<fuseInBounds<Format, kFuse>>(request, detail)
                 : Pairs<Format, kFuse>::bind(request);
    case Opcode::Neg:
      return Pairs<Format, negate>::bind(request);
    case Opcode::Abs:
      return Pairs<Format, absolute>::bind(request);
    case Opcode::Min:
      return vectorized<extremePairs<Format, false>>(request, detail);
    case Opcode::Max:
      return vectorized<extremePairs<Format, true>>(request, detail);
    case Opcode::Ex2:
      return laneByLane<Pairs<Format, approximateExp2>::modified>(request, detail);
    case Opcode::Tanh:
      return laneByLane<Pairs<Format, approximateTanh>::modified>(request, detail);
    default:
      return {};
  }
}

}  // namespace

MaybeBinding bindHalfArithmetic(const BindRequest& request) {
  switch (request.operation.type()) {
    case Type::F16:
    case Type::F16x2:
      return bindFormat<Half, fuseHalves>(request);
    case Type::BF16:
    case Type::BF16x2:
      return bindFormat<Bfloat, fuseBfloats>(request);
    default:
      return {};
  }
}

}  // namespace heddle::sim
