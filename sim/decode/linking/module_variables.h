#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "isa/ir.h"
#include "sim/execute/memory/device_memory.h"
#include "sim/model/module_info.h"

namespace heddle::sim::decode {

// Returns what a pointer to the function holds. No memory is at that address.
constexpr Address functionAddress(uint32_t function) {
  return kDeviceBase + 16 * (Address{function} + 1);
}

// A module's .global and .const variables in device memory.
class ModuleVariables {
 public:
  ModuleVariables(const isa::Module& module, DeviceMemory& memory, const LoadOptions& options);

  // Places the variables that a function declares, the first time that it is asked.
  void loadFunction(const isa::Function& function);

  // Returns the variable's generic address and size. It is empty for an unresolved extern, and for
  // a variable in another state space.
  std::optional<VariableInfo> find(const isa::Variable& variable) const;
  // Returns the variable itself if it is undefined, or else an undefined one that its initialiser
  // leads to, or else null.
  const isa::Variable* findUndefined(const isa::Variable& variable) const;
  Address constantBank() const { return bank_; }
  uint32_t constantBytes() const { return constantBytes_; }

 private:
  // Frees what was allocated, also when a constructor throws.
  struct Allocations {
    explicit Allocations(DeviceMemory& memory) : memory(memory) {}
    Allocations(const Allocations&) = delete;
    ~Allocations();
    DeviceMemory& memory;
    std::vector<Address> addresses;
  };

  void load(const std::vector<isa::Variable>& variables, const isa::Function* owner);
  void place(const isa::Variable& variable);
  void noteUndefined(const std::vector<const isa::Variable*>& added, const isa::Function* owner);
  const isa::Variable& targetOf(const isa::Relocation& relocation,
                                const isa::Function* owner) const;
  Address allocate(const isa::Variable& variable, uint64_t bytes);
  void initialize(const isa::Variable& variable, const isa::Function* owner);
  uint64_t valueOf(const isa::Relocation& relocation, const isa::Function* owner) const;
  [[noreturn]] void refuse(const isa::Variable& variable, std::string_view reason) const;

  const isa::Module& module_;
  LoadOptions options_;
  Allocations allocations_;
  std::unordered_map<const isa::Variable*, VariableInfo> placed_;
  std::unordered_map<const isa::Variable*, const isa::Variable*> leadsToUndefined_;
  Address bank_ = 0;
  uint32_t constantBytes_ = 0;
};

}  // namespace heddle::sim::decode
