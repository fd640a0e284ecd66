// The GPUs of a suite or a study.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sim/config/base_config.h"
#include "tools/experiments/run/point.h"
#include "tools/experiments/yaml_values.h"

namespace heddle::experiments {

// An entry of `configs`.
struct NamedConfig {
  std::string name;
  YamlNode base;                   // a shipped config's name, or a path
  std::vector<YamlNode> settings;  // laid over it in order
};

class Configs {
 public:
  // From the file's top level, and from --config and --set. Throws InputError.
  Configs(const YamlNode& root, const std::vector<std::string>& chosen,
          const std::vector<YamlNode>& assignments);

  // The file's, unless --config chose others.
  const std::vector<NamedConfig>& inUse() const { return inUse_; }
  const std::vector<std::string>& namesInFile() const { return namesInFile_; }
  // What --set gives this key, or null.
  const YamlNode* settingOf(const std::string& key) const;

  // If `more` settings give no valid GPU, that shows in its `problem`.
  std::shared_ptr<const Gpu> resolve(const NamedConfig& config, const std::vector<YamlNode>& more);
  // Gives the keys of what the policies count, in any config that is in use or in the file.
  std::vector<std::string> policyCounters();

 private:
  const sim::BaseConfig& baseOf(const NamedConfig& config);

  std::vector<NamedConfig> inFile_;
  std::vector<NamedConfig> inUse_;
  std::vector<std::string> namesInFile_;
  std::map<std::string, YamlNode> settings_;
  std::map<std::string, sim::BaseConfig> bases_;                         // by name or path
  std::map<std::vector<std::string>, std::shared_ptr<const Gpu>> gpus_;  // by their arguments
};

}  // namespace heddle::experiments
