#pragma once

#include <unordered_map>
#include <vector>

#include "isa/ir.h"
#include "sim/decode/analyses/pressure.h"

namespace heddle::sim::decode {

// What a function, or the targets of an indirect call, add to a kernel's registers and memory,
// together with all that they call. Summaries give a kernel's attributes without decoding again
// what it shares with other kernels.
struct CalleeSummary {
  Pressure registers;
  uint32_t stackBytes = 0;
  std::vector<const isa::Variable*>
      variables;  // sorted; the shared and local ones that each kernel places
  const isa::Signature* signature = nullptr;
  bool usesPrototypes = false;
};

// The key is the function, or whatever lists the targets.
using CalleeSummaries = std::unordered_map<const void*, CalleeSummary>;

}  // namespace heddle::sim::decode
