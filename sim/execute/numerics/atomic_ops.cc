#include "sim/execute/numerics/atomic_ops.h"

#include <cmath>
#include <cstring>

#include "sim/execute/numerics/float_formats.h"

namespace heddle::sim {
namespace {

using isa::Modifier;
using isa::Type;

using Bits128 = std::array<uint32_t, 4>;

template <class T>
constexpr unsigned kWordsOf = (sizeof(T) + 3) / 4;

template <class T>
T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void keepOld(uint32_t* old, T value) {
  old[0] = 0;
  std::memcpy(old, &value, sizeof value);
}

template <class T, auto kFunction, unsigned kCount = 1>
void update(std::byte* location, const uint32_t* b, const uint32_t* /*c*/, uint32_t* old) {
  for (unsigned i = 0; i < kCount; ++i) {
    const T before = load<T>(location + i * sizeof(T));
    const T after = kFunction(before, load<T>(b + i * kWordsOf<T>));
    std::memcpy(location + i * sizeof(T), &after, sizeof after);
    keepOld(old + i * kWordsOf<T>, before);
  }
}

template <class T>
void compareAndSwap(std::byte* location, const uint32_t* b, const uint32_t* c, uint32_t* old) {
  const T before = load<T>(location);
  if (before == load<T>(b)) std::memcpy(location, c, sizeof(T));
  keepOld(old, before);
}

template <class T>
T exchange(T /*before*/, T b) {
  return b;
}
template <class T>
T add(T a, T b) {
  return a + b;
}
template <class T>
T bitAnd(T a, T b) {
  return a & b;
}
template <class T>
T bitOr(T a, T b) {
  return a | b;
}
template <class T>
T bitXor(T a, T b) {
  return a ^ b;
}
template <class T, bool kMax>
T extreme(T a, T b) {
  return kMax ? std::max(a, b) : std::min(a, b);
}
template <class T>
T increment(T a, T limit) {
  return a >= limit ? 0 : a + 1;
}
template <class T>
T decrement(T a, T limit) {
  return a == 0 || a > limit ? limit : a - 1;
}

float addSingle(float a, float b) { return canonical(a + b); }
float addFlushing(float a, float b) {
  // A subnormal operand cannot change a sum that is this large, so most sums need no flushing.
  if (std::abs(a + b) >= 0x1p-96F) [[likely]]
    return a + b;
  return canonical(flushed(flushed(a) + flushed(b)));
}
double addDouble(double a, double b) { return withNanOf(a + b, a, b); }

template <class Format, auto kFunction>
uint16_t onHalf(uint16_t a, uint16_t b) {
  return Format::narrow(kFunction(Format::widen(a), Format::widen(b)));
}
template <class Format, auto kFunction>
uint32_t onPair(uint32_t a, uint32_t b) {
  return uint32_t{onHalf<Format, kFunction>(a >> 16, b >> 16)} << 16 |
         onHalf<Format, kFunction>(a, b);
}

template <class T, auto kFunction, unsigned kCount = 1>
constexpr auto kUpdate = AtomicFunction::of<update<T, kFunction, kCount>, kCount * kWordsOf<T>>();

template <class T, auto kFunction>
AtomicFunction vectorFunction(unsigned width) {
  switch (width) {
    case 1:
      return kUpdate<T, kFunction, 1>;
    case 2:
      return kUpdate<T, kFunction, 2>;
    case 4:
      return kUpdate<T, kFunction, 4>;
    case 8:
      return kUpdate<T, kFunction, 8>;
    default:
      return nullptr;
  }
}

template <class Format, auto kFunction>
AtomicFunction halvesFunction(Type type, unsigned width) {
  return elementsOf(type) == 2 ? vectorFunction<uint32_t, onPair<Format, kFunction>>(width)
                               : vectorFunction<uint16_t, onHalf<Format, kFunction>>(width);
}

template <class Format>
AtomicFunction halfFunction(Modifier name, Type type, unsigned width) {
  switch (name) {
    case Modifier::Add:
      return halvesFunction<Format, add<float>>(type, width);
    case Modifier::Min:
      return halvesFunction<Format, extremeNumber<false, float>>(type, width);
    case Modifier::Max:
      return halvesFunction<Format, extremeNumber<true, float>>(type, width);
    default:
      return nullptr;
  }
}

template <class T>
AtomicFunction replacingFunction(Modifier name) {
  if (name == Modifier::Cas) return AtomicFunction::of<compareAndSwap<T>, kWordsOf<T>, true>();
  if (name == Modifier::Exch) return kUpdate<T, exchange<T>>;
  return nullptr;
}

template <class T>
AtomicFunction integerFunction(Modifier name, bool isSigned) {
  using Signed = std::make_signed_t<T>;
  switch (name) {
    case Modifier::Add:
      return kUpdate<T, add<T>>;
    case Modifier::And:
      return kUpdate<T, bitAnd<T>>;
    case Modifier::Or:
      return kUpdate<T, bitOr<T>>;
    case Modifier::Xor:
      return kUpdate<T, bitXor<T>>;
    case Modifier::Inc:
      return kUpdate<T, increment<T>>;
    case Modifier::Dec:
      return kUpdate<T, decrement<T>>;
    case Modifier::Min:
      if (isSigned) return kUpdate<Signed, extreme<Signed, false>>;
      return kUpdate<T, extreme<T, false>>;
    case Modifier::Max:
      if (isSigned) return kUpdate<Signed, extreme<Signed, true>>;
      return kUpdate<T, extreme<T, true>>;
    default:
      return replacingFunction<T>(name);
  }
}

}  // namespace

AtomicFunction atomicFunctionFor(Modifier name, Type type, unsigned width, isa::StateSpace space) {
  using enum Modifier;
  switch (type) {
    case Type::F16:
    case Type::F16x2:
      return halfFunction<Half>(name, type, width);
    case Type::BF16:
    case Type::BF16x2:
      return halfFunction<Bfloat>(name, type, width);
    case Type::F32:
      if (name != Add) return replacingFunction<uint32_t>(name);
      if (space == isa::StateSpace::Shared || space == isa::StateSpace::SharedCluster) {
        return vectorFunction<float, addSingle>(width);
      }
      return vectorFunction<float, addFlushing>(width);
    case Type::F64:
      if (name != Add) return replacingFunction<uint64_t>(name);
      return kUpdate<double, addDouble>;
    case Type::B16:
      return replacingFunction<uint16_t>(name);
    case Type::B128:
      return replacingFunction<Bits128>(name);
    case Type::B32:
    case Type::U32:
    case Type::S32:
      return integerFunction<uint32_t>(name, isSigned(type));
    case Type::B64:
    case Type::U64:
    case Type::S64:
      return integerFunction<uint64_t>(name, isSigned(type));
    default:
      return nullptr;
  }
}

AtomicFunction atomicFunctionFor(const isa::Operation& operation, isa::StateSpace space) {
  using enum Modifier;
  return atomicFunctionFor(
      operation.modifiers.firstOf({And, Or, Xor, Cas, Exch, Add, Inc, Dec, Min, Max}),
      operation.type(), operation.vectorWidth, space);
}

}  // namespace heddle::sim
