#include <limits>

#include "sim/execute/instructions/arithmetic/conversion.h"
#include "sim/execute/instructions/float_modifiers.h"

// The common forms of cvt, by the host's own instructions.
namespace heddle::sim {
namespace {

using isa::Type;

template <class To, class From>
To cast(From a) {
  return static_cast<To>(a);
}
float floatOfSmall(uint32_t a, Extension how) {
  return static_cast<float>(static_cast<int32_t>(extend(a, how)));
}
// Both parts are exact, so the sum rounds once. Clang converts them by a subtraction, which makes
// -0 of 0 when rounding down.
uint32_t floatOfUnsigned(uint32_t a) {
  const float sum = cast<float, int32_t>(a >> 16) * 0x1p16F + cast<float, int32_t>(a & 0xffff);
  return wordOf(sum) & maskOf(a != 0);
}
template <class High>
double doubleOfWords(Words a) {
  return static_cast<double>(static_cast<High>(a.high)) * 0x1p32 + static_cast<double>(a.low);
}

// Rounds in the host's current mode: a large enough addend pushes the fraction out.
template <class T>
T roundToWhole(T a) {
  constexpr T kNoFraction = uint64_t{1} << (std::numeric_limits<T>::digits - 1);
  const T addend = std::copysign(kNoFraction, a);
  const T whole = std::copysign((a + addend) - addend, a);
  return std::fabs(a) < kNoFraction ? whole : a;
}
float wholeFloat(float a, FloatModifiers modifiers) {
  return canonical(modifiers.saturate(roundToWhole(modifiers.flush(a))));
}
float modifiedFloat(float a, FloatModifiers modifiers) {
  return canonical(modifiers.saturate(modifiers.flush(a)));
}

int32_t truncateToSigned(float a) {
  const bool fits = std::fabs(a) < 0x1p31F;
  const auto inside = static_cast<uint32_t>(static_cast<int32_t>(fits ? a : 0));
  return static_cast<int32_t>(inside | (maskOf(a >= 0x1p31F) & ~kSignBit) |
                              (maskOf(a <= -0x1p31F) & kSignBit));
}
uint32_t truncateToUnsigned(float a) {
  const bool large = a >= 0x1p31F;
  const float positive = a > 0 ? a : 0;
  return static_cast<uint32_t>(truncateToSigned(positive - (large ? 0x1p31F : 0))) |
         (large ? kSignBit : 0);
}
template <auto kTruncate>
uint32_t roundAndTruncate(float a, FloatModifiers modifiers) {
  return kTruncate(roundToWhole(modifiers.flush(a)));
}
int32_t signedOfDouble(double a) {
  const double whole = roundToWhole(a);
  const double floored = whole > -0x1p31 ? whole : -0x1p31;  // as a NaN must be
  return static_cast<int32_t>(floored < 2147483647.0 ? floored : 2147483647.0);
}

// As in the code that ptxas emits. `satfinite` is all ones or zero.
uint32_t roundAwayToTf32(uint32_t a, Immediate satfinite) {
  constexpr uint32_t kUnit = 1U << kUnusedTf32Bits;
  const auto isSpecial = [](uint32_t word) {
    return maskOf((word & kInfiniteFloat) == kInfiniteFloat);
  };
  const uint32_t rounded = (a + (kUnit / 2 & ~isSpecial(a))) & ~(kUnit - 1);
  return rounded - (kUnit & isSpecial(rounded) & satfinite.value);
}

template <auto kFunction>
MaybeBinding inRoundingMode(const BindRequest& request) {
  return perLevel<Rounded<EachLane<kFunction>>>(request,
                                                FloatModifiers::detailOf(request.operation));
}

MaybeBinding bindFromSingle(const BindRequest& request, Conversion form) {
  const bool truncates = form.rounding == Rounding::TowardZero;
  switch (form.to) {
    case Type::S32:
      return truncates ? vectorized<truncateToSigned>(request)
                       : inRoundingMode<roundAndTruncate<truncateToSigned>>(request);
    case Type::U32:
      return truncates ? vectorized<truncateToUnsigned>(request)
                       : inRoundingMode<roundAndTruncate<truncateToUnsigned>>(request);
    case Type::F32:
      return form.integral
                 ? inRoundingMode<wholeFloat>(request)
                 : vectorized<modifiedFloat>(request, FloatModifiers::detailOf(request.operation));
    default:
      break;
  }
  if (form.to != Type::F64 || form.rounding != Rounding::NearestEven || form.ftz || form.sat)
    return {};
  return vectorized<cast<double, float>>(request);
}

MaybeBinding bindToSingle(const BindRequest& request, Conversion form) {
  if (form.sat || (form.ftz && isFloat(form.from))) return {};
  switch (form.from) {
    case Type::S8:
    case Type::U8:
    case Type::S16:
    case Type::U16:
      return vectorized<floatOfSmall>(request, extensionOf(form.from));
    case Type::S32:
      return inRoundingMode<cast<float, int32_t>>(request);
    case Type::U32:
      return inRoundingMode<floatOfUnsigned>(request);
    case Type::F64:
      return inRoundingMode<cast<float, double>>(request);
    default:
      return {};
  }
}

MaybeBinding bindToDouble(const BindRequest& request, Conversion form) {
  if (form.sat || form.rounding != Rounding::NearestEven) return {};
  switch (form.from) {
    case Type::S32:
      return vectorized<cast<double, int32_t>>(request);
    case Type::U32:
      return vectorized<cast<double, uint32_t>>(request);
    case Type::S64:
      return vectorized<doubleOfWords<int32_t>>(request);
    case Type::U64:
      return vectorized<doubleOfWords<uint32_t>>(request);
    default:
      return {};
  }
}

}  // namespace

MaybeBinding bindCommonConversion(const BindRequest& request, Conversion form) {
  if (request.operation.has(isa::Modifier::Rna))
    return vectorized<roundAwayToTf32>(request, maskOf(form.satfinite));
  if (!isFloat(form.to) && !isFloat(form.from)) {
    const bool extends = !form.sat && bitsOf(form.to) == 32 && bitsOf(form.from) < 32;
    return extends ? vectorized<extend>(request, extensionOf(form.from)) : MaybeBinding{};
  }
  if (MaybeBinding narrow = bindNarrowConversion(request, form)) return narrow;
  if (form.from == Type::F32) return bindFromSingle(request, form);
  if (form.to == Type::F32) return bindToSingle(request, form);
  if (form.to == Type::F64) return bindToDouble(request, form);
  if (form.to == Type::S32 && form.from == Type::F64)
    return inRoundingMode<signedOfDouble>(request);
  return {};
}

}  // namespace heddle::sim
