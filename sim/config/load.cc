#include "sim/config/load.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>

#include "isa/error.h"
#include "sim/config/base_config.h"
#include "sim/config/keys.h"
#include "sim/config/migrations.h"
#include "sim/io/installation.h"
#include "sim/io/output_file.h"

namespace heddle::sim {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxExtends = 32;
constexpr size_t kMaxTableEntries = 4096;

// "a.b.c" gives "a" and "b.c".
std::pair<std::string, std::string> splitAtDot(const std::string& key) {
  const size_t dot = key.find('.');
  return {key.substr(0, dot), dot == std::string::npos ? "" : key.substr(dot + 1)};
}

uint64_t readNumber(const YamlNode& node, std::string_view key, Dimension dimension, uint64_t least,
                    uint64_t most) {
  const std::string& text = node.scalar();
  uint64_t value = 0;
  try {
    value = parseQuantity(text, dimension);
  } catch (const InputError& error) {
    node.fail(fmt::format("{}: {}", key, error.what()));
  }
  if (value < least || value > most) {
    node.fail(fmt::format("{} is {}, but must be from {} to {}", key, text,
                          formatQuantity(least, dimension), formatQuantity(most, dimension)));
  }
  return value;
}

// As nvcc's sm_90 and as the compute capability 9.0, it is 90.
YamlNode plainArchitecture(YamlNode node) {
  node.text = lowerCase(node.scalar());
  if (node.text.starts_with("sm_")) node.text.erase(0, 3);
  const size_t dot = node.text.find('.');
  if (dot != std::string::npos && dot + 2 == node.text.size()) node.text.erase(dot, 1);
  return node;
}

struct FieldReader {
  const ConfigKey& key;
  const YamlNode& node;

  uint64_t number(const YamlNode& from) const {
    return readNumber(from, key.name, key.dimension, key.least, key.most);
  }
  void operator()(uint32_t* field) const { *field = static_cast<uint32_t>(number(node)); }
  void operator()(uint64_t* field) const { *field = number(node); }
  void operator()(bool* field) const { *field = node.boolean(); }
  void operator()(std::string* field) const { *field = node.scalar(); }
  void operator()(PolicyConfig* field) const { field->name = node.scalar(); }
  void operator()(std::vector<uint64_t>* field) const {
    field->clear();
    for (const YamlNode& item : node.list()) field->push_back(number(item));
  }
  void operator()(std::vector<std::string>* field) const {
    field->clear();
    for (const YamlNode& item : node.list()) field->push_back(item.scalar());
  }
};

[[noreturn]] void failUnknownKey(const std::string& name, const YamlNode& node) {
  std::vector<std::string_view> known{"extends", "machine_ops", "instructions"};
  std::string_view elsewhere;
  for (const ConfigKey& key : configKeys()) {
    known.push_back(key.name);
    const size_t dot = key.name.find('.');
    known.push_back(key.name.substr(0, dot));
    if (elsewhere.empty() && key.name.substr(dot + 1) == name) elsewhere = key.name;
  }
  const std::string hint =
      elsewhere.empty() ? suggest(name, known) : fmt::format("; did you mean '{}'?", elsewhere);
  const bool lacksSpace = name.find(':') != std::string::npos;
  node.fail(fmt::format("unknown key '{}'{}", name,
                        lacksSpace     ? "; YAML needs a space after ':'"
                        : hint.empty() ? "; 'heddle config show' lists the keys"
                                       : hint));
}

// The path of a shipped config, or of a file relative to the one that names it.
std::string locate(const std::string& nameOrFile, const std::string& namedIn) {
  std::string path = besideFile(namedIn, nameOrFile);
  const std::string lowered = lowerCase(nameOrFile);
  if (lowered.find_first_of("/.") != std::string::npos) return path;
  const std::vector<std::string> shipped = shippedConfigs();
  if (std::ranges::find(shipped, lowered) != shipped.end()) {
    return dataFolder("configs") + "/" + lowered + ".yaml";
  }
  std::error_code unreadable;
  if (fs::is_regular_file(path, unreadable)) return path;
  throw InputError(fmt::format("no config is named '{}'; give a YAML file or one of {}", nameOrFile,
                               fmt::join(shipped, ", ")));
}

// Lays files and overrides over one another, the later over the earlier.
class ConfigBuilder {
 public:
  void addFile(const std::string& path) {
    chain_.push_back(path);
    addDocument(readYamlFile(path), path);
  }

