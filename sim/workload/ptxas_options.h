#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/ir.h"

namespace heddle::sim {

// Those of ptxas's options that change what a kernel computes, or how it uses the GPU.
struct PtxasOptions {
  bool contracts = true;                 // fuses products and sums
  bool isRelocatable = false;            // -c
  bool loadsSkipL1 = false;              // -dlcm cg
  std::optional<uint32_t> maxRegisters;  // -maxrregcount
  std::optional<uint32_t> minBlocks;     // -minnctapersm
  std::vector<uint32_t> maxThreads;      // -maxntid
  bool overridesDirectives = false;      // so those three replace a kernel's own

  // Reads a command line, as fat binaries and cubins record it. Other words are passed over, and
  // the last value of an option counts.
  static PtxasOptions parse(std::string_view commandLine);

  // Makes the decoder treat the function as ptxas would. Its body is not read.
  void applyTo(isa::Function& function) const;
};

// The command line that nvcc gives ptxas for these flags of its own.
std::string ptxasOptionsAmong(std::string_view nvccFlags);

}  // namespace heddle::sim
