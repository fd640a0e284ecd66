#pragma once

#include <algorithm>

#include "isa/ir.h"

// ptxas compiles relocatable code (nvcc's -rdc=true) before the addresses of its variables are
// known. PTX has no directive for that, so Heddle marks the function with a pragma of its own.
namespace heddle::sim {

inline constexpr char kRelocatablePragma[] = "heddle_relocatable";

inline void markRelocatable(isa::Function& function) {
  function.directives.pragmas.emplace_back(kRelocatablePragma);
}

inline bool isRelocatable(const isa::Function& function) {
  return std::ranges::count(function.directives.pragmas, kRelocatablePragma) != 0;
}

}  // namespace heddle::sim
