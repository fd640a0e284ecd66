#pragma once

#include "sim/execute/instructions/textures/texel_reader.h"

// The arithmetic of linear filtering, whose weights have 8 bits of fraction.
namespace heddle::sim {

inline constexpr int kFractionBits = 8;
inline constexpr int32_t kWhole = 1 << kFractionBits;

// A NaN counts as 0, and no sum of indices overflows.
inline float bounded(float value) {
  const float number = std::isnan(value) ? 0 : value;
  const float floored = number > -0x1p29F ? number : -0x1p29F;
  return floored < 0x1p29F ? floored : 0x1p29F;
}

inline int32_t floorOf(float value) {
  const auto truncated = static_cast<int32_t>(value);
  return truncated - (value < static_cast<float>(truncated) ? 1 : 0);
}

// The first of two neighbours, and the second's weight out of kWhole.
struct Between {
  Between(float at, int32_t centre) {
    const int32_t whole = floorOf(at);
    const int32_t fixed =
        ((static_cast<int32_t>((at - static_cast<float>(whole)) * (2 * kWhole)) + 1) >> 1) - centre;
    first = whole + (fixed >> kFractionBits);
    weight = fixed & (kWhole - 1);
  }
  int32_t first;
  int32_t weight;
};

// A weighted mean, whose weights add up to `total`.
class Blend {
 public:
  explicit Blend(unsigned channels) : channels_(channels) {}

  static double termOf(uint32_t texel, uint32_t weight) {
    return static_cast<int32_t>(weight) * double{floatOf(texel)};
  }
  static uint32_t meanOf(double sum, double scale) {
    return wordOf(canonical(static_cast<float>(sum * scale)));
  }

  // A texel without weight must be finite.
  void add(const Texels& texels, const Row& weights) {
    for (unsigned channel = 0; channel < channels_; ++channel) {
      const double* before = isEmpty_ ? kZeros : sums_[channel];
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        sums_[channel][lane] = before[lane] + termOf(texels[channel][lane], weights[lane]);
      }
    }
    isEmpty_ = false;
  }
  // Replaces the channels that it has.
  void finish(Texels& texels, int32_t total) const {
    const double scale = 1.0 / total;
    for (unsigned channel = 0; channel < channels_; ++channel) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        texels[channel][lane] = meanOf(sums_[channel][lane], scale);
      }
    }
  }

 private:
  alignas(64) static constexpr double kZeros[kWarpSize] = {};
  alignas(64) double sums_[4][kWarpSize];
  unsigned channels_;
  bool isEmpty_ = true;
};

}  // namespace heddle::sim
