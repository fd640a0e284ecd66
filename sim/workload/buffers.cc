#include "sim/workload/buffers.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/io/output_file.h"
#include "sim/io/quantity.h"
#include "sim/model/kernel_name.h"

namespace heddle::sim {
namespace {

std::optional<std::vector<uint64_t>> writtenShape(const YamlNode& node, const Params& params) {
  const YamlNode* count = node.find("count");
  const YamlNode* shape = node.find("shape");
  if (count && shape) shape->fail(fmt::format("'{}' has both 'count' and 'shape'", node.key));
  if (count) return std::vector{params.whole(*count, 0, kMaxElements)};
  if (!shape) return std::nullopt;
  if (shape->list().size() > kMaxDimensions) {
    shape->fail(fmt::format("'shape' may have at most {} extents", kMaxDimensions));
  }
  std::vector<uint64_t> extents;
  for (const YamlNode& extent : shape->list()) {
    extents.push_back(params.whole(extent, 0, kMaxElements));
  }
  return extents;
}

// All but its memory. `variableBytes` gives the length if nothing else does.
Buffer describeBuffer(const YamlNode& node, const Params& params, const Contents& contents,
                      std::optional<uint64_t> variableBytes) {
  Buffer buffer{.node = &node, .type = contents.type(), .written = contents.given()};
  if (!buffer.type || node.find("type")) {
    const YamlNode& type = node.require("type", fmt::format("'{}'", node.key));
    buffer.type = &findType(type.scalar(), type);
  }
  auto shape = writtenShape(node, params);
  if (!shape) shape = contents.shape();
  if (!shape && variableBytes) shape = std::vector{*variableBytes / buffer.type->bytes};
  if (!shape) node.fail(fmt::format("'{}' needs 'count', 'shape', 'values' or 'file'", node.key));
  buffer.shape = *shape;
  if (const YamlNode* save = node.find("save")) {
    buffer.savePath = besideFile(*node.file, save->scalar());
    at(*save, "", [&] { OutputFile::checkWritable(buffer.savePath); });
  }
  return buffer;
}

uint64_t sizeOf(const Buffer& buffer) {
  return at(*buffer.node, "", [&] { return elementCount(buffer.shape); }) * buffer.type->bytes;
}

void place(Buffer& buffer, Address address, const Contents& contents, DeviceMemory& memory) {
  buffer.address = address;
  if (sizeOf(buffer) > 0) buffer.bytes = memory.bytes(address, sizeOf(buffer)).value();
  if (contents.given()) contents.write(*buffer.type, buffer.bytes);
}

void allowBufferKeys(const YamlNode& node) {
  node.allowOnly({"type", "count", "shape", "values", "fill", "random", "file", "save"});
}

std::string size(uint64_t bytes) { return roughQuantity(bytes, Dimension::Size); }

}  // namespace

Buffer makeBuffer(const YamlNode& node, const Params& params, DeviceMemory& memory) {
  requireName(node);
  allowBufferKeys(node);
  const Contents contents(node, params);
  Buffer buffer = describeBuffer(node, params, contents, std::nullopt);
  const uint64_t bytes = sizeOf(buffer);
  const uint64_t left = memory.capacity() - memory.used();
  const std::optional<Address> address = memory.allocate(std::max<uint64_t>(bytes, 1));
  if (!address) {
    node.fail(fmt::format("'{}' needs {}, but {}", node.key, size(bytes),
                          bytes > left ? fmt::format("the GPU has {} left (dram.size)", size(left))
                                       : "the host cannot reserve that"));
  }
  place(buffer, *address, contents, memory);
  return buffer;
}

Buffer bindVariable(const YamlNode& node, const Params& params, const LoadedModule& module,
                    DeviceMemory& memory) {
  allowBufferKeys(node);
  std::vector<std::string> symbols;
  for (const isa::Variable& variable : module.module().variables) {
    if (module.variable(variable.name)) symbols.push_back(variable.name);
  }
  const VariableInfo variable =
      *module.variable(findSymbol(symbols, node.key, ".global or .const variable", node));
  const Contents contents(node, params);
  Buffer buffer = describeBuffer(node, params, contents, variable.size);
  if (sizeOf(buffer) > variable.size) {
    node.fail(fmt::format("'{}' is given {} bytes, but the module's variable has {}", node.key,
                          sizeOf(buffer), variable.size));
  }
  place(buffer, variable.address, contents, memory);
  return buffer;
}

const Buffer& findBuffer(const std::vector<Buffer>& buffers, const std::string& name,
                         const YamlNode& where) {
  std::vector<std::string_view> names;
  for (const Buffer& buffer : buffers) {
    if (buffer.name() == name) return buffer;
    names.push_back(buffer.name());
  }
  where.fail(fmt::format("'{}' is not a buffer{}", name, suggest(name, names)));
}

const ElementType& findType(const std::string& name, const YamlNode& where) {
  if (const ElementType* type = ElementType::named(lowerCase(name))) return *type;
  std::string names;
  for (const std::string_view known : ElementType::names()) names += fmt::format(" {}", known);
  where.fail(fmt::format("'{}' is not a type; the types are{}", name, names));
}

std::string findSymbol(const std::vector<std::string>& symbols, const std::string& name,
                       const std::string& kind, const YamlNode& where) {
  if (std::ranges::find(symbols, name) != symbols.end()) return name;
  std::vector<std::string> matches;
  std::vector<std::string> shortNames;
  for (const std::string& symbol : symbols) {
    const std::vector<std::string> names = kernelNames(symbol);
    if (std::ranges::find(names, name) != names.end()) matches.push_back(symbol);
    shortNames.push_back(shortKernelName(symbol));
  }
  if (matches.size() == 1) return matches.front();
  if (matches.empty()) {
    where.fail(fmt::format("the module has no {} '{}'{}", kind, name,
                           suggest(name, {shortNames.begin(), shortNames.end()})));
  }
  std::string listed;
  for (const std::string& match : matches) listed += fmt::format("\n  {}", demangle(match));
  where.fail(fmt::format("'{}' could be any of:{}", name, listed));
}

}  // namespace heddle::sim
