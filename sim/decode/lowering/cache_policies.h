#pragma once

#include <vector>

#include "isa/ir.h"

namespace heddle::sim::decode {

// Works out what the cache policies in a function's registers ask of the L2. A policy counts if it
// gives one priority to all accesses, and is written only by `createpolicy` or as a constant.
class CachePolicies {
 public:
  explicit CachePolicies(const isa::Body& body);

  // Returns the instruction, with the priority of its policy operand as a modifier.
  isa::Instruction resolve(isa::Instruction instruction) const;

 private:
  isa::Modifier priorityOf(const isa::Operand& policy) const;

  std::vector<isa::Modifier> priorities_;  // by register
};

}  // namespace heddle::sim::decode
