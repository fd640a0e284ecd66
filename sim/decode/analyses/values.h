#pragma once

#include <optional>
#include <vector>

#include "sim/decode/ir/context.h"

namespace heddle::sim::decode {

// Questions about values in SSA form. Guarded nodes stay opaque.
class Values {
 public:
  explicit Values(const Context& context) : context_(context) {}

  // Nodes must be recorded before their users are asked about.
  void record(Node& node);

  // The node whose first result this is, or null.
  Node* source(Operand value) const;
  Node* source(Operand value, Form form) const;
  // The node that has exactly these two results, or null.
  Node* source(Operand low, Operand high) const;

  bool is(Operand value, uint32_t constant) const { return context_.valueOf(value) == constant; }
  // The bits that may be set.
  uint32_t possibleBits(Operand value) const;
  // Whether the value is the sign extension of its low `bits`.
  bool fitsSigned(Operand value, unsigned bits) const;
  // Whether the two rows are the low one extended to 64 bits.
  bool isExtension(Operand low, Operand high, bool isSigned) const;

  struct Sum {
    Operand base;
    uint32_t addend = 0;
  };
  // The value as another plus a constant, in 32 bits.
  std::optional<Sum> asSum(Operand value) const;

 private:
  struct Entry {
    Node* node = nullptr;
    uint32_t possibleBits = ~0U;
    uint8_t signedBits = 32;
  };
  Entry entryOf(Operand value) const;
  Entry describe(Node& node) const;

  const Context& context_;
  std::vector<Entry> entries_;
};

}  // namespace heddle::sim::decode
