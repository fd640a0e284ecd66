#include "sim/execute/instructions/arithmetic/double_row.h"
#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/instructions/families.h"
#include "sim/execute/instructions/float_modifiers.h"
#include "sim/execute/numerics/approximations.h"

// Arithmetic in single and double precision.
namespace heddle::sim {
namespace {

using isa::Modifier;
using isa::Opcode;
using isa::Type;

template <class T>
T add(T a, T b) {
  return a + b;
}
template <class T>
T subtract(T a, T b) {
  return a - b;
}
template <class T>
T multiply(T a, T b) {
  return a * b;
}
template <class T>
T fusedMultiplyAdd(T a, T b, T c) {
  return std::fma(a, b, c);
}
template <class T>
T divide(T a, T b) {
  return a / b;
}
template <class T>
T reciprocal(T a) {
  return 1 / a;
}
template <class T>
T squareRoot(T a) {
  return std::sqrt(a);
}
template <class T>
T reciprocalRoot(T a) {
  return 1 / std::sqrt(a);
}
template <class T>
T negate(T a) {
  return -a;
}
template <class T>
T absolute(T a) {
  return std::fabs(a);
}

// The hardware multiplies by a reciprocal, which is zero for the largest divisors.
float divideApproximately(float a, float b) {
  const float quotient = a / b;
  const float vanishing = a * std::copysign(0.0F, b);
  return std::fabs(b) > 0x1p126F ? vanishing : quotient;
}

template <bool kMax>
float extremeWithModifiers(float a, float b, FloatModifiers modifiers) {
  return canonical(modifiers.extreme<kMax>(modifiers.flush(a), modifiers.flush(b)));
}

uint32_t copySign(uint32_t sign, uint32_t value) { return blendBits(kSignBit, sign, value); }
Words copySignWords(Words sign, Words value) {
  return {value.low, copySign(sign.high, value.high)};
}

template <auto kFunction, class Signature = decltype(+kFunction)>
struct Single;

template <auto kFunction, class... Floats>
struct Single<kFunction, float (*)(Floats...)> {
  static float plain(Floats... operands) { return canonical(kFunction(operands...)); }
  static float modified(Floats... operands, FloatModifiers modifiers) {
    return canonical(modifiers.saturate(modifiers.flush(kFunction(modifiers.flush(operands)...))));
  }

  static MaybeBinding bindModified(const BindRequest& request) {
    return perLevel<Rounded<EachLane<modified>>>(request,
                                                 FloatModifiers::detailOf(request.operation));
  }
  // Gives the plain form a handler of its own.
  static MaybeBinding bind(const BindRequest& request) {
    const bool isPlain = FloatModifiers::detailOf(request.operation) == 0;
    return isPlain ? vectorized<plain>(request) : bindModified(request);
  }
};

template <bool kMax>
MaybeBinding bindSingleExtreme(const BindRequest& request) {
  const uint32_t detail = FloatModifiers::detailOf(request.operation);
  return detail == 0 ? vectorized<Single<extremeNumber<kMax, float>>::plain>(request)
                     : vectorized<extremeWithModifiers<kMax>>(request, detail);
}

MaybeBinding bindSingle(const BindRequest& request) {
  switch (request.operation.opcode) {
    case Opcode::Add:
      return Single<add<float>>::bind(request);
    case Opcode::Sub:
      return Single<subtract<float>>::bind(request);
    case Opcode::Mul:
      return Single<multiply<float>>::bind(request);
    case Opcode::Fma:
    case Opcode::Mad:
      return Single<fusedMultiplyAdd<float>>::bind(request);
    case Opcode::Neg:
      return Single<negate<float>>::bind(request);
    case Opcode::Abs:
      return Single<absolute<float>>::bind(request);
    case Opcode::Min:
      return bindSingleExtreme<false>(request);
    case Opcode::Max:
      return bindSingleExtreme<true>(request);
    case Opcode::Copysign:
      return vectorized<copySign>(request);
    case Opcode::Div:
      return request.operation.has(Modifier::Approx)
                 ? Single<divideApproximately>::bindModified(request)
                 : Single<divide<float>>::bind(request);
    case Opcode::Rcp:
      return Single<reciprocal<float>>::bindModified(request);
    case Opcode::Sqrt:
      return Single<squareRoot<float>>::bindModified(request);
    case Opcode::Rsqrt:
      return Single<reciprocalRoot<float>>::bindModified(request);
    case Opcode::Sin:
      return Single<approximateSine>::bindModified(request);
    case Opcode::Cos:
      return Single<approximateCosine>::bindModified(request);
    case Opcode::Lg2:
      return Single<approximateLog2>::bindModified(request);
    case Opcode::Ex2:
      return Single<approximateExp2>::bindModified(request);
    case Opcode::Tanh:
      return Single<approximateTanh>::bindModified(request);
    default:
      return {};
  }
}

template <auto kFunction, class Signature = decltype(+kFunction)>
struct Double;

template <auto kFunction, class... Doubles>
struct Double<kFunction, double (*)(Doubles...)> {
  static constexpr unsigned kDestinations = 2;
  static constexpr unsigned kSources = 2 * sizeof...(Doubles);

