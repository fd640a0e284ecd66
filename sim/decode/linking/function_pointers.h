#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "isa/ir.h"

namespace heddle::sim::decode {

// The functions that a pointer may lead to, grouped by the sizes of their parameters and results.
class FunctionPointers {
 public:
  FunctionPointers(const isa::Module& module, std::span<const uint32_t> functions);

  // Returns those that a call with this prototype can reach.
  const std::vector<uint32_t>& matching(const isa::Signature& prototype) const;

 private:
  std::map<std::vector<uint32_t>, std::vector<uint32_t>> bySizes_;
};

// Returns every function whose address any body or initialiser takes, in ascending order.
std::vector<uint32_t> findAddressTaken(const isa::Module& module);

// A function that a kernel can reach.
struct Reached {
  uint32_t function = 0;
  bool isIndirectTarget = false;
};

// Follows the pointer of each call that has a prototype back through moves and arguments, and
// returns the functions that it finds there, ascending. Returns nothing if a pointer may come from
// anywhere else, such as memory, where any kernel of the module may have put it.
std::optional<std::vector<uint32_t>> traceCalledPointers(const isa::Module& module,
                                                         std::span<const Reached> functions);

}  // namespace heddle::sim::decode
