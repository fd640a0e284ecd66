#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "frontend/yaml/yaml.h"
#include "sim/workload/params.h"

// A manifest as text: all that can be read without its module or a GPU. Failures are InputErrors.
namespace heddle::sim {

YamlNode readManifest(const std::string& path);

// The entries of a map such as `buffers`; none if it is left out.
std::span<const YamlNode> sectionOf(const YamlNode& root, const char* key);

// From "NAME=VALUE", as --param takes it.
std::vector<YamlNode> parseOverrides(const std::vector<std::string>& assignments);
Params readParams(const YamlNode& root, const std::vector<YamlNode>& overrides);

// As C would read it.
std::string toLiteral(const Value& value);

// What decides a manifest's results, besides its own text.
struct ManifestInputs {
  std::string module;
  std::vector<std::string> arrays;
  std::map<std::string, std::string> params;  // with their values worked out
};

// Reads the manifest alone. The key of each override is one of its params.
ManifestInputs inspectManifest(const std::string& path, const std::vector<YamlNode>& overrides);

}  // namespace heddle::sim
