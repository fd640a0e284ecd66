#include "sim/workload/launch_reader.h"
#include "sim/model/blocks_as_clusters.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "sim/io/quantity.h"
#include "sim/model/kernel_name.h"

namespace heddle::sim {
namespace {

using Kind = YamlNode::Kind;

constexpr uint32_t kMost32 = std::numeric_limits<uint32_t>::max();
constexpr uint64_t kMaxRepeat = 1'000'000'000;

// A value as it lies among a kernel's parameters.
struct Packed {
  std::vector<std::byte> bytes;
  size_t alignment = 1;
  std::string what;
  bool isFloat = false;
};

Packed pack(const ElementType& type, Number value) {
  Packed packed{std::vector<std::byte>(type.bytes), type.bytes, std::string(type.name),
                type.isFloat()};
  type.store(value, packed.bytes.data());
  return packed;
}

class ArgumentPacker {
 public:
  ArgumentPacker(const Params& params, const std::vector<Buffer>& buffers, unsigned addressBytes)
      : params_(params), buffers_(buffers), addressBytes_(addressBytes) {}

  std::vector<std::byte> argument(const YamlNode& node, const KernelParameter& parameter,
                                  const std::string& label) const {
    const bool isScalar = parameter.size == isa::bytesOf(parameter.type);
    const std::string wanted = isScalar ? fmt::format("{} is .{}", label, isa::name(parameter.type))
                                        : fmt::format("{} has {} bytes", label, parameter.size);
    if (node.kind == Kind::Scalar && !isBuffer(node)) {
      const Value value = number(node);
      if (!isScalar) {
        node.fail(wanted + "; give a typed value such as {f16: 1}, or a list of them for a struct");
      }
      return plainNumber(node, value, parameter.type, wanted).bytes;
    }
    const Packed packed = typed(node);
    const bool kindsDiffer =
        isScalar && !isa::isBits(parameter.type) && packed.isFloat != isa::isFloat(parameter.type);
    // PTX has no 16-bit float parameters, so those travel as integers.
    if (packed.bytes.size() != parameter.size || (kindsDiffer && parameter.size > 2)) {
      node.fail(
          fmt::format("{}, but this is {} of {} bytes", wanted, packed.what, packed.bytes.size()));
    }
    return packed.bytes;
  }

 private:
  bool isBuffer(const YamlNode& node) const {
    return std::ranges::find(buffers_, node.text, &Buffer::name) != buffers_.end();
  }

  Value number(const YamlNode& node) const {
    if (!params_.isExpression(node)) return params_.value(node);
    const auto parsed = at(node, "", [&] { return frontend::Expression::parse(node.text); });
    std::vector<std::string_view> names;
    names.reserve(buffers_.size());
    for (const Buffer& buffer : buffers_) names.push_back(buffer.name());
    for (const std::string& name : parsed.variables()) {
      if (params_.defines(name)) continue;
      if (std::ranges::find(names, name) != names.end()) {
        node.fail(
            fmt::format("for an address inside '{0}', write {{buffer: {0}, offset: N}}", name));
      }
      for (const auto& param : params_.integers()) names.push_back(param.first);
      node.fail(fmt::format("'{}' is neither a buffer nor a param{}", name, suggest(name, names)));
    }
    return params_.value(node);
  }

  // Compilers declare signed parameters as unsigned, so either range will do.
  static Packed plainNumber(const YamlNode& node, Value value, isa::Type declared,
                            const std::string& wanted) {
    using enum ElementType::Kind;
    const bool asFloat = isa::isFloat(declared) || (isa::isBits(declared) && value.isFloat);
    const ElementType* type = ElementType::of(asFloat            ? Float
                                              : value.number < 0 ? Signed
                                                                 : Unsigned,
                                              isa::bytesOf(declared));
    if (!type || !type->holds(value.number)) {
      node.fail(fmt::format("{}, which cannot hold {}", wanted,
                            ElementType::named("s64")->describe(value.number)));
    }
    return pack(*type, value.number);
  }

