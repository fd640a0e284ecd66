#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "sim/decode/loaded_module.h"
#include "sim/device/device.h"
#include "sim/workload/contents.h"

namespace heddle::sim {

// An array in device memory: one of a manifest's `buffers`, or a variable of its module.
struct Buffer {
  const YamlNode* node = nullptr;  // whose key is the name
  const ElementType* type = nullptr;
  std::vector<uint64_t> shape;
  Address address = 0;
  std::span<std::byte> bytes;
  bool written = false;  // it has contents of its own
  std::string savePath;

  const std::string& name() const { return node->key; }
};

Buffer makeBuffer(const YamlNode& node, const Params& params, DeviceMemory& memory);
Buffer bindVariable(const YamlNode& node, const Params& params, const LoadedModule& module,
                    DeviceMemory& memory);

// Fails at `where` if there is none.
const Buffer& findBuffer(const std::vector<Buffer>& buffers, const std::string& name,
                         const YamlNode& where);

// The element type that `name` names; fails at `where` if there is none.
const ElementType& findType(const std::string& name, const YamlNode& where);

// The one of a module's names that a user means by `name`, which may be its C++ name.
std::string findSymbol(const std::vector<std::string>& symbols, const std::string& name,
                       const std::string& kind, const YamlNode& where);

}  // namespace heddle::sim
