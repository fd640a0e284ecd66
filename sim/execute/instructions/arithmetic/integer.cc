#include <limits>

#include "sim/execute/instructions/arithmetic/product.h"
#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/instructions/families.h"
#include "sim/execute/instructions/words.h"

namespace heddle::sim {
namespace {

using isa::Modifier;
using isa::Opcode;
using isa::Type;

// The low bits of these do not depend on the sign or on higher bits, so they serve 16 bits too.
uint32_t add(uint32_t a, uint32_t b) { return a + b; }
uint32_t subtract(uint32_t a, uint32_t b) { return a - b; }
uint32_t multiply(uint32_t a, uint32_t b) { return a * b; }
uint32_t multiplyAdd(uint32_t a, uint32_t b, uint32_t c) { return a * b + c; }

Words multiplyWords(Words a, Words b) {
  return {a.low * b.low, multiplyHigh(a.low, b.low) + a.low * b.high + a.high * b.low};
}
Words multiplyAddWords(Words a, Words b, Words c) { return addWords(multiplyWords(a, b), c); }

uint32_t addPairs(uint32_t a, uint32_t b) {
  return ((a + b) & 0xffff) | ((a & 0xffff0000) + (b & 0xffff0000));
}

int32_t saturate(int64_t value) { return static_cast<int32_t>(clampToWidth(value, 32, true)); }
int32_t addSaturating(int32_t a, int32_t b) { return saturate(int64_t{a} + b); }
int32_t subtractSaturating(int32_t a, int32_t b) { return saturate(int64_t{a} - b); }
int32_t multiplyHighAddSaturating(int32_t a, int32_t b, int32_t c) {
  return addSaturating(multiplyHigh(a, b), c);
}

template <class T>
T multiplyHighAdd(T a, T b, T c) {
  using U = std::make_unsigned_t<T>;
  return static_cast<T>(static_cast<U>(multiplyHigh(a, b)) + static_cast<U>(c));
}

// The unknown zero keeps a compiler from turning the lane loop into a slow memcpy.
template <class T>
Words wholeProduct(Product<T> product, Immediate zero) {
  return {product.low | zero.value, product.high | zero.value};
}
template <class T>
Words wholeProductPlus(Product<T> product, Words c) {
  return addWords({product.low, product.high}, c);
}
template <class T>
uint32_t highProduct(Product<T> product, Immediate zero) {
  return product.high | zero.value;
}
template <class T>
uint32_t highProductPlus(Product<T> product, uint32_t c) {
  return product.high + c;
}

template <class T>
uint32_t multiplyWide16(uint32_t a, uint32_t b) {
  return multiply(extendLow<T>(a, 16), extendLow<T>(b, 16));
}
template <class T>
uint32_t multiplyWideAdd16(uint32_t a, uint32_t b, uint32_t c) {
  return multiplyWide16<T>(a, b) + c;
}

template <class T>
uint32_t multiplyLow24(uint32_t a, uint32_t b) {
  return multiply(extendLow<T>(a, 24), extendLow<T>(b, 24));
}
template <class T>
uint32_t multiplyHigh24(uint32_t a, uint32_t b) {
  return static_cast<uint32_t>(int64_t{extendLow<T>(a, 24)} * extendLow<T>(b, 24) >> 16);
}
template <auto kMultiply>
uint32_t thenAdd(uint32_t a, uint32_t b, uint32_t c) {
  return kMultiply(a, b) + c;
}
int32_t multiplyHigh24AddSaturating(uint32_t a, uint32_t b, int32_t c) {
  return addSaturating(static_cast<int32_t>(multiplyHigh24<int32_t>(a, b)), c);
}

template <class T>
T addAbsoluteDifference(T a, T b, T c) {
  using U = std::make_unsigned_t<T>;
  return static_cast<T>(static_cast<U>(c) + static_cast<U>(std::max(a, b)) -
                        static_cast<U>(std::min(a, b)));
}

template <class T>
T absolute(T a) {
  using U = std::make_unsigned_t<T>;
  return static_cast<T>(a < 0 ? U{0} - static_cast<U>(a) : static_cast<U>(a));
}

// The manual leaves division by zero open. The code that ptxas emits gives all ones.
template <class T>
T divide(T a, T b) {
  if (b == 0) return static_cast<T>(-1);
  if (std::is_signed_v<T> && b == static_cast<T>(-1)) {
    return static_cast<T>(0 - static_cast<uint64_t>(a));
  }
  return static_cast<T>(a / b);
}
template <class T>
T remainder(T a, T b) {
  if (b == 0) return static_cast<T>(-1);
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? 0 : static_cast<T>(a % b);
}

// Vector units divide only floats. A double's quotient of 32-bit integers truncates correctly.
template <class T>
uint32_t divide32(T a, T b) {
  const uint32_t byOne = maskOf(b == 1);
  const uint32_t byMinusOne = maskOf(std::is_signed_v<T> && b == static_cast<T>(-1));
  const uint32_t byZero = maskOf(b == 0);
  // Without these divisors, the quotient fits in an int32_t.
  const uint32_t special = byOne | byMinusOne | byZero;
  const auto divisor = static_cast<T>(blendBits(special, 2, b));
  const auto quotient = static_cast<int32_t>(static_cast<double>(a) / static_cast<double>(divisor));
  return blendBits(special, multiply(a, b) | byZero, quotient);
}
template <class T>
uint32_t remainder32(T a, T b) {
  return subtract(a, multiply(divide32(a, b), b)) | maskOf(b == 0);
}

template <class T, bool kMax>
T extreme(T a, T b) {
  return kMax ? std::max(a, b) : std::min(a, b);
}
template <class High, bool kMax>
Words extremeWords(Words a, Words b) {
  const bool first = kMax ? lessWords<High>(b, a) : lessWords<High>(a, b);
  return {first ? a.low : b.low, first ? a.high : b.high};
}
// `least` is 0 for .relu, and otherwise the least value of T.
template <class T, bool kMax>
T extremeAtLeast(T a, T b, Immediate least) {
  return std::max(extreme<T, kMax>(a, b), static_cast<T>(least.value));
}
template <class T, bool kMax>
uint32_t extremePairs(uint32_t a, uint32_t b, Immediate least) {
  const T low = extremeAtLeast<T, kMax>(extendLow<T>(a, 16), extendLow<T>(b, 16), least);
  const T high = extremeAtLeast<T, kMax>(static_cast<T>(a) >> 16, static_cast<T>(b) >> 16, least);
  return static_cast<uint32_t>(high) << 16 | (static_cast<uint32_t>(low) & 0xffff);
}

// The sign bit of an element if the operand is signed, and otherwise 0.
struct DotForm {
  using IsDetail = void;
  uint16_t aSign;
  uint8_t bSign;
  uint8_t bShift;
};
template <unsigned kBits>
uint32_t element(uint32_t word, unsigned index, uint32_t sign) {
  return ((word >> (kBits * index) & ((1U << kBits) - 1)) ^ sign) - sign;
}
template <unsigned kCount>
uint32_t dotProduct(uint32_t a, uint32_t b, uint32_t c, DotForm form) {
  for (unsigned i = 0; i < kCount; ++i) {
    c += element<32 / kCount>(a, i, form.aSign) * element<8>(b >> form.bShift, i, form.bSign);
  }
  return c;
}

template <unsigned kCount>
MaybeBinding bindDotProduct(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  const DotForm form{
      .aSign = static_cast<uint16_t>(isSigned(operation.types[0]) ? 1U << (32 / kCount - 1) : 0),
      .bSign = static_cast<uint8_t>(isSigned(operation.types[1]) ? 0x80 : 0),
      .bShift = static_cast<uint8_t>(operation.has(Modifier::Hi) ? 16 : 0)};
  return vectorized<dotProduct<kCount>>(request, toDetail(form));
}

// Instructions whose result is the same for signed and unsigned operands.
MaybeBinding bindWrapping(const BindRequest& request) {
  const bool wide = bitsOf(request.operation.type()) == 64;
  switch (request.operation.opcode) {
    case Opcode::Add:
      return wide ? vectorized<addWords>(request) : vectorized<add>(request);
    case Opcode::Sub:
      return wide ? vectorized<subtractWords>(request) : vectorized<subtract>(request);
    case Opcode::Mul:
      return wide ? vectorized<multiplyWords>(request) : vectorized<multiply>(request);
    case Opcode::Mad:
      return wide ? vectorized<multiplyAddWords>(request) : vectorized<multiplyAdd>(request);
    default:
      return {};
  }
}

MaybeBinding bindSaturating(const BindRequest& request) {
  switch (request.operation.opcode) {
    case Opcode::Add:
      return laneByLane<addSaturating>(request);
    case Opcode::Sub:
      return laneByLane<subtractSaturating>(request);
    case Opcode::Mad:
      return laneByLane<multiplyHighAddSaturating>(request);
    case Opcode::Mad24:
      return laneByLane<multiplyHigh24AddSaturating>(request);
    default:
      return {};
  }
}

template <class T>
using Word = std::conditional_t<std::is_signed_v<T>, int32_t, uint32_t>;

// Types other than the 32-bit ones are rare enough to go lane by lane.
template <class T, auto kFunction>
MaybeBinding byWidth(const BindRequest& request) {
  if constexpr (sizeof(T) == 4) {
    return vectorized<kFunction>(request);
  } else {
    return laneByLane<kFunction>(request);
  }
}

template <class T>
MaybeBinding bindProduct(const BindRequest& request) {
  const bool adds = request.operation.opcode == Opcode::Mad;
  if (request.operation.has(Modifier::Hi)) {
    if constexpr (sizeof(T) == 4) {
      return adds ? vectorized<highProductPlus<T>>(request) : vectorized<highProduct<T>>(request);
    } else {
      return adds ? laneByLane<multiplyHighAdd<T>>(request) : laneByLane<multiplyHigh<T>>(request);
    }
  }
  if (!request.operation.has(Modifier::Wide)) return bindWrapping(request);
  if constexpr (sizeof(T) == 2) {
    return adds ? vectorized<multiplyWideAdd16<Word<T>>>(request)
                : vectorized<multiplyWide16<Word<T>>>(request);
  } else if constexpr (sizeof(T) == 4) {
    return adds ? vectorized<wholeProductPlus<T>>(request) : vectorized<wholeProduct<T>>(request);
  } else {
    return {};
  }
}

template <class T>
MaybeBinding bindProduct24(const BindRequest& request) {
  const bool high = request.operation.has(Modifier::Hi);
  if (request.operation.opcode == Opcode::Mul24) {
    return high ? laneByLane<multiplyHigh24<T>>(request) : vectorized<multiplyLow24<T>>(request);
  }
  return high ? laneByLane<thenAdd<multiplyHigh24<T>>>(request)
              : vectorized<thenAdd<multiplyLow24<T>>>(request);
}

template <class T, bool kMax>
MaybeBinding bindExtreme(const BindRequest& request) {
  const bool relu = request.operation.has(Modifier::Relu);
  if constexpr (sizeof(T) == 8) {
    return vectorized<extremeWords<Word<T>, kMax>>(request);
  } else if constexpr (sizeof(T) == 2) {
    const auto least = static_cast<uint32_t>(relu ? 0 : std::numeric_limits<T>::min());
    return vectorized<extremePairs<Word<T>, kMax>>(request, least);
  } else {
    return relu ? vectorized<extremeAtLeast<int32_t, kMax>>(request, 0)
                : vectorized<extreme<T, kMax>>(request);
  }
}

template <class T>
MaybeBinding bindDivision(const BindRequest& request) {
  const bool quotient = request.operation.opcode == Opcode::Div;
  if constexpr (sizeof(T) == 4) {
    return quotient ? vectorized<divide32<T>>(request) : vectorized<remainder32<T>>(request);
  } else {
    return quotient ? laneByLane<divide<T>>(request) : laneByLane<remainder<T>>(request);
  }
}

template <class T>
MaybeBinding bindTyped(const BindRequest& request) {
  switch (request.operation.opcode) {
    case Opcode::Mul:
    case Opcode::Mad:
      return bindProduct<T>(request);
    case Opcode::Mul24:
    case Opcode::Mad24:
      return bindProduct24<Word<T>>(request);
    case Opcode::Div:
    case Opcode::Rem:
      return bindDivision<T>(request);
    case Opcode::Min:
      return bindExtreme<T, false>(request);
    case Opcode::Max:
      return bindExtreme<T, true>(request);
    case Opcode::Sad:
      return byWidth<T, addAbsoluteDifference<T>>(request);
    case Opcode::Abs:
      return byWidth<T, absolute<std::make_signed_t<T>>>(request);
    default:
      return bindWrapping(request);
  }
}

}  // namespace

MaybeBinding bindIntegerArithmetic(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  if (operation.opcode == Opcode::Dp4a) return bindDotProduct<4>(request);
  if (operation.opcode == Opcode::Dp2a) return bindDotProduct<2>(request);
  if (operation.has(Modifier::Sat)) return bindSaturating(request);
  if (operation.opcode == Opcode::Add && elementsOf(operation.type()) == 2) {
    return vectorized<addPairs>(request);
  }
  switch (operation.type()) {
    case Type::U16:
    case Type::U16x2:
      return bindTyped<uint16_t>(request);
    case Type::S16:
    case Type::S16x2:
      return bindTyped<int16_t>(request);
    case Type::U32:
      return bindTyped<uint32_t>(request);
    case Type::S32:
      return bindTyped<int32_t>(request);
    case Type::U64:
      return bindTyped<uint64_t>(request);
    case Type::S64:
      return bindTyped<int64_t>(request);
    default:
      return {};
  }
}

}  // namespace heddle::sim
