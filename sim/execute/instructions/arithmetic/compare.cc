#include "sim/execute/instructions/arithmetic/relation.h"
#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/instructions/families.h"
#include "sim/execute/instructions/words.h"
#include "sim/execute/numerics/float_formats.h"

namespace heddle::sim {
namespace {

using isa::Modifier;
using isa::Opcode;
using isa::Type;

enum class Combine : uint8_t { None, And, Or, Xor };

// Swapping the operands and inverting the outcome reduce most comparisons to a few tests.
struct Comparison {
  using IsDetail = void;
  uint8_t relations : 4;
  bool ftz : 1;
  Combine combine : 2;
  bool isSimple : 1;  // a setp that writes one predicate and combines it with nothing
  uint8_t swapped;
  int8_t inverted;  // all ones or zero
  Type result;
};

LaneMask combine(Combine how, LaneMask outcome, LaneMask other) {
  switch (how) {
    case Combine::And:
      return outcome & other;
    case Combine::Or:
      return outcome | other;
    case Combine::Xor:
      return outcome ^ other;
    case Combine::None:
      break;
  }
  return outcome;
}

uint32_t trueValueOf(Type type) {
  if (!isFloat(type)) return ~0U;
  const FloatFormat format = formatOf(type);
  return static_cast<uint32_t>(format.bias()) << format.fractionBits;
}

// `second` is the upper halves' outcome if the operands are pairs, and else the inverse of `first`.
[[gnu::noinline]] void writeOutcomes(WarpRegisters& registers, const Uop& uop, LaneMask lanes,
                                     LaneMask first, LaneMask second, bool pairs) {
  const auto form = fromDetail<Comparison>(uop.detail);
  if (form.combine != Combine::None) {
    const LaneMask other = registers.predicate(uop.source(uop.sourceCount - 1));
    first = combine(form.combine, first, other);
    second = combine(form.combine, second, other);
  }
  if (form.result == Type::Pred) {
    registers.setPredicate(uop.destination(0), first, lanes);
    if (uop.destinationCount == 2) registers.setPredicate(uop.destination(1), second, lanes);
    return;
  }
  const uint32_t value = trueValueOf(form.result);
  const uint32_t ofFirst = pairs ? value & 0xffff : value;
  const uint32_t ofSecond = pairs ? value << 16 : 0;
  Row& to = registers.row(uop.destination(0));
  forEachLane(lanes, [&](unsigned lane) {
    to[lane] = (ofFirst & (0U - (first >> lane & 1))) | (ofSecond & (0U - (second >> lane & 1)));
  });
}

template <class Lanes, auto kTest, class T>
LaneMask outcomeOf(const WarpRegisters& registers, const Uop& uop) {
  const auto form = fromDetail<Comparison>(uop.detail);
  const Operand* sources = uop.operands + uop.destinationCount;
  const Source<Lanes, T> a(registers, uop, sources + form.swapped * kOperandsOf<T>);
  const Source<Lanes, T> b(registers, uop, sources + (1 - form.swapped) * kOperandsOf<T>);
  Results<bool> outcomes;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    if constexpr (std::is_invocable_v<decltype(kTest), T, T>) {
      outcomes.set(lane, kTest(a[lane], b[lane]));
    } else {
      outcomes.set(lane, kTest(a[lane], b[lane], form.relations, maskOf(form.ftz)));
    }
  }
  return Lanes::signs(outcomes.row) ^ static_cast<LaneMask>(int32_t{form.inverted});
}

template <class T, auto kTest>
struct Compare {
  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    const LaneMask outcome = outcomeOf<Lanes, kTest, T>(registers, uop);
    if (fromDetail<Comparison>(uop.detail).isSimple) [[likely]] {
      registers.setPredicate(uop.operands[0], outcome, lanes);
    } else {
      writeOutcomes(registers, uop, lanes, outcome, ~outcome, false);
    }
  }

  struct Simple {
    static constexpr unsigned kDestinations = 1;
    static constexpr unsigned kSources = 2 * kOperandsOf<T>;

