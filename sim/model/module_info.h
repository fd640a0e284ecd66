#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "isa/ir.h"
#include "sim/model/address_space.h"
#include "sim/model/compiled_kernel.h"

// What the host knows of a loaded module's variables and kernels.
namespace heddle::sim {

// Where a .global or .const variable lies. The address is generic, so the host can copy to it.
struct VariableInfo {
  Address address = 0;
  uint64_t size = 0;
};

struct KernelParameter {
  std::string name;
  isa::Type type = isa::Type::None;  // of one element
  uint32_t offset = 0;
  uint32_t size = 0;
};

// What a launch needs to know, without reading the kernel's body.
struct KernelInfo {
  using Extent = std::array<uint32_t, 3>;

  std::string name;
  std::vector<KernelParameter> parameters;
  uint32_t parameterBytes = 0;
  std::optional<uint32_t> maxThreads;     // the product of .maxntid
  std::optional<Extent> requiredBlock;    // .reqntid
  std::optional<Extent> requiredCluster;  // .reqnctapercluster
  std::optional<uint32_t> maxClusterBlocks;
  bool explicitCluster = false;
  bool blocksAreClusters = false;  // The grid counts clusters, and both shapes above are set.
};

struct LoadOptions {
  // Returns the address of a .global variable whose memory the caller provides, as it does for
  // managed and extern ones. The module still writes the variable's initialiser there.
  std::function<std::optional<Address>(const isa::Variable&)> provideVariable;
  // Returns what a cubin says of the kernel with this name, which then guides the decoder.
  std::function<std::optional<CompiledKernel>(const std::string&)> compiledKernel;
};

}  // namespace heddle::sim
