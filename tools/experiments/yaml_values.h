// Small readers and writers of the values in suites, studies and the files made from them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "frontend/yaml/yaml.h"

namespace heddle::experiments {

// The entries of the map under `key`, if there is one.
std::span<const YamlNode> entriesOf(const YamlNode& node, const char* key);

// The items of the list under `key`, if there is one. A single value counts as a list of one.
std::span<const YamlNode> itemsOf(const YamlNode& node, const char* key);
std::vector<std::string> textsOf(const YamlNode& node, const char* key);

// `sm: {count: 64}` gives one entry, with the key `sm.count`.
std::vector<YamlNode> withDottedKeys(std::span<const YamlNode> entries);

// A scalar's text, or else YAML on one line.
std::string textOf(const YamlNode& value);

// "; did you mean 'x'?", or the like, or nothing.
std::string suggestFrom(const std::string& word, const std::vector<std::string>& names);

// Refuses a name that could not be in a label, which is one line of names joined by '/'.
void requireLabel(const YamlNode& where, const std::string& name);

// `text` is the node's, with any params in place.
uint64_t readWhole(const YamlNode& node, const std::string& text, uint64_t least, uint64_t most);

// "90 s", "10 min", "1.5 h" or "2 d", in seconds.
double readDuration(const YamlNode& node);

// A value that was given on the command line, which messages call `place`.
YamlNode givenValue(const std::string& place, const std::string& key, const std::string& text);

YamlNode scalarNode(const std::string& key, const std::string& text);
YamlNode listNode(const std::string& key, const std::vector<std::string>& items);
YamlNode mapNode(const std::string& key, std::vector<YamlNode> entries);

}  // namespace heddle::experiments
