#include <algorithm>

#include "sim/config/keys.h"
#include "sim/config/load.h"

namespace heddle::sim {
namespace {

using Kind = YamlNode::Kind;

YamlNode scalar(std::string text, bool quoted) {
  return {.kind = Kind::Scalar, .quoted = quoted, .text = std::move(text)};
}

YamlNode number(uint64_t value, Dimension dimension = Dimension::Count) {
  const bool hasUnit = dimension != Dimension::Count && dimension != Dimension::Cycles;
  return scalar(formatQuantity(value, dimension), hasUnit);
}

YamlNode& add(YamlNode& map, std::string_view key, YamlNode value) {
  value.key = key;
  return map.children.emplace_back(std::move(value));
}

YamlNode& section(YamlNode& map, std::string_view key) {
  const auto found = std::ranges::find(map.children, key, &YamlNode::key);
  return found == map.children.end() ? add(map, key, {.kind = Kind::Map}) : *found;
}

struct FieldWriter {
  Dimension dimension;

  YamlNode operator()(const uint32_t* field) const { return number(*field, dimension); }
  YamlNode operator()(const uint64_t* field) const { return number(*field, dimension); }
  YamlNode operator()(const bool* field) const { return scalar(*field ? "true" : "false", false); }
  YamlNode operator()(const std::string* field) const { return scalar(*field, true); }
  YamlNode operator()(const PolicyConfig* field) const {
    if (field->parameters.empty()) return scalar(field->name, true);
    YamlNode map{.kind = Kind::Map};
    add(map, "name", scalar(field->name, true));
    for (const PolicyConfig::Parameter& parameter : field->parameters)
      add(map, parameter.name, scalar(parameter.value, parameter.isText));
    return map;
  }
  template <class Item>
  YamlNode operator()(const std::vector<Item>* field) const {
    YamlNode list{.kind = Kind::List};
    for (const Item& item : *field) list.children.push_back((*this)(&item));
    return list;
  }
};

}  // namespace

YamlNode configToTree(GpuConfig config) {
  YamlNode root{.kind = Kind::Map};
  add(root, "format", number(kConfigFormat));
  for (const ConfigKey& key : configKeys()) {
    const size_t dot = key.name.find('.');
    add(dot == std::string_view::npos ? root : section(root, key.name.substr(0, dot)),
        key.name.substr(dot + 1), std::visit(FieldWriter{key.dimension}, key.field(config)));
  }
  for (const MachineOp& op : config.machineOps) {
    YamlNode& entry = add(section(root, "machine_ops"), op.name, {.kind = Kind::Map});
    add(entry, "latency", number(op.latency));
    YamlNode& busy = section(entry, "busy");
    for (const MachineOp::Use& use : op.busy) {
      add(busy, config.sm.units.at(use.unit), number(use.cycles));
    }
  }
  for (const InstructionRule& rule : config.instructions) {
    YamlNode& entry = add(section(root, "instructions"), rule.pattern, {.kind = Kind::List});
    for (const uint16_t op : rule.machineOps) {
      entry.children.push_back(scalar(config.machineOps.at(op).name, true));
    }
  }
  return root;
}

std::string configToYaml(const GpuConfig& config) { return toYaml(configToTree(config)); }

}  // namespace heddle::sim
