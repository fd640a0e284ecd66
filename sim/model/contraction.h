#pragma once

#include <algorithm>

#include "isa/ir.h"

// Whether ptxas would fuse a function's products and sums, which changes how they round.
namespace heddle::sim {

// PTX has no directive for this, so a pragma of Heddle's own stands for ptxas's options.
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
