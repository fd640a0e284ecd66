#include <algorithm>
#include <utility>

#include "sim/config/keys.h"
#include "sim/results/json/json_object.h"
#include "sim/results/json/statistics_file.h"
#include "sim/results/model/keys.h"

namespace heddle::sim::results {
namespace {

std::string configJson(const YamlNode& node) {
  if (node.kind == YamlNode::Kind::Scalar) return node.quoted ? jsonString(node.text) : node.text;
  if (node.kind != YamlNode::Kind::Map) return jsonList(node.children, configJson);
  JsonObject object;
  for (const YamlNode& child : node.children) object.addEscaped(child.key, configJson(child));
  return object.text();
}

// Writes a part of the model as an object on one line.
class ObjectWriter {
 public:
  struct Style {
    int decimals = 6;
    bool withZeroCounts = true;
  };

  explicit ObjectWriter(Style style) : style_(style) {}

  void operator()(std::string_view key, const auto& value) { object_.add(key, json(value)); }
  template <class T>
  void operator()(std::string_view key, const std::optional<T>& value) {
    if (value) (*this)(key, *value);
  }
  void optional(std::string_view key, const auto& value, bool isWritten = true) {
    if (isWritten) (*this)(key, value);
  }
  void each(const auto& names, const auto& tally) {
    for (size_t i = 0; i < names.size(); ++i)
      optional(names[i].key, tally.values[i], style_.withZeroCounts || tally.values[i] != 0);
  }

  static std::string json(bool flag) { return fmt::to_string(flag); }
  static std::string json(uint64_t count) { return fmt::to_string(count); }
  static std::string json(const std::string& text) { return jsonString(text); }
  static std::string json(const Dim3& extents) { return jsonExtents(extents); }
  static std::string json(Time time) {
    return fmt::format("{}.{:03}", time.picoseconds / 1000, time.picoseconds % 1000);
  }
  static std::string json(const Named<uint64_t>& counts) {
    JsonObject object;
    for (const auto& [name, count] : counts.entries) object.addEscaped(name, json(count));
    return object.text();
  }
  std::string json(double number) const { return fmt::format("{:.{}f}", number, style_.decimals); }
  template <class T>
  std::string json(const std::vector<T>& list, std::string_view separator = ", ") const {
    if (std::same_as<T, ProfiledInstruction>) separator = ",\n    ";
    return jsonList(list, [&](const T& item) { return json(item); }, separator);
  }
  template <class Model>
  std::string json(const Model& model) const {
    ObjectWriter inner(style_);
    if (std::same_as<Model, Peaks>) inner.style_.decimals = 0;
    if (std::same_as<Model, ProfiledInstruction>) inner.style_.withZeroCounts = false;
    describe(inner, model);
    return inner.object_.text();
  }

 private:
  Style style_;
  JsonObject object_;
};

// Writes the outermost object piece by piece, with a line for each member and each launch.
struct FileWriter {
  const GpuConfig& config;
  const std::function<void(const LaunchVisitor&)>& forEachLaunch;
  const std::function<void(std::string_view)>& write;
  const ObjectWriter values{{}};
  bool isFirst = true;

  void optional(std::string_view key, const auto& value, bool isWritten = true) {
    if (isWritten) (*this)(key, value);
  }
  void operator()(std::string_view key, const auto& value) { member(key, values.json(value)); }
  template <class T>
  void operator()(std::string_view key, const std::optional<T>& value) {
    if (value) (*this)(key, *value);
  }
  template <class T>
  void operator()(std::string_view key, const std::vector<T>& list) {
    member(key, values.json(list, ",\n  "));
  }
  void operator()(std::string_view key, const std::optional<SavedConfig>& /*unset*/) {
    member(key, configJson(configToTree(config)));
  }
  void operator()(std::string_view key, const std::vector<KernelSum>& /*sums*/) {
    longList(key, forEachLaunch);
  }
  void operator()(std::string_view key, const std::vector<Profile>& profiles) {
    longList(key, [&](const auto& writeItem) { std::ranges::for_each(profiles, writeItem); });
  }

  void member(std::string_view key, std::string_view json) {
    write(fmt::format("{}\n\"{}\": ", std::exchange(isFirst, false) ? '{' : ',', key));
    write(json);
  }
  void longList(std::string_view key, const auto& forEachItem) {
    member(key, "[");
    const char* separator = "\n  ";
    forEachItem(
        [&](const auto& item) { write(std::exchange(separator, ",\n  ") + values.json(item)); });
    write("\n]");
  }
};

}  // namespace

void writeStatistics(const Statistics& statistics, const GpuConfig& config,
                     const std::function<void(const LaunchVisitor&)>& forEachLaunch,
                     const std::function<void(std::string_view)>& write) {
  FileWriter writer{config, forEachLaunch, write};
  describe(writer, statistics);
  write("\n}\n");
}

}  // namespace heddle::sim::results
