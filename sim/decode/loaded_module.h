#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/ir.h"
#include "sim/execute/memory/device_memory.h"
#include "sim/model/config.h"
#include "sim/model/module_info.h"
#include "sim/model/program.h"
#include "sim/model/vector_level.h"

namespace heddle::sim {

// A module on one device: its variables in memory, and its kernels as micro-ops. The config and
// the memory must outlive it. It frees the memory that it allocated.
class LoadedModule {
 public:
  // Throws InputError if the variables do not fit, or the config's instruction patterns are bad.
  LoadedModule(std::shared_ptr<const isa::Module> module, const GpuConfig& config,
               DeviceMemory& memory, VectorLevel level, const LoadOptions& options = {});
  ~LoadedModule();

  const isa::Module& module() const;

  std::optional<VariableInfo> variable(std::string_view name) const;

  // Returns them in the module's order.
  std::vector<std::string> kernelNames() const;
  // Returns null if there is no such kernel.
  const KernelInfo* kernelInfo(std::string_view name) const;
  // Decodes the kernel on first use. Throws InputError if there is no such kernel or it cannot run.
  std::shared_ptr<const Program> kernel(std::string_view name);
  // Answers a query for the kernel's attributes. The program has its register count and memory
  // sizes, but may have no micro-ops, so that code which kernels share through indirect calls is
  // decoded only once.
  std::shared_ptr<const Program> measure(std::string_view name);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace heddle::sim
