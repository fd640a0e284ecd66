#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "sim/workload/contents.h"
#include "sim/workload/expectation.h"
#include "tests/scratch_folder.h"

namespace heddle::sim {
namespace {

using test::refusal;
using testing::ElementsAre;
using testing::HasSubstr;
using namespace std::string_literals;

const ElementType& type(const char* name) { return *ElementType::named(name); }

uint64_t stored(const char* name, Number value) {
  uint64_t bits = 0;
  type(name).store(value, reinterpret_cast<std::byte*>(&bits));
  return bits;
}

Number loaded(const char* name, uint64_t bits) {
  return type(name).load(reinterpret_cast<const std::byte*>(&bits));
}

TEST(Element, EveryHalfLoadsExactlyAndMidpointsRoundToEven) {
  for (const char* name : {"f16", "bf16"}) {
    for (uint64_t bits = 0; std::isfinite(loaded(name, bits + 1)); ++bits) {
      const Number value = loaded(name, bits);
      const Number midpoint = (value + loaded(name, bits + 1)) / 2;
      ASSERT_EQ(stored(name, -value), bits | 0x8000) << name;
      ASSERT_EQ(stored(name, midpoint), bits + bits % 2) << name;
      ASSERT_EQ(stored(name, std::nextafter(midpoint, 0.0L)), bits) << name;
    }
  }
  for (uint32_t bits = 0; bits <= 0x7f80; ++bits) {
    ASSERT_EQ(loaded("bf16", bits), std::bit_cast<float>(bits << 16));
  }
  EXPECT_EQ(loaded("f16", 0x0001), 0x1p-24);
  EXPECT_EQ(loaded("f16", 0x3c00), 1);
  EXPECT_EQ(loaded("f16", 0x7bff), 65504);
  EXPECT_TRUE(std::isnan(loaded("f16", stored("f16", NAN))));
}

TEST(Element, HoldsExactlyItsRange) {
  EXPECT_TRUE(type("s8").holds(-128));
  EXPECT_FALSE(type("int8").holds(128));
  EXPECT_FALSE(type("u8").holds(-1));
  EXPECT_FALSE(type("i32").holds(0.5));
  EXPECT_FALSE(type("u64").holds(NAN));
  EXPECT_TRUE(type("f16").holds(65519));
  EXPECT_FALSE(type("f16").holds(65520));
  EXPECT_EQ(loaded("u64", ~uint64_t{0}), type("u64").most());
  EXPECT_EQ(stored("s64", type("s64").least()), uint64_t{1} << 63);
}

std::string npy(const std::string& header, const std::string& data) {
  return "\x93NUMPY\x01\x00"s + static_cast<char>(header.size()) + '\0' + header + data;
}

TEST(Npy, WritesWhatNumPyWrites) {
  const std::string text = "{'descr': '<f4', 'fortran_order': False, 'shape': (3,), }";
  EXPECT_EQ(npyHeader(type("f32"), std::vector<uint64_t>{3}),
            npy(text + std::string(117 - text.size(), ' ') + "\n", ""));
  for (const std::string_view name : ElementType::names()) {
    const ElementType& written = *ElementType::named(name);
    const NpyArray array = parseNpy(npyHeader(written, std::vector<uint64_t>{2, 3}) +
                                    std::string(size_t{6} * written.bytes, 'x'));
    EXPECT_EQ(array.type, &written) << name;
    EXPECT_THAT(array.shape, ElementsAre(2, 3));
  }
}

TEST(Npy, ReadsOtherOrdersAndVersions) {
  EXPECT_EQ(
      parseNpy(npy("{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3), }", "adbecf")).data,
      "abcdef");
  EXPECT_EQ(parseNpy(npy(R"({"shape":(2L,),"descr":">i2","fortran_order":False})", "abcd")).data,
            "badc");
  const std::string scalar = "{'descr': '|b1', 'fortran_order': False, 'shape': ()}";
  EXPECT_EQ(parseNpy("\x93NUMPY\x02\x00"s + static_cast<char>(scalar.size()) + "\0\0\0"s + scalar +
                     "\x01")
                .data,
            "\x01");
}

TEST(Npy, RefusesWhatItCannotRead) {
  const std::pair<std::string, const char*> kCases[] = {
      {"1,2,3\n", "not a .npy file"},
      {"\x93NUMPY\x09\x00"s, "version 9"},
      {npy("{'descr': '<c8', 'shape': (1,)}", "12345678"), "'<c8'"},
      {npy("{'descr': [('a', '<f4')], 'shape': (1,)}", "1234"), "records"},
      {npy("{'descr': '<f4', 'shape': (2,)}", "1234"), "promises 8 bytes of data, but it has 4"},
      {npy("{'descr': '<f4', 'shape': (4294967296, 4294967296)}", ""), "at most"},
      {npy("{'descr': '<f4', 'shape': (-1,)}", ""), "malformed"},
  };
  for (const auto& row : kCases) {
    EXPECT_THAT(refusal([&] { parseNpy(row.first); }), HasSubstr(row.second));
  }
  const std::string whole = npyHeader(type("u8"), std::vector<uint64_t>{1}) + "x";
  for (size_t length = 0; length < whole.size(); ++length) {
    EXPECT_THROW(parseNpy(whole.substr(0, length)), InputError) << length;
  }
}

std::vector<Number> contentsOf(const std::string& yaml, const char* name, size_t count) {
  const YamlNode params = parseYaml("{n: 4, twice: 2 * n, half: 0.5}", "m");
  Params defined;
  for (const YamlNode& param : params.entries()) defined.define(param);
  const YamlNode node = parseYaml(yaml, "m");
  std::vector<std::byte> bytes(count * type(name).bytes);
  Contents(node, defined).write(type(name), bytes);
  std::vector<Number> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = type(name).load(&bytes[i * type(name).bytes]);
  return values;
}

TEST(Contents, ValuesAndFillsUseParams) {
  EXPECT_THAT(contentsOf("values: [twice - 1, half, -2.5f, 1e3, 0x10, -.inf, true]", "f32", 7),
              ElementsAre(7, 0.5, -2.5, 1000, 16, -INFINITY, 1));
  EXPECT_THAT(contentsOf("values: [18446744073709551615]", "u64", 1), ElementsAre(~uint64_t{0}));
  EXPECT_THAT(contentsOf("fill: n - 3 * index", "s8", 3), ElementsAre(4, 1, -2));
  EXPECT_THAT(contentsOf("fill: 0.1", "f64", 2), ElementsAre(0.1, 0.1));
  EXPECT_THAT(refusal([] { contentsOf("fill: 100 * index", "u8", 4); }),
              HasSubstr("m:1:1: error: at index 3: 300 does not fit in u8"));
  EXPECT_THAT(refusal([] { contentsOf("fill: half * index", "f32", 1); }),
              HasSubstr("'half' is not an integer"));
}

TEST(Contents, RandomValuesAreSplitMix64sAndStayInRange) {
  // The generator's published first outputs for this seed.
  EXPECT_THAT(contentsOf("random: {seed: 1234567}", "u64", 2),
              ElementsAre(6457827717110365317U, 3203168211198807973U));
  const std::vector<Number> dice = contentsOf("random: {seed: 1, min: -2, max: 3}", "s16", 200);
  EXPECT_THAT(std::set<Number>(dice.begin(), dice.end()), ElementsAre(-2, -1, 0, 1, 2, 3));
  const std::vector<Number> shares = contentsOf("random: {seed: 1}", "bf16", 5000);
  EXPECT_EQ(std::ranges::min(shares), 0);
  EXPECT_EQ(std::ranges::max(shares), 255.0 / 256);
}

TEST(Contents, DifferencesRespectTolerancesAndSpecialValues) {
  const auto differ = [](std::vector<double> found, std::vector<double> wanted, Tolerance limit) {
    return findDifferences("y", type("f64"), std::as_bytes(std::span(found)),
                           std::as_bytes(std::span(wanted)), limit)
        .value_or("");
  };
  EXPECT_EQ(differ({-0.0, NAN, 101, 0.5}, {0, NAN, 100, 0}, {0.006, 0.5}), "");
  EXPECT_EQ(differ({1, 102}, {1, 100}, {0.01, 0}),
            "'y' is not as expected in 1 of 2 elements\n  y[1] is 102, not 100");
  EXPECT_THAT(differ({NAN, 1, 1}, {1, NAN, INFINITY}, {1e9, 1e9}), HasSubstr("3 of 3"));
}

}  // namespace
}  // namespace heddle::sim