  void addDocument(const YamlNode& document, const std::string& path) {
    document.checkFormat(kConfigFormat);
    if (const YamlNode* extends = document.find("extends")) addParent(*extends, path);
    inLayer_.clear();
    layerStart_ = order_;
    for (const YamlNode& entry : document.entries()) {
      if (entry.key != "extends" && entry.key != "format") set(entry.key, entry);
    }
  }

  // Brings the files up to date. This comes before the overrides, which change only their own keys.
  void migrate(const std::string& name) {
    config_.l2.sliceOf = withGeometryByName(config_.l2.sliceOf);
    for (const auto& [key, value] : impliedValues(config_)) {
      if (!settings_.contains(key)) set(key, parseYaml(std::to_string(value), name, false));
    }
    layerStart_ = order_;
  }

  void addOverride(const std::string& assignment) {
    const std::string place = "--set " + assignment;
    const size_t equals = assignment.find('=');
    if (equals == std::string::npos) throw InputError(place + ": error: expected KEY=VALUE");
    YamlNode value = parseYaml(assignment.substr(equals + 1), place, false);
    value.key = assignment.substr(0, equals);
    std::erase(value.key, ' ');
    inLayer_.clear();
    set(value.key, value);
  }

  GpuConfig build(const std::string& name) {
    fillMissingKeys(name);
    for (const OpEntry& entry : ops_) config_.machineOps.push_back(resolveOp(entry));
    for (const YamlNode& rule : rules_) config_.instructions.push_back(resolveRule(rule));
    if (const std::optional<ConfigProblem> problem = findProblem(config_)) {
      // The value that was set last is the likely mistake.
      Setting latest{.place = name};
      for (const std::string& key : problem->keys) {
        const auto found = settings_.find(key);
        if (found != settings_.end() && found->second.order > latest.order) latest = found->second;
      }
      throw InputError(latest.place + ": error: " + problem->message);
    }
    return std::move(config_);
  }

 private:
  struct Setting {
    std::string place;
    size_t order = 0;
  };

  // Kept as written until the end, because a later file may change the names that they refer to.
  struct OpEntry {
    std::string name;
    std::optional<uint32_t> latency;
    std::vector<YamlNode> busy;
  };

  void addParent(const YamlNode& extends, const std::string& path) {
    const std::string& name = extends.scalar();
    std::string parent;
    try {
      parent = locate(name, path);
    } catch (const InputError& error) {
      extends.fail(error.what());
    }
    std::error_code unreadable;
    if (!fs::is_regular_file(parent, unreadable)) {
      extends.fail(fmt::format("cannot extend '{}': there is no such file", parent));
    }
    if (std::ranges::any_of(chain_, [&](const auto& file) { return isSameFile(file, parent); })) {
      extends.fail(
          fmt::format("'extends' forms a cycle: {} -> {}", fmt::join(chain_, " -> "), parent));
    }
    if (chain_.size() > kMaxExtends) {
      extends.fail(fmt::format("'extends' goes through more than {} files", kMaxExtends));
    }
    addFile(parent);
  }

  void note(const std::string& key, const YamlNode& node) {
    settings_[key] = {node.place(), ++order_};
  }

  void set(const std::string& name, const YamlNode& node) {
    const auto [section, rest] = splitAtDot(name);
    const auto keys = configKeys();
    const bool isTable = section == "machine_ops" || section == "instructions";
    if (isTable && !rest.empty()) {
      if (ops_.size() + rules_.size() > kMaxTableEntries) {
        node.fail(fmt::format("machine_ops and instructions may have {} entries together",
                              kMaxTableEntries));
      }
      section == "machine_ops" ? setOp(rest, node) : setRule(rest, node);
    } else if (const ConfigKey* policy = policyKeyAbove(name)) {
      setInPolicy(*policy, name.substr(policy->name.size() + 1), node);
    } else if (const auto key = std::ranges::find(keys, name, &ConfigKey::name);
               key != keys.end()) {
      key->policy ? setPolicy(*key, node) : setValue(*key, node);
    } else if (isTable || std::ranges::any_of(keys, [&](const ConfigKey& other) {
                 return other.name.starts_with(name + ".");
               })) {
      for (const YamlNode& entry : node.entries()) set(name + "." + entry.key, entry);
    } else {
      failUnknownKey(name, node);
    }
  }

