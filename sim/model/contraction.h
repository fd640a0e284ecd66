#pragma once

#include <algorithm>

#include "isa/ir.h"

// Contraction fuses a floating-point `mul` and `add` into one `fma`, which rounds once and not
// twice. These functions say whether ptxas would do that.
namespace heddle::sim {

// ptxas's options, such as --fmad=false, can forbid contraction, but PTX has no directive for that.
// So Heddle marks the function with a pragma of its own.
inline constexpr char kNoContractionPragma[] = "heddle_no_contraction";

inline void forbidContraction(isa::Function& function) {
  function.directives.pragmas.emplace_back(kNoContractionPragma);
}

// ptxas does not optimise a module whose `.target` says `debug`, whatever its options.
inline bool mayContract(const isa::Module& module, const isa::Function& function) {
  return std::ranges::count(module.target.options, "debug") == 0 &&
         std::ranges::count(function.directives.pragmas, kNoContractionPragma) == 0;
}

}  // namespace heddle::sim