  // x, {buffer: x, offset: 4}, {f32: 2.5}, or a list of those.
  Packed typed(const YamlNode& node) const {
    if (node.kind == Kind::List) return structure(node);
    if (node.kind == Kind::Scalar && isBuffer(node)) {
      return pointer(findBuffer(buffers_, node.text, node).address);
    }
    if (node.kind == Kind::Empty) node.fail("an argument is missing; a null pointer is 0");
    if (node.kind == Kind::Map && node.find("buffer")) {
      node.allowOnly({"buffer", "offset"});
      const Buffer& buffer = findBuffer(buffers_, node.find("buffer")->scalar(), node);
      const YamlNode* offset = node.find("offset");
      const uint64_t elements = offset ? params_.whole(*offset, 0, elementCount(buffer.shape)) : 0;
      return pointer(buffer.address + elements * buffer.type->bytes);
    }
    if (node.children.size() != 1)
      node.fail("expected a buffer, or a typed value such as {s32: 1}");
    const YamlNode& value = node.children.front();
    const ElementType& type = findType(value.key, value);
    return pack(type, params_.valueAs(value, type));
  }

  // A module with 32-bit addresses leaves out the high word.
  Packed pointer(Address address) const {
    Packed packed{std::vector<std::byte>(addressBytes_), addressBytes_, "an address"};
    std::memcpy(packed.bytes.data(), &address, addressBytes_);
    return packed;
  }

  // Laid out as C does.
  Packed structure(const YamlNode& node) const {
    Packed whole{.what = "a struct"};
    const auto padTo = [&](size_t alignment) {
      whole.bytes.resize((whole.bytes.size() + alignment - 1) / alignment * alignment);
    };
    for (const YamlNode& item : node.children) {
      const Packed field = typed(item);
      padTo(field.alignment);
      whole.bytes.insert(whole.bytes.end(), field.bytes.begin(), field.bytes.end());
      whole.alignment = std::max(whole.alignment, field.alignment);
    }
    padTo(whole.alignment);
    return whole;
  }

