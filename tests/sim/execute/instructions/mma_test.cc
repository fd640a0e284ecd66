#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "tests/sim/execute/instructions/reals.h"

namespace heddle::sim::testing {
namespace {

using isa::Type;
using Matrix = std::vector<std::vector<double>>;

Matrix matrixOf(unsigned rows, unsigned columns, const std::function<double()>& draw) {
  Matrix matrix(rows, std::vector<double>(columns));
  for (auto& row : matrix) std::generate(row.begin(), row.end(), draw);
  return matrix;
}

Format formatOf(Type type) {
  if (type == Type::F16) return kHalf;
  if (type == Type::BF16) return kBfloat;
  if (type == Type::E4M3) return {"", 4, 3};
  if (type == Type::E5M2) return {"", 5, 2};
  return type == Type::F64 ? kDouble : kSingle;
}

uint64_t encoded(double value, Type type) {
  return isFloat(type) ? formatOf(type).bitsOf(value)
                       : lowBits(static_cast<int64_t>(value), bitsOf(type));
}

// The row and column of a lane's element i.
using Layout = std::function<std::pair<unsigned, unsigned>(unsigned lane, unsigned i)>;

// The manual's fragments for .row.col. B is given as its transpose, and a sparse A as it is stored.
Layout multiplicandLayout(const Matrix& matrix, Type type) {
  const unsigned together = std::max(32 / bitsOf(type), 1U);
  const unsigned blocks = matrix.size() / 8;
  return [=](unsigned lane, unsigned i) {
    const unsigned index = i / together;
    return std::pair(index % blocks * 8 + lane / 4,
                     (index / blocks * 4 + lane % 4) * together + i % together);
  };
}
std::pair<unsigned, unsigned> accumulatorLayout(unsigned lane, unsigned i) {
  return {i / 2 * 8 + lane / 4, lane % 4 * 2 + i % 2};
}

using Fragment = std::vector<std::vector<uint32_t>>;

Fragment fragmentOf(const Matrix& matrix, Type type, const Layout& layout) {
  const unsigned bits = bitsOf(type);
  const unsigned count = matrix.size() * matrix[0].size() / kWarpSize;
  Fragment rows(count * bits / 32, std::vector<uint32_t>(kWarpSize));
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    for (unsigned i = 0; i < count; ++i) {
      const auto [row, column] = layout(lane, i);
      const uint64_t element = encoded(matrix[row][column], type);
      rows[i * bits / 32][lane] |= element << (i * bits % 32);
      if (bits == 64) rows[2 * i + 1][lane] = element >> 32;
    }
  }
  return rows;
}

// D takes the place of C, if they have one type.
void expectFragments(const isa::Operation& operation, const std::vector<Fragment>& operands,
                     const Fragment& expected) {
  for (const VectorLevel level : hostLevels()) {
    Bench bench;
    std::vector<Operand> sources;
    std::vector<Operand> destinations;
    for (const Fragment& fragment : operands) {
      for (const auto& words : fragment) {
        sources.push_back(bench.addRow());
        std::copy(words.begin(), words.end(), bench.row(sources.back()).lane);
        if (&fragment == &operands[2]) destinations.push_back(sources.back());
      }
    }
    while (destinations.size() < expected.size()) destinations.push_back(bench.addRow());
    ASSERT_TRUE(bench.bind(operation, destinations, sources, level));
    bench.run();
    for (size_t i = 0; i < expected.size(); ++i) {
      const uint32_t* got = bench.row(destinations[i]).lane;
      ASSERT_EQ(std::vector(got, got + kWarpSize), expected[i])
          << "register " << i << " at level " << int(level);
    }
  }
}

void expectProduct(const isa::Operation& operation, const Matrix& a, const Matrix& b,
                   const Matrix& c, const Matrix& d, const std::vector<Fragment>& sparsity = {}) {
  const auto& types = operation.types;
  std::vector operands{fragmentOf(a, types[1], multiplicandLayout(a, types[1])),
                       fragmentOf(b, types[2], multiplicandLayout(b, types[2])),
                       fragmentOf(c, types[3], accumulatorLayout)};
  operands.insert(operands.end(), sparsity.begin(), sparsity.end());
  expectFragments(operation, operands, fragmentOf(d, types[0], accumulatorLayout));
}

// Small enough that every sum is exact.
Matrix smallNumbers(unsigned rows, unsigned columns, Type type, Random& random) {
  return matrixOf(rows, columns, [&]() -> double {
    if (isFloat(type) || bitsOf(type) == 32) return static_cast<int>(random() % 9) - 4;
    return static_cast<double>(extended(random(), bitsOf(type), isSigned(type)));
  });
}

Matrix productOf(const Matrix& a, const Matrix& b, Matrix sums, bool exclusive = false) {
  for (size_t row = 0; row < a.size(); ++row) {
    for (size_t column = 0; column < b.size(); ++column) {
      for (size_t k = 0; k < a[row].size(); ++k)
        sums[row][column] += exclusive ? a[row][k] != b[column][k] : a[row][k] * b[column][k];
    }
  }
  return sums;
}

isa::Operation mmaOf(const std::string& variant, const std::string& shape,
                     const std::string& rest) {
  return operationOf("mma" + variant + ".sync.aligned." + shape + ".row.col." + rest);
}

struct Family {
  std::vector<std::string> shapes;
  std::vector<std::string> types;
};

TEST(Mma, MultipliesEveryShapeAndType) {
  const Family families[] = {
      {{"m16n8k8", "m16n8k16"}, {"f16.f16.f16.f16", "f32.f16.f16.f32", "f32.bf16.bf16.f32"}},
      {{"m16n8k4", "m16n8k8"}, {"f32.tf32.tf32.f32"}},
      {{"m16n8k16", "m16n8k32"}, {"f32.e4m3.e5m2.f32", "f16.e5m2.e4m3.f16"}},
      {{"m8n8k4", "m16n8k4", "m16n8k8", "m16n8k16"}, {"f64.f64.f64.f64"}},
      {{"m8n8k16", "m16n8k16", "m16n8k32"}, {"s32.s8.u8.s32", "s32.u8.s8.s32"}},
      {{"m8n8k32", "m16n8k32", "m16n8k64"}, {"s32.s4.u4.s32", "s32.u4.s4.s32"}},
      {{"m8n8k128", "m16n8k128", "m16n8k256"},
       {"s32.b1.b1.s32.and.popc", "s32.b1.b1.s32.xor.popc"}},
  };
  Random random(1);
  for (const Family& family : families) {
    for (const std::string& shape : family.shapes) {
      for (const std::string& types : family.types) {
        const isa::Operation operation = mmaOf("", shape, types);
        SCOPED_TRACE(toString(operation));
        const auto [m, n, k] = operation.shape;
        const Matrix a = smallNumbers(m, k, operation.types[1], random);
        const Matrix b = smallNumbers(n, k, operation.types[2], random);
        const Matrix c = smallNumbers(m, n, operation.types[3], random);
        expectProduct(operation, a, b, c, productOf(a, b, c, operation.has(isa::Modifier::Xor)));
      }
    }
  }
}

void expectSparseProduct(const isa::Operation& operation, unsigned selector, Random& random) {
  const auto [m, n, k] = operation.shape;
  const unsigned bits = bitsOf(operation.types[1]);
  const Matrix stored = smallNumbers(m, k / 2, operation.types[1], random);
  const Matrix b = smallNumbers(n, k, operation.types[2], random);
  const Matrix c = smallNumbers(m, n, operation.types[3], random);
  const unsigned chunk = bits == 32 ? 2 : (bits == 4 ? 8 : 4);
  const unsigned chunks = k / chunk;
  const unsigned threads = chunks / 4;
  Matrix dense(m, std::vector<double>(k));
  std::vector<uint32_t> metadata(kWarpSize);
  for (unsigned row = 0; row < m; ++row) {
    for (unsigned i = 0; i < chunks; ++i) {
      const uint32_t indices = std::array{
          0b0100, 0b1110, 0b1000, 0b1001, 0b1100, 0b1101}[random() % (bits == 32 ? 2 : 6)];
      const unsigned thread = bits >= 16 ? i / 4 : i / 8 * 2 + row / 8;
      const unsigned nibble = bits >= 16 ? row / 8 * 4 + i % 4 : i % 8;
      metadata[row % 8 * 4 + selector * threads + thread] |= indices << (4 * nibble);
      for (unsigned j = 0; j < chunk / 2; ++j) {
        const unsigned place = bits == 4 ? (indices >> (j / 2 * 2) & 3) * 2 + j % 2
                                         : (indices >> (2 * j) & 3) * chunk / 4;
        dense[row][i * chunk + place] = stored[row][i * chunk / 2 + j];
      }
    }
  }
  expectProduct(operation, stored, b, c, productOf(dense, b, c),
                {{metadata}, {std::vector(kWarpSize, selector)}});
}

TEST(Mma, SpreadsASparseMatrixByItsMetadata) {
  // With how many selectors each has.
  const std::tuple<const char*, const char*, unsigned> forms[] = {
      {"m16n8k16", "f32.f16.f16.f32", 4},   {"m16n8k32", "f16.f16.f16.f16", 2},
      {"m16n8k32", "f32.bf16.bf16.f32", 2}, {"m16n8k8", "f32.tf32.tf32.f32", 4},
      {"m16n8k16", "f32.tf32.tf32.f32", 2}, {"m16n8k64", "f32.e4m3.e5m2.f32", 1},
      {"m16n8k32", "s32.s8.u8.s32", 2},     {"m16n8k64", "s32.u8.s8.s32", 1},
      {"m16n8k64", "s32.s4.u4.s32", 2},     {"m16n8k128", "s32.u4.s4.s32", 1}};
  Random random(2);
  for (const auto& [shape, types, selectors] : forms) {
    for (unsigned selector = 0; selector < selectors; ++selector) {
      const isa::Operation operation = mmaOf(".sp::ordered_metadata", shape, types);
      SCOPED_TRACE(toString(operation));
      expectSparseProduct(operation, selector, random);
    }
  }
}

TEST(Mma, ASparseMatrixMeetsNoInfinityThatItLeavesOut) {
  // Every group of four takes its first two elements, so B's others play no part.
  Matrix b(8, std::vector(16, 1.0));
  for (auto& column : b) column[2] = column[7] = INFINITY;
  b[5][0] = -INFINITY;
  Matrix d(16, std::vector(8, 8.0));
  for (auto& row : d) row[5] = -INFINITY;
  expectProduct(mmaOf(".sp", "m16n8k16", "f32.f16.f16.f32"), Matrix(16, std::vector(8, 1.0)), b,
                Matrix(16, std::vector(8, 0.0)), d,
                {{std::vector(kWarpSize, 0x44444444U)}, {std::vector(kWarpSize, 0U)}});
}

TEST(Mma, MakesFourProductsInVoltasShape) {
  Random random(3);
  // The four products lie one below the other.
  const Matrix a = smallNumbers(32, 4, Type::F16, random);
  const Matrix b = smallNumbers(32, 4, Type::F16, random);
  const Matrix c = smallNumbers(32, 8, Type::F16, random);
  Matrix d;
  for (unsigned first = 0; first < 32; first += 8) {
    const auto part = [&](const Matrix& matrix) {
      return Matrix(&matrix[first], &matrix[first] + 8);
    };
    for (const auto& row : productOf(part(a), part(b), part(c))) d.push_back(row);
  }
  const auto corner = [](unsigned lane) { return lane / 4 % 4 * 8 + lane / 16 * 4; };
  const Layout along = [&](unsigned lane, unsigned i) {
    return std::pair(corner(lane) + lane % 4, i);
  };
  const Layout across = [&](unsigned lane, unsigned i) {
    return std::pair(corner(lane) + i, lane % 4);
  };
  const Layout singles = [&](unsigned lane, unsigned i) {
    return std::pair(corner(lane) + (lane & 1) + (i & 2), (i & 4) + (lane & 2) + (i & 1));
  };
  const Type half = Type::F16;
  expectFragments(
      operationOf("mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32"),
      {fragmentOf(a, half, along), fragmentOf(b, half, along), fragmentOf(c, Type::F32, singles)},
      fragmentOf(d, Type::F32, singles));
  expectFragments(
      operationOf("mma.sync.aligned.m8n8k4.col.row.f16.f16.f16.f16"),
      {fragmentOf(a, half, across), fragmentOf(b, half, across), fragmentOf(c, half, along)},
      fragmentOf(d, half, along));
  expectFragments(
      operationOf("mma.sync.aligned.m8n8k4.row.row.f32.f16.f16.f16"),
      {fragmentOf(a, half, along), fragmentOf(b, half, across), fragmentOf(c, half, along)},
      fragmentOf(d, Type::F32, singles));
}

TEST(Mma, SaturatesOrWrapsIntegers) {
  const auto all = [](unsigned rows, unsigned columns, double value) {
    return Matrix(rows, std::vector(columns, value));
  };
  const Matrix c = all(8, 8, INT32_MAX - 6);
  expectProduct(mmaOf("", "m8n8k16", "satfinite.s32.s8.s8.s32"), all(8, 16, 1), all(8, 16, 1), c,
                all(8, 8, INT32_MAX));
  expectProduct(mmaOf("", "m8n8k16", "s32.s8.s8.s32"), all(8, 16, 1), all(8, 16, 1), c,
                all(8, 8, INT32_MIN + 9));
}

TEST(Mma, KeepsFloatsFiniteInOldModules) {
  isa::Operation operation = operationOf("wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32");
  operation.modifiers.add(isa::Modifier::Satfinite);
  const auto all = [](uint32_t word) { return Fragment(8, std::vector(kWarpSize, word)); };
  expectFragments(operation, {all(0), all(0), all(0xff800000)}, all(0xff7fffff));
  expectFragments(operation, {all(0), all(0), all(0x7fc00000)}, all(0));
}

TEST(Mma, ChainsFusedDoubles) {
  Random random(4);
  const auto draw = [&] { return std::normal_distribution()(random); };
  const Matrix a = matrixOf(16, 8, draw);
  const Matrix b = matrixOf(8, 8, draw);
  const Matrix c = matrixOf(16, 8, draw);
  for (const RoundingMode& r : kRoundingModes) {
    Matrix d = c;
    for (unsigned i = 0; i < 16 * 8; ++i) {
      Real sum(c[i / 8][i % 8], 53);
      for (unsigned k = 0; k < 8; ++k)
        mpfr_fma(sum.get(), Real(a[i / 8][k]).get(), Real(b[i % 8][k]).get(), sum.get(), r.mode);
      d[i / 8][i % 8] = mpfr_get_d(sum.get(), MPFR_RNDN);
    }
    expectProduct(mmaOf("", "m16n8k8", "f64.f64.f64.f64" + r.name), a, b, c, d);
  }
}

// The published model of Hopper's tensor cores, as docs/instructions.md states it.
double hopperSum(const std::vector<double>& a, const std::vector<double>& b, double c,
                 const Format& in, const Format& out) {
  const auto exponent = [](double value, const Format& format) {
    return value == 0 ? -999 : std::max(std::ilogb(value), 1 - format.bias());
  };
  double plain = c;
  for (size_t k = 0; k < a.size(); ++k) plain += a[k] * b[k];
  if (!std::isfinite(plain)) return plain;
  int top = std::max(exponent(c, out), out.bits() == 16 ? -21 : -133);
  for (size_t k = 0; k < a.size(); ++k)
    top = std::max(top, exponent(a[k], in) + exponent(b[k], in));
  double units = std::trunc(std::ldexp(c, 25 - top)) + 0.0;
  for (size_t k = 0; k < a.size(); ++k) units += std::trunc(std::ldexp(a[k] * b[k], 25 - top));
  const double sum = std::ldexp(units, top - 25);
  return out.round(out.bits() == 16 || std::fabs(sum) >= 0x1p128 ? MPFR_RNDN : MPFR_RNDZ, sum);
}

TEST(Mma, AlignsAndTruncatesAsHopperDoes) {
  Random random(5);
  for (const char* types : {"f32.f16.f16.f32", "f16.f16.f16.f16", "f32.bf16.bf16.f32"}) {
    const isa::Operation operation = mmaOf("", "m16n8k16", types);
    const Format in = formatOf(operation.types[1]);
    const Format out = formatOf(operation.types[0]);
    // The wider spreads reach subnormal numbers, overflow and the careful path.
    for (const int spread : {0, 3, 8, 15, 45, 70, 127}) {
      SCOPED_TRACE(toString(operation) + " over " + std::to_string(spread));
      const auto drawIn = [&](const Format& format) {
        return [&] {
          const int exponent = static_cast<int>(random() % (2 * spread + 1)) - spread;
          const double value =
              std::ldexp(std::uniform_real_distribution<double>(-2, 2)(random), exponent);
          return random() % 8 == 0 ? 0 : format.round(spread == 127 ? MPFR_RNDN : MPFR_RNDZ, value);
        };
      };
      const Matrix a = matrixOf(16, 16, drawIn(in));
      const Matrix b = matrixOf(8, 16, drawIn(in));
      const Matrix c = matrixOf(16, 8, drawIn(out));
      Matrix d = c;
      for (unsigned i = 0; i < 16 * 8; ++i)
        d[i / 8][i % 8] = hopperSum(a[i / 8], b[i % 8], c[i / 8][i % 8], in, out);
      expectProduct(operation, a, b, c, d);
    }
  }
}

TEST(Mma, SumsBytesInTwoStepsAndThenAddsC) {
  Random random(6);
  const Format in = formatOf(Type::E5M2);
  const auto draw = [&] {
    const double value = std::uniform_real_distribution<double>(-2, 2)(random);
    return in.round(MPFR_RNDZ, std::ldexp(value, static_cast<int>(random() % 29) - 14));
  };
  const Matrix a = matrixOf(16, 32, draw);
  const Matrix b = matrixOf(8, 32, draw);
  const Matrix c = matrixOf(16, 8, draw);
  // The elements in the lower or the upper half of each word.
  const auto half = [](const std::vector<double>& line, unsigned which) {
    std::vector<double> elements;
    for (size_t k = 0; k < line.size(); ++k) {
      if (k / 2 % 2 == which) elements.push_back(line[k]);
    }
    return elements;
  };
  Matrix d = c;
  for (unsigned i = 0; i < 16 * 8; ++i) {
    double sum = 0;
    for (const unsigned which : {0, 1})
      sum = hopperSum(half(a[i / 8], which), half(b[i % 8], which), sum, kHalf, kSingle);
    d[i / 8][i % 8] = static_cast<float>(sum) + static_cast<float>(c[i / 8][i % 8]);
  }
  expectProduct(mmaOf("", "m16n8k32", "f32.e5m2.e5m2.f32"), a, b, c, d);
}

TEST(Mma, HoldsTheLargestSumOfSignificands) {
  const double most = 2 - 0x1p-10;
  const Matrix a(16, std::vector(16, most));
  const Matrix d(16, std::vector(8, hopperSum(a[0], a[0], most, kHalf, kSingle)));
  expectProduct(mmaOf("", "m16n8k16", "f32.f16.f16.f32"), a, Matrix(8, a[0]),
                Matrix(16, std::vector(8, most)), d);
}

}  // namespace
}  // namespace heddle::sim::testing
