#pragma once

#include <cfenv>

#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/numerics/float_formats.h"

// How .ftz, .sat, the rounding modes and their kin reach a floating-point handler.
namespace heddle::sim {

inline Rounding roundingOf(const isa::Operation& operation) {
  using enum isa::Modifier;
  if (operation.has(Rz) || operation.has(Rzi)) return Rounding::TowardZero;
  if (operation.has(Rm) || operation.has(Rmi)) return Rounding::Down;
  if (operation.has(Rp) || operation.has(Rpi)) return Rounding::Up;
  return Rounding::NearestEven;
}

// Each modifier as a mask of all ones or zero, so that applying it takes no branch.
struct FloatModifiers {
  using IsDetail = void;
  static constexpr unsigned kRoundingBits = 2;
  static constexpr isa::Modifier kFlags[] = {isa::Modifier::Ftz, isa::Modifier::Sat,
                                             isa::Modifier::Relu, isa::Modifier::PropagateNaN,
                                             isa::Modifier::Xorsign};

  // 0 for the plain form, which rounds to nearest.
  static uint32_t detailOf(const isa::Operation& operation) {
    auto detail = static_cast<uint32_t>(roundingOf(operation));
    for (unsigned i = 0; i < std::size(kFlags); ++i) {
      if (operation.has(kFlags[i])) detail |= 1U << (kRoundingBits + i);
    }
    return detail;
  }
  static Rounding roundingIn(uint32_t detail) { return static_cast<Rounding>(detail & 3); }
  static uint32_t flag(uint32_t detail, unsigned index) {
    return 0U - (detail >> (kRoundingBits + index) & 1U);
  }

  explicit FloatModifiers(uint32_t detail)
      : ftz(flag(detail, 0)),
        sat(flag(detail, 1)),
        relu(flag(detail, 2)),
        keepsNan(flag(detail, 3)),
        xorsign(flag(detail, 4)) {}

  float flush(float value, uint32_t least = kLeastNormalFloat) const {
    return flushed(value, least & ftz);
  }
  float saturate(float value) const {
    return floatOf(blendBits(sat, wordOf(saturated(value)), wordOf(value)));
  }
  float rectify(float value) const { return floatOf(wordOf(value) & ~(relu & maskOf(value <= 0))); }

  // min and max, with .NaN and .xorsign.abs.
  template <bool kMax>
  float extreme(float a, float b) const {
    const uint32_t ignored = xorsign & kSignBit;
    const float chosen =
        extremeNumber<kMax>(floatOf(wordOf(a) & ~ignored), floatOf(wordOf(b) & ~ignored));
    const uint32_t sign = (wordOf(a) ^ wordOf(b)) & ignored;
    return floatOf(wordOf(chosen) | sign | (keepsNan & maskOf(std::isunordered(a, b))));
  }

  uint32_t ftz;
  uint32_t sat;
  uint32_t relu;
  uint32_t keepsNan;
  uint32_t xorsign;
};

// Sets the host's rounding mode for a while. Loads and stores stay inside, and so does the
// arithmetic between them.
class RoundingScope {
 public:
  explicit RoundingScope(Rounding rounding) : directed_(rounding != Rounding::NearestEven) {
    if (directed_) set(rounding);
  }
  RoundingScope(const RoundingScope&) = delete;
  RoundingScope& operator=(const RoundingScope&) = delete;
  ~RoundingScope() {
    if (directed_) set(Rounding::NearestEven);
  }

 private:
  static void set(Rounding rounding) {
#ifdef __x86_64__
    // fesetround would also reload the x87 unit. Exceptions stay masked, and their flags set.
    const uint32_t control = 0x1fbf | static_cast<uint32_t>(rounding) << 13;
    asm volatile("ldmxcsr %0" : : "m"(control) : "memory");
#else
    constexpr int kModes[] = {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};
    std::fesetround(kModes[static_cast<size_t>(rounding)]);
#endif
  }

  bool directed_;
};

// Runs a semantic in the rounding mode of its FloatModifiers.
template <class Semantic>
struct Rounded : Semantic {
  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    const RoundingScope scope(FloatModifiers::roundingIn(uop.detail));
    Semantic::template run<Lanes>(registers, uop, lanes);
  }
};

}  // namespace heddle::sim