    template <class Lanes>
    static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
      registers.setPredicate(uop.operands[0], outcomeOf<Lanes, kTest, T>(registers, uop), lanes);
    }
  };

  static HandlerPair handlers(Comparison form, VectorLevel level) {
    return {handlerFor<Compare>(level), form.isSimple ? groupHandlerFor<Simple>(level) : nullptr};
  }
};

template <class T>
bool equal(T a, T b) {
  return a == b;
}
template <class T>
bool less(T a, T b) {
  return a < b;
}
template <class T>
bool lessOrEqual(T a, T b) {
  return a <= b;
}
bool equal16(uint32_t a, uint32_t b) { return (a ^ b) << 16 == 0; }
template <class T>
bool less16(uint32_t a, uint32_t b) {
  return static_cast<T>(a << 16) < static_cast<T>(b << 16);
}
bool equalWords(Words a, Words b) { return ((a.low ^ b.low) | (a.high ^ b.high)) == 0; }

template <class T>
bool isRelated(T a, T b, uint32_t relations, uint32_t /*ftz*/) {
  const uint32_t relation = (maskOf(a < b) & kLess) | (maskOf(a == b) & kEqual) |
                            (maskOf(a > b) & kGreater) |
                            (maskOf(std::isunordered(a, b)) & kUnordered);
  return (relation & relations) != 0;
}
template <uint32_t kLeastNormal>
bool areFloatsRelated(float a, float b, uint32_t relations, uint32_t ftz) {
  return isRelated(flushed(a, kLeastNormal & ftz), flushed(b, kLeastNormal & ftz), relations, ftz);
}
template <class Format, unsigned kShift>
bool areHalvesRelated(uint32_t a, uint32_t b, uint32_t relations, uint32_t ftz) {
  return areFloatsRelated<Format::kLeastNormal>(Format::widen(a >> kShift),
                                                Format::widen(b >> kShift), relations, ftz);
}

template <class Format>
void comparePairs(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  const LaneMask lower =
      outcomeOf<PortableLanes, areHalvesRelated<Format, 0>, uint32_t>(registers, uop);
  const LaneMask upper =
      outcomeOf<PortableLanes, areHalvesRelated<Format, 16>, uint32_t>(registers, uop);
  writeOutcomes(registers, uop, lanes, lower, upper, true);
}

// Rewrites the comparison as kEqual, kLess or, if `orEqual` allows, kLess | kEqual.
bool reduce(Comparison& form, uint8_t possible, bool orEqual) {
  for (const bool inverted : {false, true}) {
    const uint8_t relations = inverted ? possible & ~form.relations : form.relations;
    const bool swapped = (relations & (kLess | kGreater)) == kGreater;
    const uint8_t test = swapped ? relations ^ (kLess | kGreater) : relations;
    if (test == kEqual || test == kLess || (orEqual && test == (kLess | kEqual))) {
      form.relations = test;
      form.swapped = swapped ? 1 : 0;
      form.inverted = inverted ? -1 : 0;
      return true;
    }
  }
  return false;
}

HandlerPair integerHandlers(Comparison& form, Type type, bool isSigned, VectorLevel level) {
  if (!reduce(form, kLess | kEqual | kGreater, false)) return {nullptr};
  const bool equality = form.relations == kEqual;
  switch (bitsOf(type)) {
    case 16:
      if (equality) return Compare<uint32_t, equal16>::handlers(form, level);
      return isSigned ? Compare<uint32_t, less16<int32_t>>::handlers(form, level)
                      : Compare<uint32_t, less16<uint32_t>>::handlers(form, level);
    case 32:
      if (equality) return Compare<uint32_t, equal<uint32_t>>::handlers(form, level);
      return isSigned ? Compare<int32_t, less<int32_t>>::handlers(form, level)
                      : Compare<uint32_t, less<uint32_t>>::handlers(form, level);
    case 64:
      if (equality) return Compare<Words, equalWords>::handlers(form, level);
      return isSigned ? Compare<Words, lessWords<int32_t>>::handlers(form, level)
                      : Compare<Words, lessWords<uint32_t>>::handlers(form, level);
    default:
      return {nullptr};
  }
}

