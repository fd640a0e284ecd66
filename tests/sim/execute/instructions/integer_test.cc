#include <gtest/gtest.h>

#include <bit>

#include "tests/sim/execute/instructions/harness.h"

// References are exact arithmetic in 128 bits, or go bit by bit.
namespace heddle::sim::testing {
namespace {

using In = const Values&;
__extension__ using UnsignedWide = unsigned __int128;

uint64_t bit(uint64_t value, uint64_t index) { return value >> index & 1; }
std::string bitsType(unsigned bits) { return ".b" + std::to_string(bits); }

uint64_t productHalf(const IntegerType& type, In in, bool high) {
  const UnsignedWide product = static_cast<UnsignedWide>(type.of(in[0])) * type.of(in[1]);
  return lowBits(product >> (high ? type.bits : 0), type.bits);
}

TEST(IntegerArithmetic, WrapsAtEveryWidth) {
  for (const IntegerType& t : integerTypes({16, 32, 64})) {
    const Input x = integers(t.bits);
    const auto expect = [&](const std::string& name, size_t arity,
                            const std::function<uint64_t(In)>& reference) {
      expectValue({name + t.name, {t.bits}, std::vector(arity, x)}, reference);
    };
    expect("add", 2, [](In v) { return v[0] + v[1]; });
    expect("sub", 2, [](In v) { return v[0] - v[1]; });
    expect("mul.lo", 2, [](In v) { return v[0] * v[1]; });
    expect("mad.lo", 3, [](In v) { return v[0] * v[1] + v[2]; });
    expect("mul.hi", 2, [&](In v) { return productHalf(t, v, true); });
    expect("mad.hi", 3, [&](In v) { return productHalf(t, v, true) + v[2]; });
    expect("min", 2, [&](In v) { return t.of(v[0]) < t.of(v[1]) ? v[0] : v[1]; });
    expect("max", 2, [&](In v) { return t.of(v[0]) > t.of(v[1]) ? v[0] : v[1]; });
    expect("sad", 3,
           [&](In v) { return v[2] + (t.of(v[0]) < t.of(v[1]) ? v[1] - v[0] : v[0] - v[1]); });
    expect("div", 2, [&](In v) { return v[1] == 0 ? -1 : t.of(v[0]) / t.of(v[1]); });
    expect("rem", 2, [&](In v) { return v[1] == 0 ? -1 : t.of(v[0]) % t.of(v[1]); });
    if (t.isSigned) expect("abs", 1, [&](In v) { return t.of(v[0]) < 0 ? -v[0] : v[0]; });
    if (t.bits == 64) continue;
    expectValue({"mul.wide" + t.name, {2 * t.bits}, {x, x}},
                [&](In v) { return t.of(v[0]) * t.of(v[1]); });
    expectValue({"mad.wide" + t.name, {2 * t.bits}, {x, x, integers(2 * t.bits)}},
                [&](In v) { return t.of(v[0]) * t.of(v[1]) + v[2]; });
  }
}

TEST(IntegerArithmetic, Saturates) {
  const Input x = integers(32);
  const auto s = [](uint64_t value, unsigned bits = 32) { return extended(value, bits, true); };
  const auto sat = [](Wide value) { return clamped(value, 32, true); };
  expectValue({"add.sat.s32", {32}, {x, x}}, [&](In v) { return sat(s(v[0]) + s(v[1])); });
  expectValue({"sub.sat.s32", {32}, {x, x}}, [&](In v) { return sat(s(v[0]) - s(v[1])); });
  expectValue({"mad.hi.sat.s32", {32}, {x, x, x}},
              [&](In v) { return sat((s(v[0]) * s(v[1]) >> 32) + s(v[2])); });
  expectValue({"mad24.hi.sat.s32", {32}, {x, x, x}},
              [&](In v) { return sat((s(v[0], 24) * s(v[1], 24) >> 16) + s(v[2])); });
  expectValue({"min.relu.s32", {32}, {x, x}},
              [&](In v) { return std::max<Wide>(std::min(s(v[0]), s(v[1])), 0); });
  expectValue({"max.relu.s32", {32}, {x, x}},
              [&](In v) { return std::max<Wide>(std::max(s(v[0]), s(v[1])), 0); });
}

TEST(IntegerArithmetic, Multiplies24Bits) {
  const Input x = integers(32);
  for (const IntegerType& t : integerTypes({32})) {
    for (const unsigned shift : {0, 16}) {
      const std::string suffix = (shift == 0 ? ".lo" : ".hi") + t.name;
      const auto product = [&](In v) {
        return extended(v[0], 24, t.isSigned) * extended(v[1], 24, t.isSigned) >> shift;
      };
      expectValue({"mul24" + suffix, {32}, {x, x}}, product);
      expectValue({"mad24" + suffix, {32}, {x, x, x}}, [&](In v) { return product(v) + v[2]; });
    }
  }
}

TEST(IntegerArithmetic, KeepsPairsApart) {
  for (const IntegerType& t : integerTypes({16})) {
    const auto expect = [&](const std::string& name, Wide (*function)(Wide, Wide)) {
      expectValue({name + t.name + "x2", {32}, {integers(32), integers(32)}}, [&](In v) {
        return lowBits(function(t.of(v[0]), t.of(v[1])), 16) |
               function(t.of(v[0] >> 16), t.of(v[1] >> 16)) << 16;
      });
    };
    expect("add", [](Wide a, Wide b) { return a + b; });
    expect("min", [](Wide a, Wide b) { return std::min(a, b); });
    expect("max", [](Wide a, Wide b) { return std::max(a, b); });
    if (t.isSigned)
      expect("min.relu", [](Wide a, Wide b) { return std::max<Wide>(std::min(a, b), 0); });
  }
}

TEST(IntegerArithmetic, TakesDotProducts) {
  const Input x = integers(32);
  for (const IntegerType& a : integerTypes({32})) {
    for (const IntegerType& b : integerTypes({32})) {
      const auto expect = [&](const std::string& name, unsigned count, unsigned firstOfB) {
        expectValue({name + a.name + b.name, {32}, {x, x, x}}, [&](In v) {
          Wide sum = v[2];
          for (unsigned i = 0; i < count; ++i) {
            sum += extended(v[0] >> (32 / count * i), 32 / count, a.isSigned) *
                   extended(v[1] >> (8 * (firstOfB + i)), 8, b.isSigned);
          }
          return sum;
        });
      };
      expect("dp4a", 4, 0);
      expect("dp2a.lo", 2, 0);
      expect("dp2a.hi", 2, 2);
    }
  }
}

TEST(CarryChains, CarryInAndOut) {
  for (const IntegerType& t : integerTypes({32, 64})) {
    const Input x = integers(t.bits);
    const auto expect = [&](const std::string& name, const std::string& half, size_t arity,
                            const std::function<Wide(In, bool)>& total) {
      // After a subtraction, the flag says that nothing was borrowed.
      const bool subtracts = name == "sub";
      const auto results = [&](In v, bool flag) {
        const Wide exact = total(v, flag != subtracts);
        return Values{static_cast<uint64_t>(exact), (exact >> t.bits != 0) != subtracts};
      };
      std::vector inputs(arity, x);
      expectValues({name + half + ".cc" + t.name, {t.bits, 1}, inputs},
                   [&](In v) { return results(v, subtracts); });
      inputs.push_back(predicates());
      const std::string continued = (name + "c").append(half);
      expectValues({continued + ".cc" + t.name, {t.bits, 1}, inputs},
                   [&](In v) { return results(v, v.back()); });
      expectValue({continued + t.name, {t.bits}, inputs},
                  [&](In v) { return results(v, v.back())[0]; });
    };
    expect("add", "", 2, [](In v, bool carry) { return Wide{v[0]} + v[1] + carry; });
    expect("sub", "", 2, [](In v, bool borrow) { return Wide{v[0]} - v[1] - borrow; });
    expect("mad", ".lo", 3,
           [&](In v, bool carry) { return Wide{productHalf(t, v, false)} + v[2] + carry; });
    expect("mad", ".hi", 3,
           [&](In v, bool carry) { return Wide{productHalf(t, v, true)} + v[2] + carry; });
  }
}

TEST(Logic, WorksOnBitsAndOnNegatedPredicates) {
  for (const unsigned bits : {1, 32}) {
    const std::string type = bits == 1 ? ".pred" : bitsType(bits);
    const Input x = bits == 1 ? predicates() : integers(bits);
    const Input y = bits == 1 ? predicates(true) : x;
    expectValue({"and" + type, {bits}, {x, y}}, [](In v) { return v[0] & v[1]; });
    expectValue({"or" + type, {bits}, {y, x}}, [](In v) { return v[0] | v[1]; });
    expectValue({"xor" + type, {bits}, {x, y}}, [](In v) { return v[0] ^ v[1]; });
    expectValue({"mov" + type, {bits}, {y}}, [](In v) { return v[0]; });
  }
  for (const bool negated : {false, true}) {
    expectValue({"selp.b32", {32}, {integers(32), integers(32), predicates(negated)}},
                [](In v) { return v[2] != 0 ? v[0] : v[1]; });
  }
  for (const unsigned bits : {16, 32, 64}) {
    const Input x = integers(bits);
    expectValue({"cnot" + bitsType(bits), {bits}, {x}}, [](In v) { return v[0] == 0; });
    expectValue({"slct" + bitsType(bits) + ".s32", {bits}, {x, x, integers(32)}},
                [](In v) { return v[bit(v[2], 31)]; });
  }
}

TEST(Logic, LooksUpEveryTable) {
  for (uint32_t table = 0; table < 256; ++table) {
    const std::vector inputs{oneOf(32, {0xf0f0f0f0}), oneOf(32, {0xcccccccc}),
                             oneOf(32, {0xaaaaaaaa}), immediate(table)};
    expectValue({"lop3.b32", {32}, inputs}, [&](In) { return table * 0x01010101; });
  }
  const Input x = integers(32);
  const std::vector inputs{x, x, x, immediate(0x80), predicates()};
  expectValues({"lop3.or.b32", {32, 1}, inputs}, [](In v) {
    return Values{v[0] & v[1] & v[2], (v[0] & v[1] & v[2]) != 0 || v[4] != 0};
  });
  expectValues({"lop3.and.b32", {32, 1}, inputs}, [](In v) {
    return Values{v[0] & v[1] & v[2], (v[0] & v[1] & v[2]) != 0 && v[4] != 0};
  });
}

TEST(Shifts, ClampCountsPastTheWidth) {
  for (const IntegerType& t : integerTypes({32, 64})) {
    for (const Input& count : {counts(), immediate(0), immediate(1), immediate(17), immediate(31),
                               immediate(32), immediate(40), immediate(64)}) {
      const std::vector inputs{integers(t.bits), count};
      expectValue({"shr" + t.name, {t.bits}, inputs},
                  [&](In v) { return t.of(v[0]) >> std::min<uint64_t>(v[1], 64); });
      if (!t.isSigned)
        expectValue({"shl" + bitsType(t.bits), {t.bits}, inputs},
                    [](In v) { return v[1] < 64 ? v[0] << v[1] : 0; });
    }
  }
  for (const bool clamps : {false, true}) {
    const std::string suffix = clamps ? ".clamp.b32" : ".wrap.b32";
    const auto count = [&](In v) { return clamps ? std::min<uint64_t>(v[2], 32) : v[2] % 32; };
    const std::vector inputs{integers(32), integers(32), counts()};
    expectValue({"shf.l" + suffix, {32}, inputs},
                [&](In v) { return (v[1] << 32 | v[0]) << count(v) >> 32; });
    expectValue({"shf.r" + suffix, {32}, inputs},
                [&](In v) { return (v[1] << 32 | v[0]) >> count(v); });
  }
}

TEST(BitFields, CountAndFind) {
  for (const IntegerType& t : integerTypes({32, 64})) {
    const Input x = integers(t.bits);
    const auto top = [&](In v) {
      return 63 - std::countl_zero(lowBits(t.of(v[0]) < 0 ? ~v[0] : v[0], t.bits));
    };
    expectValue({"bfind" + t.name, {32}, {x}}, top);
    expectValue({"bfind.shiftamt" + t.name, {32}, {x}},
                [&](In v) { return top(v) < 0 ? ~0U : t.bits - 1 - top(v); });
    if (t.isSigned) continue;
    expectValue({"popc" + bitsType(t.bits), {32}, {x}}, [](In v) { return std::popcount(v[0]); });
    expectValue({"clz" + bitsType(t.bits), {32}, {x}},
                [&](In v) { return t.bits - std::bit_width(v[0]); });
    expectValue({"brev" + bitsType(t.bits), {t.bits}, {x}}, [&](In v) {
      uint64_t reversed = 0;
      for (unsigned i = 0; i < t.bits; ++i) reversed = reversed << 1 | bit(v[0], i);
      return reversed;
    });
  }
  const Input offsets =
      oneOf(32, {0, 1, 2, 5, 32, 33, 0xffffffff, 0xfffffffe, 0xfffffffb, 0x80000000});
  expectValue(
      {"fns.b32", {32}, {integers(32), oneOf(32, {0, 1, 7, 16, 30, 31}), offsets}}, [](In v) {
        const auto offset = static_cast<int64_t>(extended(v[2], 32, true));
        Values ones;
        for (uint64_t i = 0; i < 32; ++i) {
          const uint64_t position = offset < 0 ? 31 - i : i;
          const bool inReach =
              offset == 0 ? position == v[1] : (offset > 0 ? position >= v[1] : position <= v[1]);
          if (inReach && bit(v[0], position) != 0) ones.push_back(position);
        }
        const size_t wanted = std::max<int64_t>(std::abs(offset), 1);
        return wanted <= ones.size() ? ones[wanted - 1] : ~0U;
      });
}

uint64_t fieldOf(const IntegerType& type, uint64_t value, uint64_t position, uint64_t length) {
  const bool hasSign = type.isSigned && length != 0;
  const uint64_t sign =
      hasSign ? bit(value, std::min<uint64_t>(position + length, type.bits) - 1) : 0;
  uint64_t field = 0;
  for (unsigned i = 0; i < type.bits; ++i)
    field |= (i < length && position + i < type.bits ? bit(value, position + i) : sign) << i;
  return field;
}

TEST(BitFields, ReachPastTheWidth) {
  for (const IntegerType& t : integerTypes({32, 64})) {
    const Input x = integers(t.bits);
    const auto extract = [&](In v) { return fieldOf(t, v[0], v[1] % 256, v[2] % 256); };
    expectValue({"bfe" + t.name, {t.bits}, {x, counts(), counts()}}, extract);
    for (const auto& [position, length] :
         {std::pair(0, 32), {8, 8}, {31, 1}, {20, 13}, {4, 0}, {32, 4}, {264, 8}}) {
      expectValue({"bfe" + t.name, {t.bits}, {x, immediate(position), immediate(length)}}, extract);
    }
    expectValue({"bfi" + bitsType(t.bits), {t.bits}, {x, x, counts(), counts()}}, [&](In v) {
      uint64_t result = v[1];
      for (uint64_t i = 0, at = v[2] % 256; i < v[3] % 256 && at < t.bits; ++i, ++at)
        result ^= (bit(result, at) ^ bit(v[0], i)) << at;
      return result;
    });
  }
  for (const bool clamps : {false, true}) {
    const std::string mode = clamps ? ".clamp" : ".wrap";
    const auto count = [&](uint64_t value) {
      return clamps ? std::min<uint64_t>(value, 32) : value % 32;
    };
    expectValue({"bmsk" + mode + ".b32", {32}, {counts(), counts()}},
                [&](In v) { return lowBits(~0U, count(v[1])) << count(v[0]); });
    for (const IntegerType& t : integerTypes({32})) {
      expectValue({"szext" + mode + t.name, {32}, {integers(32), counts()}},
                  [&](In v) { return fieldOf(t, v[0], 0, count(v[1])); });
    }
  }
}

TEST(Moves, PermuteBytes) {
  const Input x = integers(32);
  const auto expect = [&](const std::string& mode, uint64_t (*selector)(uint64_t c, uint64_t i)) {
    expectValue({"prmt.b32" + mode, {32}, {x, x, x}}, [&](In v) {
      uint64_t result = 0;
      for (unsigned i = 0; i < 4; ++i) {
        const uint64_t chosen = selector(v[2], i);
        const uint64_t byte = (v[1] << 32 | v[0]) >> (chosen % 8 * 8) & 0xff;
        result |= (chosen >= 8 ? bit(byte, 7) * 0xff : byte) << (8 * i);
      }
      return result;
    });
  };
  expect("", [](uint64_t c, uint64_t i) { return c >> (4 * i) & 15; });
  expect(".f4e", [](uint64_t c, uint64_t i) { return c % 4 + i; });
  expect(".b4e", [](uint64_t c, uint64_t i) { return (c % 4 - i) % 8; });
  expect(".rc8", [](uint64_t c, uint64_t) { return c % 4; });
  expect(".ecl", [](uint64_t c, uint64_t i) { return std::max(c % 4, i); });
  expect(".ecr", [](uint64_t c, uint64_t i) { return std::min(c % 4, i); });
  expect(".rc16", [](uint64_t c, uint64_t i) { return c % 2 * 2 + i % 2; });
}

TEST(IntegerComparisons, OrderEveryType) {
  // Whether each holds for less, equal and greater.
  const std::pair<std::string, std::string> comparisons[] = {
      {"eq", "010"}, {"ne", "101"}, {"lt", "100"}, {"le", "110"}, {"gt", "001"},
      {"ge", "011"}, {"lo", "100"}, {"ls", "110"}, {"hi", "001"}, {"hs", "011"}};
  for (const IntegerType& t : integerTypes({16, 32, 64})) {
    for (const auto& comparison : std::span(comparisons).first(t.isSigned ? 6 : 10)) {
      expectValue(
          {"setp." + comparison.first + t.name, {1}, {integers(t.bits), integers(t.bits)}},
          [&](In v) {
            return comparison.second[(t.of(v[0]) >= t.of(v[1])) + (t.of(v[0]) > t.of(v[1]))] == '1';
          });
    }
  }
}

TEST(IntegerComparisons, CombineWithANegatedPredicate) {
  const Input x = integers(32);
  expectValues({"setp.gt.u32", {1, 1}, {x, x}},
               [](In v) { return Values{v[0] > v[1], v[0] <= v[1]}; });
  for (const bool negated : {false, true}) {
    const std::vector inputs{x, x, predicates(negated)};
    expectValues({"setp.le.and.u32", {1, 1}, inputs},
                 [](In v) { return Values{(v[0] <= v[1]) & v[2], (v[0] > v[1]) & v[2]}; });
    expectValues({"setp.ne.or.b32", {1, 1}, inputs},
                 [](In v) { return Values{(v[0] != v[1]) | v[2], (v[0] == v[1]) | v[2]}; });
    expectValue({"setp.lt.xor.u32", {1}, inputs}, [](In v) { return (v[0] < v[1]) ^ v[2]; });
    expectValue({"set.ge.and.s32.u32", {32}, inputs},
                [](In v) { return -((v[0] >= v[1]) & v[2]); });
  }
  expectValue({"set.lt.f32.u64", {32}, {integers(64), integers(64)}},
              [](In v) { return v[0] < v[1] ? 0x3f800000 : 0; });
  expectValue({"set.lt.f16.u32", {16}, {x, x}}, [](In v) { return v[0] < v[1] ? 0x3c00 : 0; });
  expectValue({"set.lt.bf16.u32", {16}, {x, x}}, [](In v) { return v[0] < v[1] ? 0x3f80 : 0; });
}

TEST(IntegerConversions, ExtendByTheSourceAndThenByTheDestination) {
  for (const IntegerType& to : integerTypes({8, 16, 32, 64})) {
    for (const IntegerType& from : integerTypes({8, 16, 32, 64})) {
      const unsigned held = std::max(to.bits, 32U);
      expectValue({"cvt" + to.name + from.name, {held}, {integers(from.bits)}},
                  [&](In v) { return to.of(from.of(v[0])); });
      const bool alwaysFits =
          to.isSigned == from.isSigned ? to.bits >= from.bits : to.isSigned && to.bits > from.bits;
      if (alwaysFits) continue;
      expectValue({"cvt.sat" + to.name + from.name, {held}, {integers(from.bits)}},
                  [&](In v) { return clamped(from.of(v[0]), to.bits, to.isSigned); });
    }
  }
}

TEST(IntegerConversions, Pack) {
  for (const IntegerType& t : integerTypes({2, 4, 8, 16})) {
    const auto field = [&](uint64_t value) {
      return lowBits(clamped(extended(value, 32, true), t.bits, t.isSigned), t.bits);
    };
    const bool hasRest = t.bits < 16;
    expectValue({"cvt.pack.sat" + t.name + (hasRest ? ".s32.b32" : ".s32"),
                 {32},
                 std::vector(hasRest ? 3 : 2, integers(32))},
                [&](In v) { return (v.back() << t.bits | field(v[0])) << t.bits | field(v[1]); });
  }
}

}  // namespace
}  // namespace heddle::sim::testing
