#include "frontend/yaml/yaml.h"

#include <fmt/format.h>
#include <strings.h>
#include <yaml-cpp/emitter.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "isa/diagnostic.h"
#include "isa/error.h"
#include "isa/text.h"

namespace heddle {
namespace {

using Kind = YamlNode::Kind;

[[noreturn]] void failToBe(const YamlNode& node, std::string_view wanted) {
  const std::string found = node.kind == Kind::Scalar ? fmt::format("'{:.60}'", node.text)
                            : node.kind == Kind::List ? "a list"
                            : node.kind == Kind::Map  ? "a map"
                                                      : "nothing";
  const std::string subject = node.key.empty() ? "expected" : fmt::format("'{}' needs", node.key);
  node.fail(fmt::format("{} {}, but found {}", subject, wanted, found));
}

// Takes YAML's spellings of a positive whole number, such as 1, 1.0, +1 and 0x1.
std::optional<double> versionNumber(std::string text) {
  std::erase(text, '_');
  std::string_view digits = std::string_view(text).substr(0, text.find_last_not_of(" \t\n") + 1);
  isa::consume(digits, "+");
  const bool isHex = isa::consume(digits, "0x") || isa::consume(digits, "0X");
  double number = 0;
  const auto notation = isHex ? std::chars_format::hex : std::chars_format::general;
  const char* end =
      std::from_chars(digits.data(), digits.data() + digits.size(), number, notation).ptr;
  if (end != digits.data() + digits.size() || number < 1 || std::fmod(number, 1) != 0)
    return std::nullopt;
  return number;
}

void emit(YAML::Emitter& out, const YamlNode& node, unsigned depth) {
  switch (node.kind) {
    case Kind::Empty:
      out << YAML::Null;
      break;
    case Kind::Scalar:
      out << node.text;
      break;
    case Kind::List:
      out << YAML::Flow << YAML::BeginSeq;
      for (const YamlNode& item : node.children) emit(out, item, depth + 1);
      out << YAML::EndSeq;
      break;
    case Kind::Map:
      out << (depth < 2 && !node.children.empty() ? YAML::Block : YAML::Flow) << YAML::BeginMap;
      for (const YamlNode& entry : node.children) {
        out << YAML::Key << entry.key << YAML::Value;
        emit(out, entry, depth + 1);
      }
      out << YAML::EndMap;
      break;
  }
}

}  // namespace

std::string YamlNode::place() const {
  return line == 0 ? *file : fmt::format("{}:{}:{}", *file, line, column);
}

void YamlNode::fail(std::string_view message) const {
  throw InputError(fmt::format("{}: error: {}", place(), message));
}

const std::string& YamlNode::scalar() const {
  if (kind != Kind::Scalar) failToBe(*this, "a single value");
  return text;
}

bool YamlNode::boolean() const {
  const auto is = [&](std::string_view word) {
    return scalar().size() == word.size() &&
           strncasecmp(text.c_str(), word.data(), word.size()) == 0;
  };
  if (is("true") || is("yes") || is("y") || is("on")) return true;
  if (is("false") || is("no") || is("n") || is("off")) return false;
  failToBe(*this, "true or false");
}

const std::vector<YamlNode>& YamlNode::list() const {
  if (kind != Kind::List) failToBe(*this, "a list, such as [a, b]");
  return children;
}

const std::vector<YamlNode>& YamlNode::entries() const {
  if (kind != Kind::Map && kind != Kind::Empty) failToBe(*this, "entries of the form 'key: value'");
  return children;
}

const YamlNode* YamlNode::find(std::string_view name) const {
  const auto found = std::ranges::find(entries(), name, &YamlNode::key);
  return found == children.end() ? nullptr : &*found;
}

const YamlNode& YamlNode::require(std::string_view name, std::string_view owner) const {
  const YamlNode* entry = find(name);
  if (!entry) fail(fmt::format("{} needs '{}'", owner, name));
  return *entry;
}

void YamlNode::allowOnly(const std::vector<std::string_view>& keys) const {
  for (const YamlNode& entry : entries()) {
    if (std::ranges::find(keys, entry.key) != keys.end()) continue;
    const bool hasNoBreakSpace = entry.key.find("\u00a0") != std::string::npos;
    entry.fail(fmt::format("unknown key '{}'{}", entry.key,
                           hasNoBreakSpace ? "; it has no-break spaces, which YAML takes for text"
                                           : suggest(entry.key, keys)));
  }
}

void YamlNode::checkFormat(unsigned newest) const {
  const YamlNode* format = find("format");
  if (!format) return;
  const std::optional<double> version = versionNumber(format->scalar());
  if (!version) failToBe(*format, "a version number");
  if (*version > newest) {
    format->fail(fmt::format("format {} needs a newer Heddle; this one reads up to format {}",
                             *version, newest));
  }
}

std::string toYaml(const YamlNode& node) {
  YAML::Emitter out;
  emit(out, node, 0);
  return std::string(out.c_str()) + "\n";
}

std::string suggest(std::string_view word, const std::vector<std::string_view>& candidates) {
  constexpr size_t kMostListed = 12;
  isa::NearMiss nearest(word);
  for (const std::string_view candidate : candidates) nearest.consider(candidate);
  if (!nearest.best().empty()) return fmt::format("; did you mean '{}'?", nearest.best());
  if (candidates.empty() || candidates.size() > kMostListed) return "";
  return fmt::format("; the choices are {}", fmt::join(candidates, ", "));
}

std::string besideFile(const std::string& file, const std::string& path) {
  return path.starts_with('/') ? path : file.substr(0, file.rfind('/') + 1) + path;
}

}  // namespace heddle
