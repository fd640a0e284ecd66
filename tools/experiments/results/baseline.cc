#include "tools/experiments/results/baseline.h"

#include <fmt/core.h>

#include "tools/experiments/files.h"
#include "tools/experiments/text.h"
#include "tools/experiments/yaml_values.h"

namespace heddle::experiments {
namespace {

constexpr unsigned kBaselineFormat = 1;

}  // namespace

Baseline::Baseline(std::string path) : path_(std::move(path)) {
  if (!pathExists(path_)) return;
  const YamlNode root = readYamlFile(path_);
  root.checkFormat(kBaselineFormat);
  if (root.kind != YamlNode::Kind::Empty) root.require("runs", "a baseline");
  root.allowOnly({"format", "runs"});
  for (const YamlNode& run : entriesOf(root, "runs")) {
    Metrics& metrics = runs_[run.key];
    for (const YamlNode& entry : run.entries()) {
      const std::optional<double> value = nonNegativeNumber(entry.scalar());
      if (!value)
        entry.fail(fmt::format("'{}' needs a number, but found '{}'", entry.key, entry.text));
      metrics.entries.emplace_back(entry.key, *value);
    }
  }
}

const Metrics* Baseline::find(const std::string& run) const {
  const auto found = runs_.find(run);
  return found == runs_.end() ? nullptr : &found->second;
}

std::vector<std::string> Baseline::keepOnly(
    const std::function<bool(const std::string&)>& isWanted) {
  std::vector<std::string> dropped;
  for (const auto& [run, metrics] : runs_) {
    if (!isWanted(run)) dropped.push_back(run);
  }
  for (const std::string& run : dropped) runs_.erase(run);
  return dropped;
}

void Baseline::write() const {
  YamlNode runs = mapNode("runs", {});
  for (const auto& [run, metrics] : runs_) {
    YamlNode& entry = runs.children.emplace_back(mapNode(run, {}));
    for (const auto& [name, value] : metrics.entries) {
      entry.children.push_back(scalarNode(name, exactNumber(value)));
    }
  }
  const YamlNode format = scalarNode("format", std::to_string(kBaselineFormat));
  writeFile(path_, "# Simulated figures, written by 'heddle suite --update'.\n" +
                       toYaml(mapNode("", {format, runs})));
}

}  // namespace heddle::experiments
