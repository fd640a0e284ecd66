#include "sim/execute/instructions/arithmetic/conversion.h"
#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/instructions/families.h"
#include "sim/execute/instructions/float_modifiers.h"
#include "sim/execute/instructions/words.h"

// Any form of cvt, one value at a time. convert_common.cc has faster handlers for some.
namespace heddle::sim {
namespace {

using isa::Type;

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
  using enum isa::Modifier;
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
  if (const MaybeBinding common = bindCommonConversion(request, form)) return common;
  return bindAnyConversion(request, form);
}

}  // namespace heddle::sim
