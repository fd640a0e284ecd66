#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/instructions/families.h"
#include "sim/execute/instructions/words.h"

namespace heddle::sim {
namespace {

using isa::Modifier;
using isa::Opcode;
using isa::Type;

uint32_t bitAnd(uint32_t a, uint32_t b) { return a & b; }
uint32_t bitOr(uint32_t a, uint32_t b) { return a | b; }
uint32_t bitXor(uint32_t a, uint32_t b) { return a ^ b; }

template <auto kFunction>
struct OnPredicates {
  static constexpr unsigned kDestinations = 1;
  static constexpr unsigned kSources = 2;

  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    const LaneMask a = registers.predicate(uop.operands[1]);
    const LaneMask b = registers.predicate(uop.operands[2]);
    registers.setPredicate(uop.operands[0], kFunction(a, b), lanes);
  }
};

template <class T>
T isZero(T a) {
  return a == 0;
}

// A function of three bits is an exclusive or of products. Term i multiplies the inputs whose bits
// are set in i, with a as bit 2, and is all ones if the function has it.
using Terms = std::array<uint32_t, 8>;
constexpr std::array<Terms, 256> kTermsOfTable = [] {
  std::array<Terms, 256> terms{};
  for (uint32_t table = 0; table < terms.size(); ++table) {
    uint32_t present = table;
    present ^= (present & 0x55) << 1;
    present ^= (present & 0x33) << 2;
    present ^= (present & 0x0f) << 4;
    for (unsigned i = 0; i < 8; ++i) terms[table][i] = 0U - (present >> i & 1U);
  }
  return terms;
}();

struct TruthTable {
  using IsDetail = void;
  explicit TruthTable(uint32_t table) : terms(&kTermsOfTable[table]) {}
  const Terms* terms;
};

uint32_t lookUp(uint32_t a, uint32_t b, uint32_t c, uint32_t /*written*/, TruthTable table) {
  const Terms& terms = *table.terms;
  const uint32_t withoutA = terms[0] ^ (c & terms[1]) ^ (b & (terms[2] ^ (c & terms[3])));
  const uint32_t withA = terms[4] ^ (c & terms[5]) ^ (b & (terms[6] ^ (c & terms[7])));
  return withoutA ^ (a & withA);
}

template <auto kCombine>
Flagged<uint32_t> lookUpAndTest(uint32_t a, uint32_t b, uint32_t c, uint32_t written, bool q,
                                TruthTable table) {
  const uint32_t result = lookUp(a, b, c, written, table);
  return {result, kCombine(result != 0, q) != 0};
}

MaybeBinding bindLookUp(const BindRequest& request) {
  const std::optional<uint32_t> written = immediateSource(request, 3);
  if (!written) return {};
  const uint32_t table = *written & 0xff;
  if (request.operation.has(Modifier::And))
    return laneByLane<lookUpAndTest<bitAnd>>(request, table);
  if (request.operation.has(Modifier::Or)) return laneByLane<lookUpAndTest<bitOr>>(request, table);
  return vectorized<lookUp>(request, table);
}

template <auto kFunction>
MaybeBinding bindBinary(const BindRequest& request) {
  const bool isPredicate = request.operation.type() == Type::Pred;
  return isPredicate ? perLevel<OnPredicates<kFunction>>(request) : vectorized<kFunction>(request);
}

// A difference of counts that wraps around is past the width, so its term vanishes.
Words shiftLeftWords(Words a, uint32_t count) {
  return {shiftLeft(a.low, count),
          shiftLeft(a.high, count) | shiftRight(a.low, 32 - count) | shiftLeft(a.low, count - 32)};
}
Words shiftRightWords(Words a, uint32_t count) {
  return {shiftRight(a.low, count) | shiftLeft(a.high, 32 - count) | shiftRight(a.high, count - 32),
          shiftRight(a.high, count)};
}
Words shiftRightSignedWords(Words a, uint32_t count) {
  const uint32_t sign = signFill(a.high);
  const Words shifted = shiftRightWords({a.low ^ sign, a.high ^ sign}, count);
  return {shifted.low ^ sign, shifted.high ^ sign};
}

// For known counts from 1 to 31, as in nearly all address arithmetic.
uint32_t shiftLeftBy(uint32_t a, uint32_t /*written*/, Immediate count) { return a << count.value; }
template <class T>
T shiftRightBy(T a, uint32_t /*written*/, Immediate count) {
  return a >> count.value;
}
Words shiftLeftWordsBy(Words a, uint32_t /*written*/, Immediate count) {
  return {a.low << count.value, a.high << count.value | a.low >> (32 - count.value)};
}
template <class High>
Words shiftRightWordsBy(Words a, uint32_t /*written*/, Immediate count) {
  return {a.low >> count.value | a.high << (32 - count.value),
          static_cast<uint32_t>(static_cast<High>(a.high) >> count.value)};
}

template <auto kAnyCount, auto kSmallCount>
MaybeBinding bindShiftOf(const BindRequest& request) {
  const uint32_t count = immediateSource(request, request.sources.size() - 1).value_or(0);
  return count >= 1 && count <= 31 ? vectorized<kSmallCount>(request, count)
                                   : vectorized<kAnyCount>(request);
}

MaybeBinding bindShiftRight(const BindRequest& request) {
  switch (request.operation.type()) {
    case Type::S32:
      return bindShiftOf<shiftRightSigned, shiftRightBy<int32_t>>(request);
    case Type::S64:
      return bindShiftOf<shiftRightSignedWords, shiftRightWordsBy<int32_t>>(request);
    case Type::B32:
    case Type::U32:
      return bindShiftOf<shiftRight, shiftRightBy<uint32_t>>(request);
    case Type::B64:
    case Type::U64:
      return bindShiftOf<shiftRightWords, shiftRightWordsBy<uint32_t>>(request);
    default:
      return {};
  }
}

// `countMask` is 31 for .wrap and all ones for .clamp.
uint32_t funnelLeft(uint32_t low, uint32_t high, uint32_t count, Immediate countMask) {
  const uint32_t bits = std::min(count & countMask.value, 32U);
  return shiftLeft(high, bits) | shiftRight(low, 32 - bits);
}
uint32_t funnelRight(uint32_t low, uint32_t high, uint32_t count, Immediate countMask) {
  const uint32_t bits = std::min(count & countMask.value, 32U);
  return shiftLeft(high, 32 - bits) | shiftRight(low, bits);
}

}  // namespace

MaybeBinding bindLogic(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  const unsigned bits = bitsOf(operation.type());
  switch (operation.opcode) {
    case Opcode::And:
      return bindBinary<bitAnd>(request);
    case Opcode::Or:
      return bindBinary<bitOr>(request);
    case Opcode::Xor:
      return bindBinary<bitXor>(request);
    case Opcode::Cnot:
      if (bits == 16) return laneByLane<isZero<uint16_t>>(request);
      return bits == 64 ? laneByLane<isZero<uint64_t>>(request)
                        : laneByLane<isZero<uint32_t>>(request);
    case Opcode::Lop3:
      return bindLookUp(request);
    case Opcode::Shl:
      return bits == 64 ? bindShiftOf<shiftLeftWords, shiftLeftWordsBy>(request)
                        : bindShiftOf<shiftLeft, shiftLeftBy>(request);
    case Opcode::Shr:
      return bindShiftRight(request);
    case Opcode::Shf: {
      const uint32_t countMask = operation.has(Modifier::Clamp) ? ~0U : 31;
      return operation.has(Modifier::L) ? vectorized<funnelLeft>(request, countMask)
                                        : vectorized<funnelRight>(request, countMask);
    }
    default:
      return {};
  }
}

}  // namespace heddle::sim
