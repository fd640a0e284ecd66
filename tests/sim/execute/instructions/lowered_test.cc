// The instructions that the decoder expresses in others, or evaluates itself, run as whole kernels.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/sim/execute/instructions/harness.h"
#include "tests/sim/test_gpu.h"

namespace heddle::sim::testing {
namespace {

using In = const Values&;

constexpr size_t kConstantCases = 24;

std::string bitsType(unsigned bits) { return bits == 1 ? ".pred" : fmt::format(".b{}", bits); }

// Between a register and the 64 bits of %rd0. The bits above a narrow register are noise.
std::string narrowed(const std::string& name, unsigned bits) {
  if (bits == 1) return fmt::format("setp.ne.b64 {}, %rd0, 0;", name);
  return fmt::format("xor.b64 %rd0, %rd0, {}; cvt.u{}.u64 {}, %rd0;",
                     ~lowBits(~uint64_t{0}, bits) & 0xa5c3'9617'5a3c'69e8, bits, name);
}
std::string widened(const std::string& name, unsigned bits) {
  if (bits == 1) return fmt::format("selp.b64 %rd0, 1, 0, {};", name);
  return fmt::format("cvt.u64.u{} %rd0, {};", bits, name);
}

class Lowered : public ::testing::Test {
 protected:
  // `ptx` computes d from x0, x1 and so on. Each subset of those is tried as constants too.
  void expect(const std::string& ptx, unsigned resultBits, const std::vector<Input>& inputs,
              const std::function<uint64_t(In)>& reference) {
    const std::vector<Values> all = casesOf(inputs, random_);
    for (unsigned constants = 0; constants < 1U << inputs.size(); ++constants) {
      std::vector<Values> cases(kConstantCases);
      for (Values& values : cases) values = all[random_() % all.size()];
      if (constants == 0) cases = all;
      const Values results = run(ptx, resultBits, inputs, cases, constants);
      for (size_t i = 0; i < cases.size(); ++i) {
        ASSERT_EQ(results[i], lowBits(reference(cases[i]), resultBits))
            << ptx << " of" << inHex(cases[i]) << ", with the constants " << constants;
      }
    }
  }

 private:
  // Without constants each thread takes one case, and otherwise one thread takes them all.
  Values run(const std::string& ptx, unsigned resultBits, const std::vector<Input>& inputs,
             const std::vector<Values>& cases, unsigned constants) {
    std::string body = fmt::format(".reg {} d;", bitsType(resultBits));
    for (size_t i = 0; i < inputs.size(); ++i)
      body += fmt::format(".reg {} x{};", bitsType(inputs[i].bits), i);
    body +=
        fmt::format("mad.wide.u32 %a, %g, {}, %a; mad.wide.u32 %b, %g, 8, %b;", 8 * inputs.size());
    for (size_t at = 0; at < (constants == 0 ? 1 : cases.size()); ++at) {
      for (size_t i = 0; i < inputs.size(); ++i) {
        body += (constants >> i & 1) != 0
                    ? fmt::format("mov.b64 %rd0, {:#x};", cases[at][i])
                    : fmt::format("ld.global.b64 %rd0, [%a+{}];", 8 * (at * inputs.size() + i));
        body += narrowed(fmt::format("x{}", i), inputs[i].bits);
      }
      body += fmt::format("{}; {} st.global.b64 [%b+{}], %rd0;\n", ptx, widened("d", resultBits),
                          8 * at);
    }
    Values operands;
    for (const Values& each : cases) operands.insert(operands.end(), each.begin(), each.end());
    const Address results = gpu_.zeros(2 * cases.size());
    gpu_.run({.body = body,
              .grid = {constants == 0 ? static_cast<uint32_t>(cases.size() / kWarpSize) : 1},
              .block = {constants == 0 ? kWarpSize : 1},
              .arguments = {gpu_.upload(operands), results}});
    return gpu_.download<uint64_t>(results, cases.size());
  }

  TestGpu gpu_{{.functional = true}};
  Random random_{1};
};

TEST_F(Lowered, ArithmeticWrapsAtEveryWidth) {
  for (const IntegerType& t : integerTypes({16, 32, 64})) {
    const Input x = integers(t.bits);
    const std::string two = t.name + " d, x0, x1";
    expect("add" + two, t.bits, {x, x}, [](In v) { return v[0] + v[1]; });
    expect("sub" + two, t.bits, {x, x}, [](In v) { return v[0] - v[1]; });
    expect("mul.lo" + two, t.bits, {x, x}, [](In v) { return v[0] * v[1]; });
    expect("mad.lo" + two + ", x2", t.bits, {x, x, x}, [](In v) { return v[0] * v[1] + v[2]; });
    if (t.isSigned) expect("neg" + t.name + " d, x0", t.bits, {x}, [](In v) { return -v[0]; });
    if (t.bits == 64) continue;
    expect("mul.wide" + two, 2 * t.bits, {x, x}, [&](In v) { return t.of(v[0]) * t.of(v[1]); });
    expect("mad.wide" + two + ", x2", 2 * t.bits, {x, x, integers(2 * t.bits)},
           [&](In v) { return t.of(v[0]) * t.of(v[1]) + v[2]; });
  }
}

TEST_F(Lowered, LogicWorksAtEveryWidth) {
  for (const unsigned bits : {1, 16, 32, 64}) {
    const Input x = bits == 1 ? predicates() : integers(bits);
    const std::string one = bitsType(bits) + " d, x0";
    expect("and" + one + ", x1", bits, {x, x}, [](In v) { return v[0] & v[1]; });
    expect("or" + one + ", x1", bits, {x, x}, [](In v) { return v[0] | v[1]; });
    expect("xor" + one + ", x1", bits, {x, x}, [](In v) { return v[0] ^ v[1]; });
    expect("not" + one, bits, {x}, [](In v) { return ~v[0]; });
    expect("mov" + one, bits, {x}, [](In v) { return v[0]; });
    if (bits == 1) continue;
    expect("selp" + one + ", x1, x2", bits, {x, x, predicates()},
           [](In v) { return v[2] != 0 ? v[0] : v[1]; });
  }
}

TEST_F(Lowered, ShiftsClampCountsPastTheWidth) {
  for (const IntegerType& t : integerTypes({16, 32, 64})) {
    expect("shr" + t.name + " d, x0, x1", t.bits, {integers(t.bits), counts()},
           [&](In v) { return t.of(v[0]) >> std::min<uint64_t>(v[1], 64); });
    expect("shl" + bitsType(t.bits) + " d, x0, x1", t.bits, {integers(t.bits), counts()},
           [](In v) { return v[1] < 64 ? v[0] << v[1] : 0; });
  }
}

TEST_F(Lowered, ComparisonsOrderEveryType) {
  // Whether each holds for less, equal and greater.
  const std::pair<std::string, std::string> comparisons[] = {
      {"eq", "010"}, {"ne", "101"}, {"lt", "100"}, {"le", "110"}, {"gt", "001"}, {"ge", "011"}};
  for (const IntegerType& t : integerTypes({16, 32, 64})) {
    const Input x = oneOf(t.bits, {0, 1, uint64_t{1} << (t.bits - 1), ~uint64_t{0}});
    for (const auto& comparison : comparisons) {
      expect("setp." + comparison.first + t.name + " d, x0, x1", 1, {x, x}, [&](In v) {
        return comparison.second[(t.of(v[0]) >= t.of(v[1])) + (t.of(v[0]) > t.of(v[1]))] == '1';
      });
    }
  }
}

TEST_F(Lowered, ConversionsExtendByTheSourceAndThenToTheRegister) {
  for (const IntegerType& to : integerTypes({8, 16, 32, 64})) {
    for (const IntegerType& from : integerTypes({8, 16, 32, 64})) {
      for (unsigned held = to.bits; held <= 64; held *= 2) {
        expect("cvt" + to.name + from.name + " d, x0", held, {integers(from.bits)},
               [&](In v) { return to.of(from.of(v[0])); });
      }
    }
  }
}

TEST_F(Lowered, MovesPackAndUnpack) {
  for (const auto& [whole, part] : {std::pair(16U, 8U), {32, 8}, {32, 16}, {64, 16}, {64, 32}}) {
    const unsigned bits = part;
    const unsigned count = whole / part;
    expect(fmt::format("mov.b{} d, {}", whole, count == 2 ? "{x0, x1}" : "{x0, x1, x2, x3}"), whole,
           std::vector(count, integers(part)), [&](In v) {
             uint64_t packed = 0;
             for (unsigned i = 0; i < count; ++i) packed |= v[i] << (bits * i);
             return packed;
           });
    for (unsigned kept = 0; kept < count; ++kept) {
      const std::string parts = repeated("_, ", kept) + "d" + repeated(", _", count - 1 - kept);
      expect(fmt::format("mov.b{} {{{}}}, x0", whole, parts), part, {integers(whole)},
             [&](In v) { return v[0] >> (bits * kept); });
    }
  }
  const Input x = integers(64);
  expect(
      "{ .reg .b128 q; mov.b128 q, {x0, x1}; mov.b128 {_, %r0, %r1, _}, q; } mov.b64 d, {%r0, %r1}",
      64, {x, x}, [](In v) { return v[1] << 32 | v[0] >> 32; });
}

TEST_F(Lowered, BytesArePermuted) {
  const Input x = integers(32);
  expect("prmt.b32 d, x0, x1, x2", 32, {x, x, x}, [](In v) {
    uint64_t result = 0;
    for (unsigned i = 0; i < 4; ++i) {
      const uint64_t selector = v[2] >> (4 * i) & 15;
      const uint64_t byte = (v[1] << 32 | v[0]) >> (selector % 8 * 8) & 0xff;
      result |= (selector >= 8 ? (byte >> 7) * 0xff : byte) << (8 * i);
    }
    return result;
  });
}

}  // namespace
}  // namespace heddle::sim::testing
