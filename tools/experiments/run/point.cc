#include "tools/experiments/run/point.h"

#include <filesystem>

#include "tools/experiments/text.h"
#include "tools/experiments/yaml_values.h"

namespace heddle::experiments {
namespace {

constexpr unsigned kTaskFormat = 1;

}  // namespace

std::string Task::toYaml() const {
  YamlNode copyList = listNode("copies", {});
  for (const auto& [from, to, times] : copies) {
    copyList.children.push_back(mapNode("", {scalarNode("from", from), scalarNode("to", to),
                                             scalarNode("times", std::to_string(times))}));
  }
  YamlNode inputMap = mapNode("inputs", {});
  for (const auto& [path, digest] : inputs) inputMap.children.push_back(scalarNode(path, digest));
  YamlNode root =
      mapNode("", {scalarNode("format", std::to_string(kTaskFormat)), listNode("command", command),
                   listNode("environment", environment), copyList, inputMap,
                   scalarNode("status", std::to_string(check.status)),
                   listNode("output_has", check.outputHas), scalarNode("output_is", check.outputIs),
                   listNode("refusals", check.refusals)});
  if (check.launches)
    root.children.push_back(scalarNode("launches", std::to_string(*check.launches)));
  if (timeout > 0) root.children.push_back(scalarNode("timeout", exactNumber(timeout) + " s"));
  return heddle::toYaml(root);
}

Task Task::read(const std::string& path) {
  const YamlNode root = readYamlFile(path);
  root.checkFormat(kTaskFormat);
  const auto field = [](const YamlNode& node, const char* key) -> const YamlNode& {
    return node.require(key, "a point");
  };
  const auto whole = [](const YamlNode& node, uint64_t most) {
    return readWhole(node, node.scalar(), 0, most);
  };
  Task task{
      .command = textsOf(root, "command"),
      .environment = textsOf(root, "environment"),
      .check = {static_cast<int>(whole(field(root, "status"), 255)), textsOf(root, "output_has"),
                field(root, "output_is").scalar(), textsOf(root, "refusals")}};
  if (const YamlNode* launches = root.find("launches"))
    task.check.launches = whole(*launches, UINT64_MAX);
  if (task.command.empty()) root.fail("a point needs 'command'");
  for (const YamlNode& copy : itemsOf(root, "copies")) {
    task.copies.push_back({field(copy, "from").scalar(), field(copy, "to").scalar(),
                           whole(field(copy, "times"), UINT64_MAX)});
  }
  for (const YamlNode& input : entriesOf(root, "inputs")) task.inputs[input.key] = input.scalar();
  if (const YamlNode* timeout = root.find("timeout")) task.timeout = readDuration(*timeout);
  return task;
}

std::string heddlePath() {
  // Read once: the link changes when the file is replaced.
  static const std::string path = std::filesystem::read_symlink("/proc/self/exe");
  return path;
}

}  // namespace heddle::experiments
