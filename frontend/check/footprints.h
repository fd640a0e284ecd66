#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "frontend/syntax/syntax.h"
#include "isa/ir.h"

namespace heddle::frontend {

struct CheckState;

// Checks a module's constant memory, and each kernel's static shared memory, against ptxas's
// limits.
class Footprints {
 public:
  void noteDeclaration(CheckState& state, const isa::Variable& variable);
  // These record that the current body uses one of the module's .shared variables, or a function.
  void noteSharedVariable(uint32_t id) { body_.variables.push_back(id); }
  void noteFunction(uint32_t id) { body_.functions.push_back(id); }
  void endBody(const isa::Function& function, uint32_t id, syntax::NameId name);
  // Callees may be defined after their callers, so kernels are measured last.
  void finish(CheckState& state) const;

 private:
  // The shared memory that one body declares, and the ids of the variables and functions it uses.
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
  // Whether any .func uses shared memory. If none does, calls need not be followed.
  bool sharesOutsideKernels_ = false;
  Footprint body_;
  std::vector<Kernel> kernels_;
  std::unordered_map<uint32_t, Footprint> functions_;
};

}  // namespace heddle::frontend
