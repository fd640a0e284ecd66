#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/instructions/families.h"
#include "sim/execute/instructions/words.h"
#include "sim/execute/numerics/float_formats.h"

// Instructions that copy, choose or rearrange bits without looking at them.
namespace heddle::sim {
namespace {

using isa::Modifier;
using isa::Opcode;
using isa::Type;

void movePredicate(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  registers.setPredicate(uop.operands[0], registers.predicate(uop.operands[1]), lanes);
}

uint32_t select(uint32_t a, uint32_t b, bool first) { return first ? a : b; }

template <class T>
T selectBySign(T a, T b, int32_t c) {
  return c >= 0 ? a : b;
}
template <class T>
T selectByFloatSign(T a, T b, float c, Immediate flushBelow) {
  return flushed(c, flushBelow.value) >= 0 ? a : b;
}

template <class T>
MaybeBinding bindSelectBySign(const BindRequest& request) {
  if (request.operation.types[1] == Type::S32) return laneByLane<selectBySign<T>>(request);
  const uint32_t flushBelow = request.operation.has(Modifier::Ftz) ? kLeastNormalFloat : 0;
  return laneByLane<selectByFloatSign<T>>(request, flushBelow);
}

uint32_t permute(uint32_t a, uint32_t b, uint32_t selectors) {
  const uint64_t bytes = uint64_t{b} << 32 | a;
  uint32_t result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    const uint32_t selector = selectors >> (4 * i);
    const auto byte = static_cast<uint8_t>(bytes >> (8 * (selector & 7)));
    const uint32_t sign = byte >= 0x80 ? 0xff : 0;
    result |= ((selector & 8) != 0 ? sign : byte) << (8 * i);
  }
  return result;
}

// Compilers do not find the byte shuffle by themselves.
struct Permute {
  static constexpr unsigned kDestinations = 1;
  static constexpr unsigned kSources = 3;

  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    if constexpr (std::is_same_v<Lanes, PortableLanes>) {
      EachLane<permute>::runActive(registers, uop, lanes);
    } else {
      shuffleBytes(registers, uop, lanes);
    }
  }

#ifdef __x86_64__
  [[HEDDLE_AVX2]] static void shuffleBytes(WarpRegisters& registers, const Uop& uop,
                                           LaneMask lanes) {
    using Bytes = char __attribute__((vector_size(32)));
    using Part = Avx2Lanes::Part;
    constexpr Part kFirstByteOfLane = {0, 0x04040404, 0x08080808, 0x0c0c0c0c,
                                       0, 0x04040404, 0x08080808, 0x0c0c0c0c};
    const Part* a = Avx2Lanes::parts(registers.row(uop.operands[1]));
    const Part* b = Avx2Lanes::parts(registers.row(uop.operands[2]));
    const Part* c = Avx2Lanes::parts(registers.row(uop.operands[3]));
    Row result;
    for (unsigned part = 0; part < Avx2Lanes::kParts; ++part) {
      // Each byte gets its selector in its low four bits.
      const Part pairs = (c[part] & 0xff) | (c[part] & 0xff00) << 8;
      const Part selectors = (pairs & 0x000f000f) | (pairs & 0x00f000f0) << 4;
      const auto places = Bytes((selectors & 0x03030303) | kFirstByteOfLane);
      const Bytes fromA = __builtin_ia32_pshufb256(Bytes(a[part]), places);
      const Bytes fromB = __builtin_ia32_pshufb256(Bytes(b[part]), places);
      const Bytes bytes = __builtin_ia32_pblendvb256(fromA, fromB, Bytes(selectors << 5));
      const Bytes chosen =
          __builtin_ia32_pblendvb256(bytes, Bytes(bytes < 0), Bytes(selectors << 4));
      Avx2Lanes::parts(result)[part] = Part(chosen);
    }
    writeLanes<Avx2Lanes>(registers.row(uop.operands[0]), result, lanes);
  }
#endif
};

struct PermuteMode {
  Modifier name;
  std::array<uint16_t, 4> selectors;
};
constexpr PermuteMode kPermuteModes[] = {
    {Modifier::F4e, {0x3210, 0x4321, 0x5432, 0x6543}},
    {Modifier::B4e, {0x5670, 0x6701, 0x7012, 0x0123}},
    {Modifier::Rc8, {0x0000, 0x1111, 0x2222, 0x3333}},
    {Modifier::Ecl, {0x3210, 0x3211, 0x3222, 0x3333}},
    {Modifier::Ecr, {0x0000, 0x1110, 0x2210, 0x3210}},
    {Modifier::Rc16, {0x1010, 0x3232, 0x1010, 0x3232}},
};
uint32_t permuteInMode(uint32_t a, uint32_t b, uint32_t c, Immediate mode) {
  return permute(a, b, kPermuteModes[mode.value].selectors[c & 3]);
}

MaybeBinding bindPermute(const BindRequest& request) {
  for (uint32_t mode = 0; mode < std::size(kPermuteModes); ++mode) {
    if (request.operation.has(kPermuteModes[mode].name)) {
      return laneByLane<permuteInMode>(request, mode);
    }
  }
  return perLevel<Permute>(request);
}

}  // namespace

MaybeBinding bindMove(const BindRequest& request) {
  const bool wide = bitsOf(request.operation.type()) == 64;
  switch (request.operation.opcode) {
    case Opcode::Mov:
      if (request.operation.type() == Type::Pred) return bindIfShaped(request, 1, 1, movePredicate);
      return perLevel<CopyRows<1>>(request);
    case Opcode::Selp:
      return vectorized<select>(request);
    case Opcode::Slct:
      return wide ? bindSelectBySign<Words>(request) : bindSelectBySign<uint32_t>(request);
    case Opcode::Prmt:
      return bindPermute(request);
    default:
      return {};
  }
}

}  // namespace heddle::sim
