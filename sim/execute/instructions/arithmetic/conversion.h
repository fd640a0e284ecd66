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

// Nothing if the conversion has no vectorised handler.
MaybeBinding bindCommonConversion(const BindRequest& request, Conversion form);

}  // namespace heddle::sim