  void noteOnce(const std::string& key, const YamlNode& node) {
    if (const auto [earlier, isNew] = inLayer_.emplace(key, node.place()); !isNew) {
      node.fail(fmt::format("'{}' is given twice, first at {}", key, earlier->second));
    }
    note(key, node);
  }

  void setValue(const ConfigKey& key, const YamlNode& node) {
    noteOnce(std::string(key.name), node);
    std::visit(FieldReader{key, key.name == "architecture" ? plainArchitecture(node) : node},
               key.field(config_));
  }

  // `node` is a name, or a map with a name and parameters.
  void setPolicy(const ConfigKey& key, const YamlNode& node) {
    if (node.kind != YamlNode::Kind::Map) return setInPolicy(key, "name", node);
    for (const YamlNode& entry : node.entries()) setInPolicy(key, entry.key, entry);
  }

  void setInPolicy(const ConfigKey& key, const std::string& name, const YamlNode& node) {
    PolicyConfig& policy = *std::get<PolicyConfig*>(key.field(config_));
    const auto keyOf = [&](const std::string& parameter) {
      return fmt::format("{}.{}", key.name, parameter);
    };
    if (name != "name") {
      noteOnce(keyOf(name), node);
      std::erase_if(policy.parameters, [&](const auto& earlier) { return earlier.name == name; });
      policy.parameters.push_back({name, node.scalar()});
      return;
    }
    // The parameters that earlier files gave to another policy do not pass to this one.
    if (node.scalar() != policy.name) {
      std::erase_if(policy.parameters, [&](const auto& earlier) {
        return settings_.at(keyOf(earlier.name)).order <= layerStart_;
      });
    }
    setValue(key, node);
  }

  // `path` is "FFMA", "FFMA.latency", "FFMA.busy" or "FFMA.busy.fma".
  void setOp(const std::string& path, const YamlNode& node) {
    const auto [name, field] = splitAtDot(path);
    auto op = std::ranges::find(ops_, name, &OpEntry::name);
    if (op == ops_.end()) op = ops_.insert(op, {.name = name});
    note("machine_ops." + name, node);
    if (field.empty()) {
      for (const YamlNode& entry : node.entries()) setOp(path + "." + entry.key, entry);
    } else if (field == "latency") {
      op->latency = readNumber(node, "machine_ops." + path, Dimension::Cycles, 0, kMaxLatency);
    } else if (field == "busy") {
      op->busy = node.entries();
    } else if (field.starts_with("busy.")) {
      const std::string unit = splitAtDot(field).second;
      auto use = std::ranges::find(op->busy, unit, &YamlNode::key);
      if (use == op->busy.end()) use = op->busy.emplace(use);
      *use = node;
      use->key = unit;
      if (op->busy.size() > kMaxUnits) {
        node.fail(fmt::format("machine_ops.{}.busy may name at most two of sm.units", name));
      }
    } else {
      node.fail(
          fmt::format("unknown key 'machine_ops.{}'{}", path, suggest(field, {"latency", "busy"})));
    }
  }

  void setRule(const std::string& pattern, const YamlNode& node) {
    std::erase_if(rules_, [&](const YamlNode& rule) { return rule.key == pattern; });
    rules_.push_back(node);
    rules_.back().key = pattern;
    note("instructions." + pattern, node);
  }

  void fillMissingKeys(const std::string& name) {
    constexpr size_t kMostListed = 5;
    std::vector<std::string_view> missing;
    for (const ConfigKey& key : configKeys()) {
      if (settings_.contains(std::string(key.name))) continue;
      if (key.fallback.empty()) {
        missing.push_back(key.name);
      } else {
        setValue(key, parseYaml(std::string(key.fallback), name, false));
      }
    }
    if (missing.empty()) return;
    const size_t listed = std::min(missing.size(), kMostListed);
    throw InputError(fmt::format(
        "{}: error: no value for {}{}; give every key, or start with 'extends: h100'", name,
        fmt::join(std::span(missing).first(listed), ", "),
        listed < missing.size() ? fmt::format(" and {} more", missing.size() - listed) : ""));
  }

