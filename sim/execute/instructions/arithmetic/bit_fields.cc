#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/instructions/families.h"
#include "sim/execute/instructions/words.h"

namespace heddle::sim {
namespace {

using isa::Modifier;
using isa::Opcode;

constexpr uint32_t kNotFound = ~0U;

uint32_t countOnes(uint32_t a) {
  a -= a >> 1 & 0x55555555;
  a = (a & 0x33333333) + (a >> 2 & 0x33333333);
  a = (a + (a >> 4)) & 0x0f0f0f0f;
  a += a >> 8;
  return (a + (a >> 16)) & 0x3f;
}
uint32_t countOnesWords(Words a) { return countOnes(a.low) + countOnes(a.high); }

// AVX2 cannot count zeros, but converting to float finds the top bit. Clearing the bit below it
// keeps rounding from carrying.
uint32_t leadingZeros(uint32_t a) {
  const auto isolated = static_cast<float>(static_cast<int32_t>(a & ~(a >> 1)));
  const uint32_t exponent = std::bit_cast<uint32_t>(isolated) >> 23;
  return std::min(158 - exponent, 32U) & ~signFill(a);
}
uint32_t leadingZerosWords(Words a) {
  return leadingZeros(a.high) + (leadingZeros(a.low) & maskOf(a.high == 0));
}

struct FindForm {
  using IsDetail = void;
  int16_t signMask;  // all ones if signed
  int16_t flip;      // turns a count of zeros into a position, unless it is .shiftamt
};
uint32_t findTop(uint32_t a, FindForm form) {
  const uint32_t zeros = leadingZeros(a ^ (signFill(a) & form.signMask));
  return (zeros ^ form.flip) | maskOf(zeros == 32);
}
uint32_t findTopWords(Words a, FindForm form) {
  const uint32_t sign = signFill(a.high) & form.signMask;
  const uint32_t zeros = leadingZerosWords({a.low ^ sign, a.high ^ sign});
  return (zeros ^ form.flip) | maskOf(zeros == 64);
}

uint32_t findNthOne(uint32_t mask, uint32_t base, int32_t offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) != 0 ? base : kNotFound;
  const int32_t step = offset > 0 ? 1 : -1;
  for (uint32_t position = base; position < 32; position += step) {
    if ((mask >> position & 1) == 0) continue;
    offset -= step;
    if (offset == 0) return position;
  }
  return kNotFound;
}

uint32_t reverse(uint32_t a) {
  a = (a >> 1 & 0x55555555) | (a & 0x55555555) << 1;
  a = (a >> 2 & 0x33333333) | (a & 0x33333333) << 2;
  a = (a >> 4 & 0x0f0f0f0f) | (a & 0x0f0f0f0f) << 4;
  a = (a >> 8 & 0x00ff00ff) | (a & 0x00ff00ff) << 8;
  return a >> 16 | a << 16;
}
Words reverseWords(Words a) { return {reverse(a.high), reverse(a.low)}; }

uint32_t lowOnes(uint32_t count) { return ~shiftLeft(~0U, count); }
uint64_t lowOnes64(uint32_t count) {
  return count < 64 ? (uint64_t{1} << count) - 1 : ~uint64_t{0};
}

uint32_t extract(uint32_t a, uint32_t position, uint32_t length) {
  return shiftRight(a, position & 0xff) & lowOnes(length & 0xff);
}
uint32_t extractSigned(uint32_t a, uint32_t position, uint32_t length) {
  const uint32_t spare = 32 - std::min(length & 0xff, 32U);
  return shiftRightSigned(shiftLeft(shiftRightSigned(a, position & 0xff), spare), spare);
}
uint64_t extract64(uint64_t a, uint8_t position, uint8_t length) {
  return position < 64 ? a >> position & lowOnes64(length) : 0;
}
int64_t extractSigned64(int64_t a, uint8_t position, uint8_t length) {
  if (length == 0) return 0;
  const int spare = 64 - std::min<int>(length, 64);
  return (a >> std::min<int>(position, 63)) << spare >> spare;
}

// For a known field that lies inside the word.
struct Field {
  using IsDetail = void;
  uint16_t bitsAbove;
  uint16_t bitsOutside;
};
template <class T>
T extractField(uint32_t a, uint32_t /*position*/, uint32_t /*length*/, Field field) {
  return static_cast<T>(a << field.bitsAbove) >> field.bitsOutside;
}

MaybeBinding bindExtract(const BindRequest& request) {
  const bool sign = isSigned(request.operation.type());
  if (bitsOf(request.operation.type()) == 64) {
    return sign ? laneByLane<extractSigned64>(request) : laneByLane<extract64>(request);
  }
  const uint32_t position = immediateSource(request, 1).value_or(32);
  const uint32_t length = immediateSource(request, 2).value_or(0);
  if (position >= 32 || length == 0 || length > 32 - position) {
    return sign ? vectorized<extractSigned>(request) : vectorized<extract>(request);
  }
  const uint32_t field = toDetail(
      Field{static_cast<uint16_t>(32 - position - length), static_cast<uint16_t>(32 - length)});
  return sign ? vectorized<extractField<int32_t>>(request, field)
              : vectorized<extractField<uint32_t>>(request, field);
}

uint32_t insert(uint32_t field, uint32_t into, uint32_t position, uint32_t length) {
  const uint32_t mask = shiftLeft(lowOnes(length & 0xff), position & 0xff);
  return blendBits(mask, field << (position & 31), into);
}
uint64_t insert64(uint64_t field, uint64_t into, uint8_t position, uint8_t length) {
  if (position >= 64) return into;
  const uint64_t mask = lowOnes64(length) << position;
  return (field << position & mask) | (into & ~mask);
}

// `countMask` is 31 for .wrap and all ones for .clamp.
template <auto kExtract>
uint32_t extend(uint32_t a, uint32_t length, Immediate countMask) {
  return kExtract(a, 0, std::min(length & countMask.value, 32U));
}
uint32_t fieldMask(uint32_t position, uint32_t length, Immediate countMask) {
  return shiftLeft(lowOnes(length & countMask.value), position & countMask.value);
}

}  // namespace

