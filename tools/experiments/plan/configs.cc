#include "tools/experiments/plan/configs.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "isa/error.h"
#include "sim/config/keys.h"
#include "sim/config/load.h"
#include "sim/timing/policies/policy_instance.h"

namespace heddle::experiments {
namespace {

NamedConfig readConfig(const YamlNode& entry) {
  NamedConfig config{.base = entry};
  const YamlNode* name = nullptr;
  if (entry.kind == YamlNode::Kind::Map) {
    entry.allowOnly({"name", "config", "set"});
    const YamlNode* base = entry.find("config");
    config.base = base ? *base : givenValue(entry.place(), "", "h100");
    config.settings = withDottedKeys(entriesOf(entry, "set"));
    name = entry.find("name");
  }
  std::string& base = config.base.text;
  config.name = name ? name->scalar() : std::filesystem::path(config.base.scalar()).stem().string();
  requireLabel(entry, config.name);
  const bool isPath = base.find_first_of("/.") != std::string::npos;
  if (isPath && config.base.line != 0) base = besideFile(*config.base.file, base);
  config.base.key = "extends";
  return config;
}

void appendValues(const YamlNode& node, std::string& text) {
  text.append(node.key.c_str(), node.key.size() + 1)
      .append(node.text.c_str(), node.text.size() + 1);
  for (const YamlNode& child : node.children) appendValues(child, text);
  text += '\n';
}

std::string digestOf(sim::GpuConfig config) {
  std::string text;
  appendValues(sim::configToTree(std::move(config)), text);
  return digestOfText(text);
}

void listPolicyKeys(sim::GpuConfig& config, Gpu& gpu) {
  for (const sim::ConfigKey& key : sim::configKeys()) {
    if (!key.policy) continue;
    const sim::PolicyConfig& policy = *std::get<sim::PolicyConfig*>(key.field(config));
    for (const sim::PolicyConfig::Parameter& parameter : policy.parameters)
      gpu.policyParameters.push_back(fmt::format("{}.{}", key.name, parameter.name));
    for (const std::string& counter : sim::counterKeysOf(*key.policy, key.name, policy))
      gpu.policyCounters.push_back(counter);
  }
}

// Adds a setting, and takes out what it replaces. A policy's name or parameter may have a key of
// its own, or be part of the policy's value.
void layOver(std::vector<YamlNode>& settings, const YamlNode& later) {
  const auto gives = [](const YamlNode& whole, const std::string& key) {
    const sim::ConfigKey* policy = sim::policyKeyAbove(key);
    if (!policy || policy->name != whole.key) return false;
    const std::string part = key.substr(whole.key.size() + 1);
    return whole.kind == YamlNode::Kind::Map ? whole.find(part) != nullptr : part == "name";
  };
  for (YamlNode& earlier : settings) {
    if (!gives(earlier, later.key) || earlier.kind != YamlNode::Kind::Map) continue;
    std::erase_if(earlier.children,
                  [&](const YamlNode& part) { return earlier.key + "." + part.key == later.key; });
  }
  std::erase_if(settings, [&](const YamlNode& earlier) {
    return earlier.key == later.key || gives(earlier, later.key) || gives(later, earlier.key);
  });
  settings.push_back(later);
}

void add(std::vector<NamedConfig>& configs, NamedConfig config) {
  if (std::ranges::find(configs, config.name, &NamedConfig::name) != configs.end()) {
    config.base.fail(fmt::format("two configs are named '{}'; give one a 'name'", config.name));
  }
  configs.push_back(std::move(config));
}

}  // namespace

Configs::Configs(const YamlNode& root, const std::vector<std::string>& chosen,
                 const std::vector<YamlNode>& assignments) {
  std::vector<NamedConfig>& written = inFile_;
  for (const YamlNode& entry : itemsOf(root, "configs")) add(written, readConfig(entry));
  if (written.empty()) add(written, readConfig(givenValue(*root.file, "", "h100")));
  for (const NamedConfig& config : written) namesInFile_.push_back(config.name);

  if (chosen.empty()) inUse_ = written;
  for (const std::string& name : chosen) {
    const auto known = std::ranges::find(written, name, &NamedConfig::name);
    add(inUse_,
        known != written.end() ? *known : readConfig(givenValue("--config " + name, "", name)));
  }
  for (const YamlNode& given : assignments) {
    YamlNode value = parseYaml(given.text, *given.file, false);
    value.key = given.key;
    for (const YamlNode& setting : withDottedKeys({&value, 1})) {
      for (NamedConfig& config : inUse_) config.settings.push_back(setting);
      settings_[setting.key] = setting;
    }
  }
}

const YamlNode* Configs::settingOf(const std::string& key) const {
  const auto found = settings_.find(key);
  return found == settings_.end() ? nullptr : &found->second;
}

std::vector<std::string> Configs::policyCounters() {
  std::set<std::string> keys;
  for (const std::vector<NamedConfig>* configs : {&inUse_, &inFile_}) {
    for (const NamedConfig& config : *configs) {
      const std::shared_ptr<const Gpu> gpu = resolve(config, {});
      keys.insert(gpu->policyCounters.begin(), gpu->policyCounters.end());
    }
  }
  return {keys.begin(), keys.end()};
}

const sim::BaseConfig& Configs::baseOf(const NamedConfig& config) {
  YamlNode document = mapNode("", {config.base});
  document.file = std::make_shared<const std::string>(config.base.text);
  return bases_.try_emplace(config.base.text, document).first->second;
}

std::shared_ptr<const Gpu> Configs::resolve(const NamedConfig& config,
                                            const std::vector<YamlNode>& more) {
  YamlNode document = mapNode("", {});
  for (const std::vector<YamlNode>* layer : {&config.settings, &more}) {
    for (const YamlNode& setting : *layer) {
      if (setting.key == "extends" || setting.key == "format") {
        setting.fail(fmt::format("'{}' cannot be set here", setting.key));
      }
      layOver(document.children, setting);
    }
  }
  Gpu gpu{.arguments = {"--config", config.base.text}};
  for (const YamlNode& setting : document.children) {
    gpu.arguments.insert(gpu.arguments.end(), {"--set", setting.key + "=" + textOf(setting)});
  }
  std::shared_ptr<const Gpu>& known = gpus_[gpu.arguments];
  if (known) return known;
  const sim::BaseConfig& base = baseOf(config);
  try {
    sim::GpuConfig resolved = base.with(document);
    listPolicyKeys(resolved, gpu);
    gpu.digest = digestOf(std::move(resolved));
    gpu.yaml = [base, document] { return sim::configToYaml(base.with(document)); };
  } catch (const InputError& error) {
    if (more.empty()) throw;
    gpu.problem = error.what();
  }
  return known = std::make_shared<const Gpu>(std::move(gpu));
}

}  // namespace heddle::experiments