  std::vector<std::string_view> completeOpNames() const {
    std::vector<std::string_view> names;
    for (const OpEntry& op : ops_) {
      if (op.latency) names.push_back(op.name);
    }
    return names;
  }

  MachineOp resolveOp(const OpEntry& entry) const {
    const std::string key = "machine_ops." + entry.name;
    if (!entry.latency) {
      throw InputError(fmt::format("{}: error: the new machine op '{}' needs a latency{}",
                                   settings_.at(key).place, entry.name,
                                   suggest(entry.name, completeOpNames())));
    }
    MachineOp op{.name = entry.name, .latency = *entry.latency};
    const std::vector<std::string>& units = config_.sm.units;
    for (const YamlNode& use : entry.busy) {
      const auto unit = std::ranges::find(units, use.key);
      if (unit == units.end()) {
        use.fail(fmt::format("{} uses '{}', which is not in sm.units{}", key, use.key,
                             suggest(use.key, {units.begin(), units.end()})));
      }
      const uint64_t cycles = readNumber(use, key + ".busy", Dimension::Cycles, 1, kMaxLatency);
      op.busy.push_back(
          {static_cast<uint32_t>(unit - units.begin()), static_cast<uint32_t>(cycles)});
    }
    return op;
  }

  InstructionRule resolveRule(const YamlNode& node) const {
    InstructionRule rule{.pattern = node.key};
    for (const YamlNode& item : node.list()) {
      // FFMA*5 stands for five.
      const std::string& text = item.scalar();
      const std::string name = text.substr(0, text.find('*'));
      uint8_t count = 1;
      if (name != text) {
        const char* end = text.data() + text.size();
        const auto [stop, error] = std::from_chars(text.data() + name.size() + 1, end, count);
        if (stop != end || error != std::errc() || count == 0) {
          item.fail(fmt::format("'{}' needs a count from 1 to 255 after the '*'", text));
        }
      }
      const auto op = std::ranges::find(ops_, name, &OpEntry::name);
      if (op == ops_.end()) {
        item.fail(
            fmt::format("'{}' is not in machine_ops{}", name, suggest(name, completeOpNames())));
      }
      rule.machineOps.insert(rule.machineOps.end(), count,
                             static_cast<uint16_t>(op - ops_.begin()));
      if (rule.machineOps.size() > kMaxOpsPerRule) break;  // validation refuses it
    }
    return rule;
  }

  GpuConfig config_;
  std::vector<std::string> chain_;
  std::map<std::string, Setting> settings_;
  std::map<std::string, std::string> inLayer_;  // the places of keys in the current file
  size_t order_ = 0;
  size_t layerStart_ = 0;  // Later settings are the current file's, or else all the overrides.
  std::vector<OpEntry> ops_;
  std::vector<YamlNode> rules_;
};

}  // namespace

GpuConfig loadConfig(const std::string& nameOrFile, const std::vector<std::string>& overrides) {
  ConfigBuilder builder;
  const std::string path = locate(nameOrFile, "");
  builder.addFile(path);
  builder.migrate(path);
  for (const std::string& assignment : overrides) builder.addOverride(assignment);
  return builder.build(path);
}

GpuConfig configFromTree(const YamlNode& tree) {
  ConfigBuilder builder;
  builder.addDocument(tree, "");
  builder.migrate(*tree.file);
  return builder.build(*tree.file);
}

GpuConfig configFromYaml(const std::string& text, const std::string& nameInMessages) {
  return configFromTree(parseYaml(text, nameInMessages));
}

struct BaseConfig::State {
  ConfigBuilder builder;
  std::string name;
};

BaseConfig::BaseConfig(const YamlNode& document) {
  State state{.name = *document.file};
  state.builder.addDocument(document, "");
  state.builder.migrate(state.name);
  state_ = std::make_shared<const State>(std::move(state));
}

GpuConfig BaseConfig::with(const YamlNode& settings) const {
  ConfigBuilder builder = state_->builder;
  builder.addDocument(settings, "");
  return builder.build(state_->name);
}

std::vector<std::string> shippedConfigs() { return shippedYamlFiles("configs"); }

}  // namespace heddle::sim
