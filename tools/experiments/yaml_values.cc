#include "tools/experiments/yaml_values.h"

#include <fmt/core.h>

#include <charconv>

#include "sim/io/quantity.h"
#include "tools/experiments/text.h"

namespace heddle::experiments {

std::span<const YamlNode> entriesOf(const YamlNode& node, const char* key) {
  const YamlNode* map = node.find(key);
  return map ? map->entries() : std::span<const YamlNode>();
}

std::span<const YamlNode> itemsOf(const YamlNode& node, const char* key) {
  const YamlNode* list = node.find(key);
  if (!list || list->kind == YamlNode::Kind::Empty) return {};
  return list->kind == YamlNode::Kind::List ? list->list() : std::span(list, 1);
}

std::vector<std::string> textsOf(const YamlNode& node, const char* key) {
  std::vector<std::string> texts;
  for (const YamlNode& item : itemsOf(node, key)) texts.push_back(item.scalar());
  return texts;
}

std::vector<YamlNode> withDottedKeys(std::span<const YamlNode> entries) {
  std::vector<YamlNode> flat;
  for (const YamlNode& entry : entries) {
    if (entry.kind != YamlNode::Kind::Map || entry.key.find('.') != std::string::npos) {
      flat.push_back(entry);
      continue;
    }
    for (const YamlNode& inner : entry.children) {
      flat.push_back(inner);
      flat.back().key = entry.key + "." + inner.key;
    }
  }
  return flat;
}

std::string textOf(const YamlNode& value) {
  if (value.kind == YamlNode::Kind::Scalar) return value.text;
  std::vector<std::string> items;
  items.reserve(value.children.size());
  const bool isMap = value.kind == YamlNode::Kind::Map;
  for (const YamlNode& item : value.children) {
    items.push_back((isMap ? item.key + ": " : "") + textOf(item));
  }
  return isMap ? "{" + joined(items, ", ") + "}" : "[" + joined(items, ", ") + "]";
}

std::string suggestFrom(const std::string& word, const std::vector<std::string>& names) {
  return suggest(word, {names.begin(), names.end()});
}

void requireLabel(const YamlNode& where, const std::string& name) {
  if (!name.empty() && name.find_first_of("/\t\n") == std::string::npos &&
      printable(name) == name) {
    return;
  }
  where.fail(fmt::format("'{}' cannot be a name: it must be one line of UTF-8, without '/'",
                         printable(name)));
}

uint64_t readWhole(const YamlNode& node, const std::string& text, uint64_t least, uint64_t most) {
  const auto number = sim::wholeNumber(text);
  if (number && *number >= least && *number <= most) return *number;
  node.fail(fmt::format("'{}' is '{}', but must be a whole number from {} to {}", node.key, text,
                        least, most));
}

double readDuration(const YamlNode& node) {
  constexpr std::pair<const char*, double> kUnits[] = {
      {"ms", 1e-3}, {"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  constexpr double kLongest = 366 * 86400.0;
  const std::string& text = node.scalar();
  double number = 0;
  std::string unit = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  std::erase(unit, ' ');
  for (const auto& [name, seconds] : kUnits) {
    if (unit == name && number > 0 && number * seconds <= kLongest) return number * seconds;
  }
  node.fail(fmt::format("'{}' is '{}', but needs a time such as 90 s, 10 min or 2 h, up to a year",
                        node.key, text));
}

YamlNode givenValue(const std::string& place, const std::string& key, const std::string& text) {
  YamlNode node = scalarNode(key, text);
  node.file = std::make_shared<const std::string>(place);
  return node;
}

YamlNode scalarNode(const std::string& key, const std::string& text) {
  return {.kind = YamlNode::Kind::Scalar, .key = key, .text = text};
}

YamlNode listNode(const std::string& key, const std::vector<std::string>& items) {
  YamlNode list{.kind = YamlNode::Kind::List, .key = key};
  for (const std::string& item : items) list.children.push_back(scalarNode(key, item));
  return list;
}

YamlNode mapNode(const std::string& key, std::vector<YamlNode> entries) {
  return {.kind = YamlNode::Kind::Map, .key = key, .children = std::move(entries)};
}

}  // namespace heddle::experiments