  static double careful(Doubles... operands) {
    return withNanOf(kFunction(operands...), operands...);
  }

  // NaNs are rare, and choosing their payloads would cost more than the arithmetic.
  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    DoubleRow<Lanes> results;
    uint64_t anyNan = 0;
    const auto compute = [&](const auto&... operands) {
      for (unsigned i = 0; i < kWarpSize; ++i) {
        results[i] = kFunction(operands[i]...);
        anyNan |= std::isnan(results[i]) ? ~uint64_t{0} : 0;
      }
    };
    [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      compute(DoubleRow<Lanes>(registers, uop.operands + kDestinations + 2 * kIndex)...);
    }(std::index_sequence_for<Doubles...>{});
    if (anyNan == 0) {
      results.write(registers, uop.operands, lanes);
    } else {
      runCarefully(registers, uop, lanes);
    }
  }
  [[gnu::noinline]] static void runCarefully(WarpRegisters& registers, const Uop& uop,
                                             LaneMask lanes) {
    EachLane<careful>::runActive(registers, uop, lanes);
  }

  static MaybeBinding bind(const BindRequest& request) {
    return perLevel<Rounded<Double>>(request, FloatModifiers::detailOf(request.operation));
  }
};

uint32_t isNanMask(Words a) {
  return maskOf(((a.high & ~kSignBit) | (a.low != 0 ? 1 : 0)) > 0x7ff00000);
}
Words negateDouble(Words a) { return {a.low, a.high ^ (kSignBit & ~isNanMask(a))}; }
Words absoluteDouble(Words a) { return {a.low, a.high & (~kSignBit | isNanMask(a))}; }

// The .approx.ftz.f64 forms read and write only the upper word.
template <auto kFunction>
Words onUpperWord(Words a) {
  constexpr uint32_t kExponent = 0x7ff00000;
  const auto flush = [](uint32_t high) { return (high & kExponent) == 0 ? high & kSignBit : high; };
  const double result = kFunction(std::bit_cast<double>(uint64_t{flush(a.high)} << 32));
  const auto rounded = static_cast<uint32_t>((std::bit_cast<uint64_t>(result) + kSignBit) >> 32);
  return {0, std::isnan(result) ? kFloatNan : flush(rounded)};
}

MaybeBinding bindDouble(const BindRequest& request) {
  const bool gross =
      request.operation.has(Modifier::Approx) && request.operation.has(Modifier::Ftz);
  switch (request.operation.opcode) {
    case Opcode::Add:
      return Double<add<double>>::bind(request);
    case Opcode::Sub:
      return Double<subtract<double>>::bind(request);
    case Opcode::Mul:
      return Double<multiply<double>>::bind(request);
    case Opcode::Fma:
    case Opcode::Mad:
      return Double<fusedMultiplyAdd<double>>::bind(request);
    case Opcode::Div:
      return Double<divide<double>>::bind(request);
    case Opcode::Sqrt:
      return Double<squareRoot<double>>::bind(request);
    case Opcode::Min:
      return Double<extremeNumber<false, double>>::bind(request);
    case Opcode::Max:
      return Double<extremeNumber<true, double>>::bind(request);
    case Opcode::Rcp:
      return gross ? vectorized<onUpperWord<reciprocal<double>>>(request)
                   : Double<reciprocal<double>>::bind(request);
    case Opcode::Rsqrt:
      return gross ? vectorized<onUpperWord<reciprocalRoot<double>>>(request)
                   : Double<reciprocalRoot<double>>::bind(request);
    case Opcode::Neg:
      return vectorized<negateDouble>(request);
    case Opcode::Abs:
      return vectorized<absoluteDouble>(request);
    case Opcode::Copysign:
      return vectorized<copySignWords>(request);
    default:
      return {};
  }
}

}  // namespace

MaybeBinding bindFloatArithmetic(const BindRequest& request) {
  // Mixed precision and f32x2 came after sm_90.
  if (request.operation.types[1] != Type::None) return {};
  switch (request.operation.type()) {
    case Type::F32:
      return bindSingle(request);
    case Type::F64:
      return bindDouble(request);
    default:
      return bindHalfArithmetic(request);
  }
}

}  // namespace heddle::sim
