#include <cstdlib>

#include "sim/execute/instructions/arithmetic/relation.h"
#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/instructions/families.h"
#include "sim/execute/instructions/words.h"

namespace heddle::sim {
namespace {

using isa::Modifier;
using isa::Opcode;

// The comparisons are their sets of relations, from 1 to 6.
enum class Primary : uint8_t {
  Add = 7,
  Subtract,
  Average,
  AbsoluteDifference,
  Min,
  Max,
  ShiftLeft,
  ShiftRight
};
enum class Secondary : uint8_t { None, Add, Min, Max };

// T has room for every result. The manual's have 34 bits, which only a left shift can exceed.
template <class T>
T apply(Primary primary, T a, T b) {
  constexpr unsigned kSpareBits = 64 - 34;
  switch (primary) {
    case Primary::Add:
      return a + b;
    case Primary::Subtract:
      return a - b;
    case Primary::Average:
      return (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
    case Primary::AbsoluteDifference:
      return std::abs(a - b);
    case Primary::Min:
      return std::min(a, b);
    case Primary::Max:
      return std::max(a, b);
    case Primary::ShiftLeft:
      return int64_t{a} << std::min<T>(b, 32) << kSpareBits >> kSpareBits;
    case Primary::ShiftRight:
      return int64_t{a} >> std::min<T>(b, 32);
  }
  const uint32_t relation =
      (maskOf(a < b) & kLess) | (maskOf(a == b) & kEqual) | (maskOf(a > b) & kGreater);
  return (static_cast<uint32_t>(primary) & relation) != 0 ? 1 : 0;
}

Primary primaryOf(const isa::Operation& operation) {
  using enum Opcode;
  switch (operation.opcode) {
    case Vadd:
    case Vadd2:
    case Vadd4:
      return Primary::Add;
    case Vsub:
    case Vsub2:
    case Vsub4:
      return Primary::Subtract;
    case Vavrg2:
    case Vavrg4:
      return Primary::Average;
    case Vabsdiff:
    case Vabsdiff2:
    case Vabsdiff4:
      return Primary::AbsoluteDifference;
    case Vmin:
    case Vmin2:
    case Vmin4:
      return Primary::Min;
    case Vmax:
    case Vmax2:
    case Vmax4:
      return Primary::Max;
    case Vshl:
      return Primary::ShiftLeft;
    case Vshr:
      return Primary::ShiftRight;
    default:
      return static_cast<Primary>(relationsOf(operation));
  }
}

Secondary secondaryOf(const isa::Operation& operation) {
  if (operation.has(Modifier::Add)) return Secondary::Add;
  if (operation.has(Modifier::Min)) return Secondary::Min;
  return operation.has(Modifier::Max) ? Secondary::Max : Secondary::None;
}

struct Signs {
  bool d;
  bool a;
  bool b;
};
// The comparisons name no type for their result, which is unsigned.
Signs signsOf(const isa::Operation& operation) {
  const auto& types = operation.types;
  if (types[2] == isa::Type::None) return {false, isSigned(types[0]), isSigned(types[1])};
  return {isSigned(types[0]), isSigned(types[1]), isSigned(types[2])};
}

int64_t fieldOf(uint64_t word, unsigned bits, unsigned index, bool isSigned) {
  const auto low = static_cast<uint32_t>(word >> (bits * index));
  return isSigned ? int64_t{extendLow<int32_t>(low, bits)}
                  : int64_t{extendLow<uint32_t>(low, bits)};
}

uint32_t withField(uint32_t word, unsigned bits, unsigned index, int64_t value) {
  const unsigned shift = bits * index;
  return blendBits(~0U >> (32 - bits) << shift, static_cast<uint32_t>(value) << shift, word);
}

// A byte, a half or all of a scalar instruction's operand.
struct Part {
  uint8_t bytes : 3;
  uint8_t index : 2;
  bool isSigned : 1;
  bool negated : 1;
  bool unused : 1;

  unsigned bits() const { return 8 * bytes; }
  int64_t of(uint32_t word) const { return fieldOf(word, bits(), index, isSigned); }
};

Part partOf(const isa::Operand& operand, bool isSigned) {
  const isa::Selector& selector = operand.selector;
  return {static_cast<uint8_t>(selector.bits == 0 ? 4 : selector.bits / 8),
          static_cast<uint8_t>(selector.digits), isSigned, operand.negated, false};
}

struct ScalarForm {
  using IsDetail = void;
  Part d;
  Part a;
  Part b;
  Primary primary : 4;
  Secondary secondary : 2;
  bool sat : 1;
  bool wraps : 1;
};

uint32_t scalar(uint32_t a, uint32_t b, uint32_t c, ScalarForm form) {
  int64_t result = apply(form.primary, form.a.of(a), form.wraps ? form.b.of(b) & 31 : form.b.of(b));
  if (form.sat) result = clampToWidth(result, form.d.bits(), form.d.isSigned);
  const int64_t other = fieldOf(c, 32, 0, form.d.isSigned);
  switch (form.secondary) {
    case Secondary::Add:
      return static_cast<uint32_t>(result + other);
    case Secondary::Min:
      return static_cast<uint32_t>(std::min(result, other));
    case Secondary::Max:
      return static_cast<uint32_t>(std::max(result, other));
    case Secondary::None:
      break;
  }
  return withField(c, form.d.bits(), form.d.index, result);
}
uint32_t scalarOfTwo(uint32_t a, uint32_t b, ScalarForm form) { return scalar(a, b, 0, form); }

MaybeBinding bindScalar(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  const Signs signs = signsOf(operation);
  const uint32_t form = toDetail(ScalarForm{.d = partOf(request.written[0], signs.d),
                                            .a = partOf(request.written[1], signs.a),
                                            .b = partOf(request.written[2], signs.b),
                                            .primary = primaryOf(operation),
                                            .secondary = secondaryOf(operation),
                                            .sat = operation.has(Modifier::Sat),
                                            .wraps = operation.has(Modifier::Wrap)});
  return request.sources.size() == 2 ? laneByLane<scalarOfTwo>(request, form)
                                     : laneByLane<scalar>(request, form);
}

struct MultiplyAddForm {
  using IsDetail = void;
  Part a;
  Part b;
  Part c;
  uint8_t shift : 6;
  bool plusOne : 1;
  bool sat : 1;
};

uint32_t multiplyAdd(uint32_t a, uint32_t b, uint32_t c, MultiplyAddForm form) {
  const bool negatesProduct = form.a.negated != form.b.negated;
  const bool isSigned = form.a.isSigned || form.b.isSigned || negatesProduct || form.c.negated;
  const Int128 product = Int128{form.a.of(a)} * form.b.of(b);
  const Int128 addend = fieldOf(c, 32, 0, isSigned);
  const Int128 sum = (negatesProduct ? -product : product) + (form.c.negated ? -addend : addend) +
                     (form.plusOne ? 1 : 0);
  const Int128 result = sum >> form.shift;
  if (!form.sat) return static_cast<uint32_t>(result);
  const Int128 least = isSigned ? INT32_MIN : 0;
  return static_cast<uint32_t>(std::clamp<Int128>(result, least, least + UINT32_MAX));
}

MaybeBinding bindMultiplyAdd(const BindRequest& request) {
  if (request.written.size() != 4) return {};
  const isa::Operation& operation = request.operation;
  const Signs signs = signsOf(operation);
  const unsigned shift =
      operation.has(Modifier::Shr7) ? 7 : (operation.has(Modifier::Shr15) ? 15 : 0);
  return laneByLane<multiplyAdd>(request,
                                 toDetail(MultiplyAddForm{.a = partOf(request.written[1], signs.a),
                                                          .b = partOf(request.written[2], signs.b),
                                                          .c = partOf(request.written[3], false),
                                                          .shift = static_cast<uint8_t>(shift),
                                                          .plusOne = operation.has(Modifier::Po),
                                                          .sat = operation.has(Modifier::Sat)}));
}

enum class Finish : uint8_t { Merge, ClampUnsigned, ClampSigned, Accumulate };

// The selectors leave no room for the primary operation, so that chooses the handler.
struct SimdForm {
  using IsDetail = void;
  uint32_t aSelectors : 12;  // three bits for each element
  uint32_t bSelectors : 12;
  uint32_t written : 4;
  uint32_t aSigned : 1;
  uint32_t bSigned : 1;
  uint32_t finish : 2;
};

Row selected(const WarpRegisters& registers, const Uop& uop, unsigned bits, unsigned selector,
             bool isSigned) {
  const Row& from = registers.row(uop.source(selector * bits / 32 % 2));
  const unsigned shift = selector * bits % 32;
  const uint32_t sign = isSigned ? 1U << (bits - 1) : 0;
  Row elements;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    elements[lane] = ((from[lane] >> shift & ((1U << bits) - 1)) ^ sign) - sign;
  return elements;
}

[[gnu::noinline]] void simd(WarpRegisters& registers, const Uop& uop, LaneMask lanes, unsigned bits,
                            void (*combine)(Row&, const Row&)) {
  const auto form = fromDetail<SimdForm>(uop.detail);
  const auto finish = static_cast<Finish>(form.finish);
  const auto mask = static_cast<int32_t>((1U << bits) - 1);
  const int32_t least = finish == Finish::ClampSigned ? -mask / 2 - 1 : 0;
  Row results = registers.row(uop.source(2));
  for (unsigned i = 0; i < 32 / bits; ++i) {
    if ((form.written >> i & 1) == 0) continue;
    Row elements =
        selected(registers, uop, bits, form.aSelectors >> (3 * i) & 7, form.aSigned != 0);
    combine(elements,
            selected(registers, uop, bits, form.bSelectors >> (3 * i) & 7, form.bSigned != 0));
    if (finish == Finish::ClampUnsigned || finish == Finish::ClampSigned) {
      for (uint32_t& element : elements.lane)
        element = std::clamp(static_cast<int32_t>(element), least, least + mask);
    }
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      results[lane] = finish == Finish::Accumulate
                          ? results[lane] + elements[lane]
                          : withField(results[lane], bits, i, elements[lane]);
    }
  }
  writeLanes<PortableLanes>(registers.row(uop.destination(0)), results, lanes);
}

template <unsigned kPrimary>
void combineRows(Row& a, const Row& b) {
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    a[lane] = apply<int32_t>(static_cast<Primary>(kPrimary), a[lane], b[lane]);
}
template <unsigned kPrimary, unsigned kBits>
void simdOf(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  simd(registers, uop, lanes, kBits, combineRows<kPrimary>);
}

uint32_t selectorsOf(const isa::Selector& selector, unsigned count, unsigned firstByDefault) {
  uint32_t selectors = 0;
  for (unsigned i = 0; i < count; ++i) {
    selectors |= (selector.bits == 0 ? firstByDefault + i : selector.digits >> (4 * i) & 7)
                 << (3 * i);
  }
  return selectors;
}

uint32_t writtenElementsOf(const isa::Selector& mask) {
  uint32_t elements = mask.bits == 0 ? 0xf : 0;
  for (unsigned i = 0; i < mask.count; ++i) elements |= 1U << (mask.digits >> (4 * i) & 3);
  return elements;
}

template <unsigned kBits>
MaybeBinding bindSimd(const BindRequest& request) {
  static constexpr auto kHandlers =
      []<unsigned... kIndex>(std::integer_sequence<unsigned, kIndex...>) {
        return std::array<Handler, sizeof...(kIndex) + 1>{nullptr, simdOf<kIndex + 1, kBits>...};
      }(std::make_integer_sequence<unsigned, static_cast<unsigned>(Primary::Max)>{});
  constexpr unsigned kCount = 32 / kBits;
  const isa::Operation& operation = request.operation;
  const Signs signs = signsOf(operation);
  const Secondary secondary = secondaryOf(operation);
  const Handler handler = kHandlers[static_cast<size_t>(primaryOf(operation))];
  if (handler == nullptr || secondary == Secondary::Min || secondary == Secondary::Max) return {};
  Finish finish = secondary == Secondary::Add ? Finish::Accumulate : Finish::Merge;
  if (operation.has(Modifier::Sat)) finish = signs.d ? Finish::ClampSigned : Finish::ClampUnsigned;
  const SimdForm form{.aSelectors = selectorsOf(request.written[1].selector, kCount, 0),
                      .bSelectors = selectorsOf(request.written[2].selector, kCount, kCount),
                      .written = writtenElementsOf(request.written[0].selector),
                      .aSigned = signs.a,
                      .bSigned = signs.b,
                      .finish = static_cast<uint32_t>(finish)};
  return bindIfShaped(request, 1, 3, handler, toDetail(form));
}

}  // namespace

MaybeBinding bindVideo(const BindRequest& request) {
  using enum Opcode;
  if (request.written.size() < 3) return {};
  switch (request.operation.opcode) {
    case Vmad:
      return bindMultiplyAdd(request);
    case Vadd2:
    case Vsub2:
    case Vavrg2:
    case Vabsdiff2:
    case Vmin2:
    case Vmax2:
    case Vset2:
      return bindSimd<16>(request);
    case Vadd4:
    case Vsub4:
    case Vavrg4:
    case Vabsdiff4:
    case Vmin4:
    case Vmax4:
    case Vset4:
      return bindSimd<8>(request);
    default:
      return bindScalar(request);
  }
}

}  // namespace heddle::sim
