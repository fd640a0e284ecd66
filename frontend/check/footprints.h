#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "frontend/syntax/syntax.h"
#include "isa/ir.h"

namespace heddle::frontend {

struct CheckState;

// Holds a module's constant memory, and each kernel's static shared memory, to ptxas's limits.
class Footprints {
 public:
  void noteDeclaration(CheckState& state, const isa::Variable& variable);
  // The open body names one of the module's .shared variables, or a function.
  void noteSharedVariable(uint32_t id) { body_.variables.push_back(id); }
  void noteFunction(uint32_t id) { body_.functions.push_back(id); }
  void endBody(const isa::Function& function, uint32_t id, syntax::NameId name);
  // Callees may be defined after their callers, so kernels are measured last.
  void finish(CheckState& state) const;

 private:
  struct Footprint {
    uint64_t ownBytes = 0;
    std::vector<uint32_t> variables;
    std::vector<uint32_t> functions;
  };
  struct Kernel {
    syntax::NameId name;
    isa::SourceRange range;
    Footprint footprint;
  };
  uint64_t sharedBytes(const Footprint& kernel, const isa::Module& module) const;

  uint64_t constantBytes_ = 0;
  bool sharesOutsideKernels_ = false;
  Footprint body_;
  std::vector<Kernel> kernels_;
  std::unordered_map<uint32_t, Footprint> functions_;
};

}  // namespace heddle::frontend
