#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "sim/decode/ir/context.h"
#include "sim/exec/binding.h"

namespace heddle::sim::decode {

// The intrinsic that stands for a function without a body, such as vprintf.
std::optional<Intrinsic> intrinsicFor(const isa::Function& function);

// The functions that a kernel can reach.
class CallGraph {
 public:
  struct Entry {
    uint32_t function = 0;
    uint32_t component = 0;  // functions that can reach each other share one
    bool isIndirectTarget = false;

    std::vector<uint32_t> callees;  // indices in the module
  };

  // Refuses a kernel that calls a function without a body.
  CallGraph(const Context& context, uint32_t kernel);

  // Callees before their callers, so the kernel is last.
  const std::vector<Entry>& entries() const { return entries_; }
  const Entry& entry(uint32_t function) const { return entries_[indices_.at(function)]; }
  // Whether the call can lead back into the function that makes it.
  bool reenters(Place call) const;
  bool hasRecursion() const { return hasRecursion_; }
  // The rows that carry return addresses, frames, arguments and results.
  uint32_t fixedRows() const { return fixedRows_; }

 private:
  void scan(uint32_t index);
  std::vector<uint32_t> targetsOf(Place call) const;
  const std::vector<uint32_t>& addressTaken() const;
  void sortCalleesFirst();

  const Context& context_;
  std::vector<Entry> entries_;
  std::unordered_map<uint32_t, uint32_t> indices_;
  mutable std::optional<std::vector<uint32_t>> addressTaken_;
  bool hasRecursion_ = false;
  uint32_t fixedRows_ = 0;
};

}  // namespace heddle::sim::decode