template <class T>
HandlerPair orderedHandlers(Comparison form, VectorLevel level) {
  if (form.relations == kEqual) return Compare<T, equal<T>>::handlers(form, level);
  return form.relations == kLess ? Compare<T, less<T>>::handlers(form, level)
                                 : Compare<T, lessOrEqual<T>>::handlers(form, level);
}

HandlerPair floatHandlers(Comparison& form, Type type, VectorLevel level) {
  switch (type) {
    case Type::F32:
      if (form.ftz || !reduce(form, kLess | kEqual | kGreater | kUnordered, true)) {
        return Compare<float, areFloatsRelated<kLeastNormalFloat>>::handlers(form, level);
      }
      return orderedHandlers<float>(form, level);
    case Type::F64:
      if (!reduce(form, kLess | kEqual | kGreater | kUnordered, true)) {
        return Compare<double, isRelated<double>>::handlers(form, level);
      }
      return orderedHandlers<double>(form, level);
    case Type::F16:
      return Compare<uint32_t, areHalvesRelated<Half, 0>>::handlers(form, level);
    case Type::BF16:
      return Compare<uint32_t, areHalvesRelated<Bfloat, 0>>::handlers(form, level);
    case Type::F16x2:
      return comparePairs<Half>;
    case Type::BF16x2:
      return comparePairs<Bfloat>;
    default:
      return {nullptr};
  }
}

Combine combineOf(const isa::Operation& operation) {
  if (operation.has(Modifier::And)) return Combine::And;
  if (operation.has(Modifier::Or)) return Combine::Or;
  return operation.has(Modifier::Xor) ? Combine::Xor : Combine::None;
}

template <class T>
bool hasProperty(T a, Immediate property) {
  const bool subnormal = std::fpclassify(a) == FP_SUBNORMAL;
  switch (static_cast<Modifier>(property.value)) {
    case Modifier::Finite:
      return std::isfinite(a);
    case Modifier::Infinite:
      return std::isinf(a);
    case Modifier::Number:
      return !std::isnan(a);
    case Modifier::Notanumber:
      return std::isnan(a);
    case Modifier::Normal:
      return std::isfinite(a) && !subnormal;  // PTX counts zero as normal
    default:
      return subnormal;
  }
}

MaybeBinding bindProperty(const BindRequest& request) {
  using enum Modifier;
  const auto property = static_cast<uint32_t>(request.operation.modifiers.firstOf(
      {Finite, Infinite, Number, Notanumber, Normal, Subnormal}));
  return request.operation.type() == Type::F64 ? laneByLane<hasProperty<double>>(request, property)
                                               : laneByLane<hasProperty<float>>(request, property);
}

}  // namespace

MaybeBinding bindComparison(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  if (operation.opcode == Opcode::Testp) return bindProperty(request);
  const bool isSet = operation.opcode == Opcode::Set;
  const Type type = operation.types[isSet ? 1 : 0];
  const size_t destinations = !isSet && request.destinations.size() == 2 ? 2 : 1;
  const Combine how = combineOf(operation);
  Comparison form{.relations = relationsOf(operation),
                  .ftz = operation.has(Modifier::Ftz),
                  .combine = how,
                  .isSimple = !isSet && destinations == 1 && how == Combine::None,
                  .swapped = 0,
                  .inverted = 0,
                  .result = isSet ? operation.type() : Type::Pred};
  const bool namesUnsigned =
      operation.modifiers.hasAny({Modifier::Lo, Modifier::Ls, Modifier::Hi, Modifier::Hs});
  const HandlerPair handlers =
      isFloat(type) ? floatHandlers(form, type, request.level)
                    : integerHandlers(form, type, isSigned(type) && !namesUnsigned, request.level);
  if (handlers.single == nullptr) return {};
  const size_t sources = (bitsOf(type) == 64 ? 4 : 2) + (how == Combine::None ? 0 : 1);
  return bindIfShaped(request, destinations, sources, handlers, toDetail(form));
}

}  // namespace heddle::sim