  const Params& params_;
  const std::vector<Buffer>& buffers_;
  unsigned addressBytes_;
};

Dim3 readExtent(const YamlNode& node, const Params& params) {
  if (node.kind != Kind::List) return {static_cast<uint32_t>(params.whole(node, 1, kMost32))};
  if (node.children.empty() || node.children.size() > 3) {
    node.fail(fmt::format("'{}' needs one to three extents", node.key));
  }
  const auto axis = [&](size_t i) {
    return i < node.children.size()
               ? static_cast<uint32_t>(params.whole(node.children[i], 1, kMost32))
               : 1;
  };
  return {axis(0), axis(1), axis(2)};
}

// Bytes as a number or expression, or a size with its unit.
uint32_t readSharedBytes(const YamlNode& node, const Params& params) {
  const std::string text = lowerCase(node.scalar());
  const size_t unit = text.find_first_not_of("0123456789._ \t\u00a0\u202f");
  const bool hasUnit = text.find_first_of("0123456789") == 0 && unit != std::string::npos &&
                       text.find_first_not_of("bytesikmg", unit) == std::string::npos;
  if (!hasUnit) return static_cast<uint32_t>(params.whole(node, 0, kMost32));
  const uint64_t bytes =
      at(node, "shared: ", [&] { return parseQuantity(node.text, Dimension::Size); });
  if (bytes > kMost32) node.fail("'shared' must be less than 4 GiB");
  return static_cast<uint32_t>(bytes);
}

void applyDirectives(const YamlNode& node, const KernelInfo& kernel, Launch& launch) {
  const auto requireExtent = [&](const char* key, Dim3 given, const KernelInfo::Extent& extent) {
    if (given == Dim3{extent[0], extent[1], extent[2]}) return;
    node.fail(fmt::format("the kernel requires '{}' to be [{}, {}, {}]", key, extent[0], extent[1],
                          extent[2]));
  };
  if (kernel.requiredBlock) requireExtent("block", launch.block, *kernel.requiredBlock);
  if (kernel.maxThreads && launch.block.volume() > *kernel.maxThreads) {
    node.fail(fmt::format("the kernel allows at most {} threads in a block", *kernel.maxThreads));
  }
  if (const auto& cluster = kernel.requiredCluster) {
    if (!launch.cluster) launch.cluster = Dim3{(*cluster)[0], (*cluster)[1], (*cluster)[2]};
    requireExtent("cluster", *launch.cluster, *cluster);
  }
  if (kernel.explicitCluster && !launch.cluster) node.fail("the kernel requires 'cluster'");
  if (kernel.maxClusterBlocks && launch.cluster &&
      launch.cluster->volume() > *kernel.maxClusterBlocks) {
    node.fail(
        fmt::format("the kernel allows at most {} blocks in a cluster", *kernel.maxClusterBlocks));
  }
}

std::vector<std::byte> packArguments(const YamlNode& node, const KernelInfo& kernel,
                                     const ArgumentPacker& packer) {
  const YamlNode* args = node.find("args");
  const size_t given = args ? args->list().size() : 0;
  const std::string name = shortKernelName(kernel.name);
  if (given != kernel.parameters.size()) {
    std::string types;
    for (const KernelParameter& parameter : kernel.parameters) {
      const bool isScalar = parameter.size == isa::bytesOf(parameter.type);
      types += types.empty() ? "" : ", ";
      types += isScalar ? isa::name(parameter.type) : fmt::format("{} bytes", parameter.size);
    }
    (args ? *args : node)
        .fail(fmt::format("'{}' takes {} arguments ({}), but is given {}", name,
                          kernel.parameters.size(), types, given));
  }
  std::vector<std::byte> bytes(kernel.parameterBytes);
  for (size_t i = 0; i < given; ++i) {
    const KernelParameter& parameter = kernel.parameters[i];
    const std::string label = fmt::format("parameter {} of '{}'", i + 1, name);
    std::ranges::copy(packer.argument(args->children[i], parameter, label),
                      bytes.begin() + parameter.offset);
  }
  return bytes;
}

}  // namespace

RepeatedLaunch readLaunch(const YamlNode& node, const Params& params,
                          const std::vector<Buffer>& buffers, LoadedModule& module,
                          const GpuConfig& config) {
  node.allowOnly({"kernel", "grid", "block", "cluster", "shared", "args", "cooperative",
                  "registers", "repeat"});
  const YamlNode& kernelNode = node.require("kernel", "a launch");
  std::string name = kernelNode.scalar();
  if (!module.kernelInfo(name)) name = findSymbol(module.kernelNames(), name, "kernel", kernelNode);
  const KernelInfo& kernel = *module.kernelInfo(name);

  RepeatedLaunch result;
  Launch& launch = result.launch;
  launch.grid = readExtent(node.require("grid", "a launch"), params);
  if (!kernel.blocksAreClusters || node.find("block")) {
    launch.block = readExtent(node.require("block", "a launch"), params);
  }
  countInBlocks(kernel, launch);
  if (const YamlNode* cluster = node.find("cluster")) launch.cluster = readExtent(*cluster, params);
  if (const YamlNode* shared = node.find("shared")) {
    launch.dynamicSharedBytes = readSharedBytes(*shared, params);
  }
  if (const YamlNode* flag = node.find("cooperative")) launch.cooperative = flag->boolean();
  if (const YamlNode* registers = node.find("registers")) {
    launch.registers = params.whole(*registers, 1, config.sm.maxRegistersPerThread);
  }
  if (const YamlNode* repeat = node.find("repeat")) {
    result.times = params.whole(*repeat, 0, kMaxRepeat);
  }
  applyDirectives(node, kernel, launch);
  launch.parameters =
      packArguments(node, kernel, {params, buffers, module.module().addressBits / 8U});
  launch.program = module.kernel(kernel.name);
  at(node, "", [&] { validateLaunch(config, launch); });
  return result;
}

}  // namespace heddle::sim
