#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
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

// Appends parts of the model to a text, each object on one line. A run may have millions of
// launches, so nothing here allocates or parses a format.
class ObjectWriter {
 public:
  struct Style {
    int decimals = 6;
    bool withZeroCounts = true;
  };

  ObjectWriter(fmt::memory_buffer& text, Style style) : text_(text), style_(style) {}

  void operator()(std::string_view key, const auto& value) {
    if (!std::exchange(isFirst_, false)) put(", ");
    put("\"", key, "\": ");
    add(value);
  }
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

  void add(bool flag) { put(flag ? "true" : "false"); }
  void add(uint64_t count) {
    if (count == 0) return put("0");
    text_.resize(text_.size() + kMostDigits);
    text_.resize(std::to_chars(text_.end() - kMostDigits, text_.end(), count).ptr - text_.data());
  }
  void add(const std::string& text) { put(jsonString(text)); }
  void add(const Dim3& extents) {
    addList(std::array<uint64_t, 3>{extents.x, extents.y, extents.z});
  }
  void add(Time time) {
    fmt::format_to(fmt::appender(text_), FMT_COMPILE("{}.{:03}"), time.picoseconds / 1000,
                   time.picoseconds % 1000);
  }
  void add(const Named<uint64_t>& counts) {
    JsonObject object;
    for (const auto& [name, count] : counts.entries) object.addEscaped(name, fmt::to_string(count));
    put(object.text());
  }
  void add(double number) {
    std::array<char, 2 * std::numeric_limits<double>::max_exponent10> digits;
    text_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number,
                                              std::chars_format::fixed, style_.decimals)
                                    .ptr);
  }
  template <class T>
  void add(const std::vector<T>& list, std::string_view separator = ", ") {
    addList(list, std::same_as<T, ProfiledInstruction> ? ",\n    " : separator);
  }
  template <class Model>
  void add(const Model& model) {
    ObjectWriter inner(text_, style_);
    if (std::same_as<Model, Peaks>) inner.style_.decimals = 0;
    if (std::same_as<Model, ProfiledInstruction>) inner.style_.withZeroCounts = false;
    put("{");
    describe(inner, model);
    if constexpr (std::derived_from<Model, Counts>) {
      for (const auto& [name, count] : model.others) inner(name, static_cast<uint64_t>(count));
    }
    put("}");
  }

 private:
  static constexpr size_t kMostDigits = 20;

  template <class... Pieces>
  [[gnu::always_inline]] void put(const Pieces&... pieces) {
    const size_t start = text_.size();
    text_.resize(start + (std::string_view(pieces).size() + ...));
    char* at = text_.data() + start;
    ((at += std::string_view(pieces).copy(at, std::string_view::npos)), ...);
  }
  void addList(const auto& list, std::string_view separator = ", ") {
    put("[");
    for (size_t i = 0; i < list.size(); ++i) {
      if (i != 0) put(separator);
      add(list[i]);
    }
    put("]");
  }

  fmt::memory_buffer& text_;
  Style style_;
  bool isFirst_ = true;
};

// Writes the outermost object piece by piece, with a line for each member and each launch.
struct FileWriter {
  const GpuConfig& config;
  const std::function<void(const LaunchVisitor&)>& forEachLaunch;
  const std::function<void(std::string_view)>& write;
  fmt::memory_buffer buffer{};
  bool isFirst = true;

  void optional(std::string_view key, const auto& value, bool isWritten = true) {
    if (isWritten) (*this)(key, value);
  }
  void operator()(std::string_view key, const auto& value) { member(key, json(value)); }
  template <class T>
  void operator()(std::string_view key, const std::optional<T>& value) {
    if (value) (*this)(key, *value);
  }
  template <class T>
  void operator()(std::string_view key, const std::vector<T>& list) {
    member(key, json(list, ",\n  "));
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

  // The text lasts until the next call.
  std::string_view json(const auto&... value) {
    buffer.clear();
    ObjectWriter(buffer, {}).add(value...);
    return {buffer.data(), buffer.size()};
  }
  void member(std::string_view key, std::string_view json) {
    write(fmt::format("{}\n\"{}\": ", std::exchange(isFirst, false) ? '{' : ',', key));
    write(json);
  }
  void longList(std::string_view key, const auto& forEachItem) {
    member(key, "[");
    const char* separator = "\n  ";
    forEachItem([&](const auto& item) {
      write(std::exchange(separator, ",\n  "));
      write(json(item));
    });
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
