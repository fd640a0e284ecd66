#include <limits>

#include "sim/semantics/families.h"
#include "sim/semantics/float_modifiers.h"
#include "sim/semantics/words.h"

namespace heddle::sim::semantics {
namespace {

using isa::Modifier;
using isa::Type;

// Any conversion, one value at a time.

struct Conversion {
  using IsDetail = void;
  Type to;
  Type from;
  Rounding rounding;
  bool integral : 1;  // rounds to a whole number first
  bool ftz : 1;
  bool sat : 1;
  bool relu : 1;
  bool satfinite : 1;
  uint8_t unused : 3;
};

constexpr unsigned kUnusedTf32Bits = 13;

Int128 integerValue(uint64_t bits, Type type) {
  const unsigned spare = 64 - bitsOf(type);
  if (isSigned(type)) return static_cast<int64_t>(bits << spare) >> spare;
  return bits << spare >> spare;
}

uint64_t clampedInteger(Int128 value, Type type) {
  const Int128 least = isSigned(type) ? -(Int128{1} << (bitsOf(type) - 1)) : 0;
  return static_cast<uint64_t>(std::clamp(value, least, least + (Int128{1} << bitsOf(type)) - 1));
}

double wholeNumber(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::Down:
      return std::floor(value);
    case Rounding::Up:
      return std::ceil(value);
    case Rounding::TowardZero:
      return std::trunc(value);
    case Rounding::NearestEven:
      break;
  }
  return std::rint(value);
}

uint64_t integerOfFloat(double value, Conversion form) {
  if (std::isnan(value)) {
    const bool isZero = form.from != Type::F64 && bitsOf(form.to) != 64;
    return isZero
               ? 0
               : static_cast<uint64_t>(integerValue(uint64_t{1} << (bitsOf(form.to) - 1), form.to));
  }
  return clampedInteger(static_cast<Int128>(std::clamp(value, -0x1p64, 0x1p64)), form.to);
}

// Conversions from and to f64 keep what they can of a NaN. The others give the one NaN.
uint64_t convertNan(uint64_t bits, Conversion form) {
  constexpr unsigned kExtraBits = 29;
  if (form.from == Type::F64 && form.to == Type::F64) return bits | kQuietDoubleBit;
  if (form.from == Type::F64 && form.to == Type::F32) {
    return (bits >> 32 & kSignBit) | 0x7fc00000 | (bits >> kExtraBits & 0x3fffff);
  }
  if (form.to != Type::F64) return formatOf(form.to).nan();
  const uint64_t single = form.from == Type::F32 ? bits : kFloatNan;
  return (single & kSignBit) << 32 | 0x7ff8000000000000 | (single & 0x3fffff) << kExtraBits;
}

uint64_t convertInteger(Int128 value, Conversion form) {
  if (!isFloat(form.to)) {
    return form.sat ? clampedInteger(value, form.to)
                    : static_cast<uint64_t>(integerValue(static_cast<uint64_t>(value), form.to));
  }
  if (form.sat) value = std::clamp<Int128>(value, 0, 1);
  const auto magnitude = static_cast<uint64_t>(value < 0 ? -value : value);
  return formatOf(form.to).encode(value < 0, magnitude, 0, form.rounding);
}

uint64_t convertElement(uint64_t bits, Conversion form) {
  if (!isFloat(form.from)) return convertInteger(integerValue(bits, form.from), form);
  if (form.ftz && form.from == Type::F32) bits = wordOf(flushed(floatOf(bits)));
  double value = formatOf(form.from).decode(bits);
  if (form.integral) value = wholeNumber(value, form.rounding);
  if (!isFloat(form.to)) return integerOfFloat(value, form);
  if (form.sat) value = saturated(value);
  if (form.relu && value <= 0) value = 0;
  if (std::isnan(value)) return convertNan(bits, form);
  const FloatFormat format = formatOf(form.to);
  const uint64_t result = format.encode(value, form.rounding);
  if (form.ftz && form.to == Type::F32) return wordOf(flushed(floatOf(result)));
  const uint64_t sign = result & format.signBit();
  return form.satfinite ? sign | std::min(result - sign, format.largest()) : result;
}

template <class To, class From>
To convert(From a, Conversion form) {
  const unsigned padding = form.to == Type::TF32 ? kUnusedTf32Bits : 0;
  return static_cast<To>(convertElement(a, form) << padding);
}
uint32_t convertTwo(uint32_t upper, uint32_t lower, Conversion form) {
  return convertElement(upper, form) << (bitsOf(form.to) / 2) | convertElement(lower, form);
}
uint32_t convertPair(uint32_t pair, Conversion form) {
  return convertTwo(pair >> (bitsOf(form.from) / 2), pair, form);
}

MaybeBinding bindAnyConversion(const BindRequest& request, Conversion form) {
  const uint32_t detail = toDetail(form);
  if (elementsOf(form.from) == 2) return laneByLane<convertPair>(request, detail);
  if (elementsOf(form.to) == 2) return laneByLane<convertTwo>(request, detail);
  if (bitsOf(form.to) == 64) {
    return bitsOf(form.from) == 64 ? laneByLane<convert<uint64_t, uint64_t>>(request, detail)
                                   : laneByLane<convert<uint64_t, uint32_t>>(request, detail);
  }
  return bitsOf(form.from) == 64 ? laneByLane<convert<uint32_t, uint64_t>>(request, detail)
                                 : laneByLane<convert<uint32_t, uint32_t>>(request, detail);
}

// From 8 or 16 bits to 32. The decoder makes any other change of width from this, masks and moves.

struct Extension {
  using IsDetail = void;
  uint16_t mask;
  uint16_t sign;  // 0 for an unsigned type
};

uint32_t extensionOf(Type from) {
  const unsigned bits = bitsOf(from);
  return toDetail(Extension{static_cast<uint16_t>((1U << bits) - 1),
                            static_cast<uint16_t>(isSigned(from) ? 1U << (bits - 1) : 0)});
}

uint32_t extend(uint32_t a, Extension how) { return ((a & how.mask) ^ how.sign) - how.sign; }

// The common conversions of floats, by the host's own instructions.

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

template <class Format>
uint32_t narrowTwo(float upper, float lower) {
  return Format::narrow(upper) << 16 | Format::narrow(lower);
}
template <class Format>
uint32_t narrowTwoToBytes(float upper, float lower) {
  return Format::narrow(upper) << 8 | Format::narrow(lower);
}
template <class Format>
uint32_t widenBytes(uint32_t pair) {
  return narrowTwo<Half>(Format::widen(pair >> 8), Format::widen(pair));
}
float widenHalf(uint32_t a) { return canonical(Half::widen(a)); }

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
  if (form.rounding != Rounding::NearestEven || form.ftz || form.sat || form.relu) return {};
  if (form.to == Type::E4M3x2) return vectorized<narrowTwoToBytes<E4m3>>(request);
  if (form.to == Type::E5M2x2) return vectorized<narrowTwoToBytes<E5m2>>(request);
  if (form.satfinite) return {};
  switch (form.to) {
    case Type::F64:
      return vectorized<cast<double, float>>(request);
    case Type::F16:
      return vectorized<Half::narrow>(request);
    case Type::BF16:
      return vectorized<Bfloat::narrow>(request);
    case Type::F16x2:
      return vectorized<narrowTwo<Half>>(request);
    case Type::BF16x2:
      return vectorized<narrowTwo<Bfloat>>(request);
    default:
      return {};
  }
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
    case Type::F16:
      return vectorized<widenHalf>(request);
    case Type::BF16:
      return vectorized<Bfloat::widen>(request);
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

// Nothing if the conversion has no handler of its own.
MaybeBinding bindCommonConversion(const BindRequest& request, Conversion form) {
  if (!isFloat(form.to) && !isFloat(form.from)) {
    const bool extends = !form.sat && bitsOf(form.to) == 32 && bitsOf(form.from) < 32;
    return extends ? vectorized<extend>(request, extensionOf(form.from)) : MaybeBinding{};
  }
  if (form.from == Type::F32) return bindFromSingle(request, form);
  if (form.to == Type::F32) return bindToSingle(request, form);
  if (form.to == Type::F64) return bindToDouble(request, form);
  if (form.to == Type::F16x2 && !form.relu) {
    if (form.from == Type::E4M3x2) return vectorized<widenBytes<E4m3>>(request);
    if (form.from == Type::E5M2x2) return vectorized<widenBytes<E5m2>>(request);
  }
  if (form.to == Type::S32 && form.from == Type::F64)
    return inRoundingMode<signedOfDouble>(request);
  return {};
}

// cvt.pack. The detail is the elements' type.
uint32_t packTwo(int32_t upper, int32_t lower, Immediate element) {
  const auto type = static_cast<Type>(element.value);
  const unsigned bits = bitsOf(type);
  const auto field = [&](int32_t value) {
    return static_cast<uint32_t>(clampToWidth(value, bits, isSigned(type))) & ((1U << bits) - 1);
  };
  return field(upper) << bits | field(lower);
}
uint32_t packTwoBelow(int32_t upper, int32_t lower, uint32_t rest, Immediate element) {
  return shiftLeft(rest, 2 * bitsOf(static_cast<Type>(element.value))) |
         packTwo(upper, lower, element);
}

bool isConvertible(Type type) {
  return isFloat(type) ? formatOf(type).exponentBits != 0 : isInteger(type) || isBits(type);
}

}  // namespace

MaybeBinding bindConversion(const BindRequest& request) {
  using enum Modifier;
  const isa::Operation& operation = request.operation;
  if (operation.opcode == isa::Opcode::CvtPack) {
    const auto element = static_cast<uint32_t>(operation.type());
    return request.sources.size() == 3 ? laneByLane<packTwoBelow>(request, element)
                                       : laneByLane<packTwo>(request, element);
  }
  const Conversion form{.to = operation.types[0],
                        .from = operation.types[1],
                        .rounding = roundingOf(operation),
                        .integral = operation.modifiers.hasAny({Rni, Rzi, Rmi, Rpi}),
                        .ftz = operation.has(Ftz),
                        .sat = operation.has(Sat),
                        .relu = operation.has(Relu),
                        .satfinite = operation.has(Satfinite),
                        .unused = 0};
  if (!isConvertible(form.to) || !isConvertible(form.from) || operation.has(Rs)) return {};
  if (operation.has(Rna)) return vectorized<roundAwayToTf32>(request, maskOf(form.satfinite));
  if (const MaybeBinding common = bindCommonConversion(request, form)) return common;
  return bindAnyConversion(request, form);
}

}  // namespace heddle::sim::semantics
