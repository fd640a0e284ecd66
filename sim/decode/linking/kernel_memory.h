#pragma once

#include <unordered_map>

#include "sim/decode/linking/call_graph.h"
#include "sim/decode/linking/module_variables.h"

namespace heddle::sim::decode {

inline constexpr uint32_t kUsualFrameAlignment = 16;

// Lays out the memory that is particular to one kernel: the shared variables that it can reach, and
// the module's local variables, which come before the first frame.
class KernelMemory {
 public:
  // Refuses a kernel that names an unresolved extern.
  KernelMemory(const Context& context, const CallGraph& calls, ModuleVariables& variables);

  // Returns a variable's address in its own state space. It must not lie in a frame.
  uint64_t addressOf(const isa::Variable& variable) const;
  Address constantBank() const { return variables_.constantBank(); }
  uint32_t constantBytes() const { return variables_.constantBytes(); }

  // For each component of the call graph, the variables placed here that its own functions name.
  std::vector<std::vector<const isa::Variable*>> namedBy;
  uint32_t sharedAlignment = 1;  // the largest that a shared variable declares
  uint32_t staticSharedBytes = 0;
  uint32_t dynamicSharedOffset = 0;
  uint32_t firstFrame = 0;  // the local address of the kernel's own frame
  uint32_t frameAlignment = kUsualFrameAlignment;
  bool usesAlloca = false;
  bool usesMapa = false;

 private:
  void scan(const Context& context, uint32_t index);
  void note(const Context& context, PtxLocation place, const isa::Variable& variable);
  void use(const isa::Variable& variable);
  void layOut(const Context& context, PtxLocation kernel);

  const ModuleVariables& variables_;
  std::vector<const isa::Variable*> used_;
  std::unordered_map<const isa::Variable*, uint32_t> offsets_;
};

}  // namespace heddle::sim::decode
