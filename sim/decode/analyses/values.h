#pragma once

#include <optional>
#include <vector>

#include "sim/decode/ir/context.h"

namespace heddle::sim::decode {

// Tracks what is known of values in SSA form: the nodes that define them, and their known bits. It
// knows nothing of the results of guarded nodes.
class Values {
 public:
  explicit Values(const Context& context) : context_(context) {}

  // A node must be recorded before anything is asked about its results.
  void record(Node& node);

  // Returns the node whose first result this is, or null.
  Node* definition(Operand value) const;
  Node* definition(Operand value, Form form) const;
  // Returns the node that has exactly these two results, or null.
  Node* definition(Operand low, Operand high) const;

  bool is(Operand value, uint32_t constant) const { return context_.valueOf(value) == constant; }
  // Returns a mask of the bits that are not known to be zero.
  uint32_t possibleBits(Operand value) const;
  // Whether the value is the sign extension of its low `bits`.
  bool fitsSigned(Operand value, unsigned bits) const;
  // Whether the pair is the sign or zero extension of its low row to 64 bits.
  bool isExtension(Operand low, Operand high, bool isSigned) const;

  struct Sum {
    Operand base;
    uint32_t addend = 0;
  };
  // Matches a value that is another plus a constant, modulo 2^32.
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
