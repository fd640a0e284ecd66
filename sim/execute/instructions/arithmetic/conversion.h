#pragma once

#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/numerics/float_formats.h"

namespace heddle::sim {

// The types and modifiers of a cvt.
struct Conversion {
  using IsDetail = void;
  isa::Type to;
  isa::Type from;
  Rounding rounding;
  bool integral : 1;  // rounds to a whole number first
  bool ftz : 1;
  bool sat : 1;
  bool relu : 1;
  bool satfinite : 1;
  uint8_t unused : 3;
};

inline constexpr unsigned kUnusedTf32Bits = 13;

// From 8 or 16 bits to 32. The decoder makes any other change of width from this, masks and moves.
struct Extension {
  using IsDetail = void;
  uint16_t mask;
  uint16_t sign;  // 0 for an unsigned type
};

inline uint32_t extensionOf(isa::Type from) {
  const unsigned bits = bitsOf(from);
  return toDetail(Extension{static_cast<uint16_t>((1U << bits) - 1),
                            static_cast<uint16_t>(isSigned(from) ? 1U << (bits - 1) : 0)});
}

inline uint32_t extend(uint32_t a, Extension how) { return ((a & how.mask) ^ how.sign) - how.sign; }

// These return nothing if the conversion has no vectorised handler. The first takes those from and
// to floats of 8 and 16 bits, and the second all.
MaybeBinding bindNarrowConversion(const BindRequest& request, Conversion form);
MaybeBinding bindCommonConversion(const BindRequest& request, Conversion form);

}  // namespace heddle::sim
