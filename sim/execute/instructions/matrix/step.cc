#include "sim/execute/instructions/matrix/step.h"

#include "sim/execute/numerics/float_formats.h"

namespace heddle::sim {
namespace {

// A subnormal number has its format's least exponent, and a zero one that never counts.
int32_t exponentOf(float value, int32_t least) {
  if (value == 0) return kWideExponentOfZero;
  return std::max(static_cast<int32_t>(wordOf(value) >> 23 & 0xff) - 127, least);
}

float sumOf(const Factors& a, const Factors& b, unsigned line, unsigned column, float addend,
            const Step& step) {
  const auto forEachTerm = [&](auto visit) {
    const unsigned rows = step.rowsOf(a.valueRows);
    for (unsigned row = step.index * rows; row < (step.index + 1) * rows; ++row) {
      for (unsigned word = 0; word < kTileLineWords; ++word) {
        const unsigned lane = line * kTileLineWords + word;
        if (!step.isSparse || (a.stored[lane] >> row & 1) != 0)
          visit(floatOf(a.values[row][lane]), floatOf(b.values[row][laneOfB(column, word)]));
      }
    }
  };
  double plain = addend;
  int32_t top = std::max(exponentOf(addend, step.leastAddendExponent), step.leastTopExponent);
  forEachTerm([&](float x, float y) {
    plain += double{x} * y;
    top = std::max(top, exponentOf(x, a.leastExponent) + exponentOf(y, b.leastExponent));
  });
  if (!std::isfinite(plain)) return canonical(static_cast<float>(plain));
  const double scale = std::ldexp(1.0, step.fractionBits - top);
  auto units = static_cast<int64_t>(addend * scale);
  forEachTerm([&](float x, float y) { units += static_cast<int64_t>(double{x} * y * scale); });
  const double sum = static_cast<double>(units) / scale;
  if (step.isHalf) return Half::widen(formatOf(isa::Type::F16).encode(sum, Rounding::NearestEven));
  if (std::fabs(sum) >= 0x1p128) return static_cast<float>(sum);
  return floatOf(formatOf(isa::Type::F32).encode(sum, Rounding::TowardZero) &
                 ~0U << (23 - step.keptBits));
}

}  // namespace

void stepCarefully(Row* sums, const Row* const* addends, const Factors* a, const Factors& b,
                   Multiplication form, unsigned index) {
  const Step step(form, index);
  for (unsigned row = 0; row < kSumRows; ++row) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      sums[row][lane] = wordOf(sumOf(a[row / 2], b, lane / 4, lane % 4 * 2 + row % 2,
                                     floatOf((*addends[row])[lane]), step));
    }
  }
}

}  // namespace heddle::sim
