#include "sim/workload/manifest.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/io/installation.h"
#include "sim/io/quantity.h"

namespace heddle::sim {
namespace {

constexpr unsigned kManifestFormat = 1;
constexpr size_t kMaxEntries = 4096;  // of each map

YamlNode readUnlessProgram(const std::string& path) {
  try {
    YamlNode root = readYamlFile(path);
    root.checkFormat(kManifestFormat);
    return root;
  } catch (const InputError&) {
    const std::string lowered = lowerCase(path);
    const std::string command = path.find('/') == std::string::npos ? "./" + path : path;
    if (lowered.ends_with(".yaml") || lowered.ends_with(".yml") || !findExecutable(command)) throw;
    throw InputError(fmt::format(
        "'{}' is a program, not a workload; put '--' before it, as in 'heddle run -- {}'", path,
        command));
  }
}

}  // namespace

YamlNode readManifest(const std::string& path) {
  const std::string lowered = lowerCase(path);
  if (lowered.ends_with(".ptx") || lowered.ends_with(".cu")) {
    throw InputError(fmt::format(
        "'{}' is a module; a workload is a YAML file that names it and says what to launch", path));
  }
  YamlNode root = readUnlessProgram(path);
  root.allowOnly({"format", "module", "target", "defines", "params", "buffers", "variables",
                  "launches", "expect"});
  return root;
}

std::span<const YamlNode> sectionOf(const YamlNode& root, const char* key) {
  const YamlNode* node = root.find(key);
  if (!node) return {};
  if (node->entries().size() > kMaxEntries) {
    node->fail(fmt::format("'{}' may have at most {} entries", key, kMaxEntries));
  }
  return node->entries();
}

std::vector<YamlNode> parseOverrides(const std::vector<std::string>& assignments) {
  std::vector<YamlNode> overrides;
  for (const std::string& assignment : assignments) {
    const size_t equals = assignment.find('=');
    overrides.push_back({.kind = YamlNode::Kind::Scalar,
                         .file = std::make_shared<const std::string>("--param " + assignment),
                         .key = assignment.substr(0, equals),
                         .text = assignment.substr(equals + 1)});
    if (equals == std::string::npos) overrides.back().fail("expected NAME=VALUE");
  }
  return overrides;
}

Params readParams(const YamlNode& root, const std::vector<YamlNode>& overrides) {
  const std::span<const YamlNode> written = sectionOf(root, "params");
  std::vector<YamlNode> nodes(written.begin(), written.end());
  std::vector<std::string_view> names;
  for (const YamlNode& param : written) names.push_back(param.key);
  for (const YamlNode& given : overrides) {
    const auto param = std::ranges::find(nodes, given.key, &YamlNode::key);
    if (param == nodes.end()) {
      given.fail(
          fmt::format("the workload has no param '{}'{}", given.key, suggest(given.key, names)));
    }
    *param = given;
  }
  Params params;
  for (const YamlNode& node : nodes) params.define(node);
  return params;
}

std::string toLiteral(const Value& value) {
  return value.isFloat ? fmt::format("{:#.17g}", static_cast<double>(value.number))
                       : fmt::format("{:.0f}", value.number);
}

ManifestInputs inspectManifest(const std::string& path, const std::vector<YamlNode>& overrides) {
  const YamlNode root = readManifest(path);
  root.require("launches", "a workload");
  ManifestInputs inputs{.module = besideFile(path, root.require("module", "a workload").scalar())};
  const Params params = readParams(root, overrides);
  for (YamlNode param : sectionOf(root, "params")) {
    param.kind = YamlNode::Kind::Scalar;
    param.text = param.key;
    inputs.params[param.key] = toLiteral(params.value(param));
  }
  for (const char* key : {"buffers", "variables", "expect"}) {
    for (const YamlNode& entry : sectionOf(root, key)) {
      if (const YamlNode* file = entry.find("file")) {
        inputs.arrays.push_back(besideFile(path, file->scalar()));
      }
    }
  }
  return inputs;
}

}  // namespace heddle::sim