MaybeBinding bindBitField(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  const bool wide = bitsOf(operation.type()) == 64;
  const bool sign = isSigned(operation.type());
  const uint32_t countMask = operation.has(Modifier::Clamp) ? ~0U : 31;
  switch (operation.opcode) {
    case Opcode::Popc:
      return wide ? vectorized<countOnesWords>(request) : vectorized<countOnes>(request);
    case Opcode::Clz:
      return wide ? vectorized<leadingZerosWords>(request) : vectorized<leadingZeros>(request);
    case Opcode::Bfind: {
      const unsigned flip = operation.has(Modifier::Shiftamt) ? 0 : bitsOf(operation.type()) - 1;
      const uint32_t form =
          toDetail(FindForm{static_cast<int16_t>(sign ? -1 : 0), static_cast<int16_t>(flip)});
      return wide ? vectorized<findTopWords>(request, form) : vectorized<findTop>(request, form);
    }
    case Opcode::Fns:
      return laneByLane<findNthOne>(request);
    case Opcode::Brev:
      return wide ? vectorized<reverseWords>(request) : vectorized<reverse>(request);
    case Opcode::Bfe:
      return bindExtract(request);
    case Opcode::Bfi:
      return wide ? laneByLane<insert64>(request) : vectorized<insert>(request);
    case Opcode::Szext:
      return sign ? laneByLane<extend<extractSigned>>(request, countMask)
                  : laneByLane<extend<extract>>(request, countMask);
    case Opcode::Bmsk:
      return vectorized<fieldMask>(request, countMask);
    default:
      return {};
  }
}

}  // namespace heddle::sim
