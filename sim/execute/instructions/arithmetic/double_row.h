#pragma once

#include "sim/execute/instructions/each_lane.h"

namespace heddle::sim {

template <class Lanes>
inline constexpr size_t kVectorBytes = sizeof(typename Lanes::Part);
template <>
inline constexpr size_t kVectorBytes<PortableLanes> = 16;

// A warp's doubles, in the order that one shuffle within 128-bit blocks makes of two rows. That
// is not the lanes' order, which does not matter while all operands are alike.
template <class Lanes>
class DoubleRow {
  // An alias declaration would lose the dependent attribute.
  // NOLINTNEXTLINE(*-use-using)
  typedef float Part __attribute__((vector_size(kVectorBytes<Lanes>), may_alias));

 public:
  DoubleRow() = default;
  DoubleRow(const WarpRegisters& registers, const Operand* operands) {
    const Part* low = asParts(&registers.row(operands[0]));
    const Part* high = asParts(&registers.row(operands[1]));
    Part* parts = asParts(values_);
    for (unsigned i = 0; i < kParts; ++i) {
      interleave(low[i], high[i], parts[2 * i], parts[2 * i + 1], kIndices);
    }
  }

  double& operator[](unsigned index) { return values_[index]; }
  double operator[](unsigned index) const { return values_[index]; }

  void write(WarpRegisters& registers, const Operand* operands, LaneMask lanes) const {
    Results<Words> results;
    Part* low = asParts(&results.rows[0]);
    Part* high = asParts(&results.rows[1]);
    const Part* parts = asParts(values_);
    for (unsigned i = 0; i < kParts; ++i) {
      separate(parts[2 * i], parts[2 * i + 1], low[i], high[i], kIndices);
    }
    results.write<Lanes>(registers, operands, lanes);
  }

 private:
  static constexpr size_t kWords = kVectorBytes<Lanes> / 4;
  static constexpr unsigned kParts = kWarpSize / kWords;
  static constexpr std::make_index_sequence<kWords> kIndices{};

  static Part* asParts(void* bytes) { return static_cast<Part*>(bytes); }
  static const Part* asParts(const void* bytes) { return static_cast<const Part*>(bytes); }

  template <size_t... kI>
  static void interleave(const Part& low, const Part& high, Part& first, Part& second,
                         std::index_sequence<kI...> /*indices*/) {
    first = __builtin_shufflevector(low, high, (kI / 4 * 4 + kI % 4 / 2 + kI % 2 * kWords)...);
    second = __builtin_shufflevector(low, high, (kI / 4 * 4 + kI % 4 / 2 + kI % 2 * kWords + 2)...);
  }
  template <size_t... kI>
  static void separate(const Part& first, const Part& second, Part& low, Part& high,
                       std::index_sequence<kI...> /*indices*/) {
    low =
        __builtin_shufflevector(first, second, (kI / 4 * 4 + kI % 2 * 2 + kI % 4 / 2 * kWords)...);
    high = __builtin_shufflevector(first, second,
                                   (kI / 4 * 4 + kI % 2 * 2 + kI % 4 / 2 * kWords + 1)...);
  }

  alignas(Row) double values_[kWarpSize];
};

}  // namespace heddle::sim
