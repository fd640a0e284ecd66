#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// The one YAML reader, for lexer specs, configs, manifests, suites and studies.
namespace heddle {

inline constexpr size_t kMaxYamlBytes = size_t{4} << 20;
inline constexpr size_t kMaxYamlValues = 500'000;  // with aliases expanded
inline constexpr size_t kMaxYamlDepth = 32;

// A value that knows where it was written. Aliases and merge keys have been expanded. Failures are
// InputErrors that name that place.
struct YamlNode {
  enum class Kind : uint8_t { Empty, Scalar, List, Map };

  Kind kind = Kind::Empty;
  bool quoted = false;  // It is text, even if it looks like a number.
  bool tagged = false;  // It began with a word such as `!x`, which YAML took off as a tag.
  // A map's entry has the place of its key. The line is 0 if the text did not come from a file.
  uint32_t line = 0;
  uint32_t column = 0;
  std::shared_ptr<const std::string> file;
  std::string key;  // Its name in its map. The items of a list have the list's key.
  std::string text;
  std::vector<YamlNode> children;

  // "file:line:column"
  std::string place() const;
  [[noreturn]] void fail(std::string_view message) const;

  const std::string& scalar() const;
  bool boolean() const;
  const std::vector<YamlNode>& list() const;
  // An empty value counts as an empty map.
  const std::vector<YamlNode>& entries() const;

  // These look at a map's entries. `owner` is what a message calls the map, such as "a launch".
  const YamlNode* find(std::string_view name) const;
  const YamlNode& require(std::string_view name, std::string_view owner) const;
  void allowOnly(const std::vector<std::string_view>& keys) const;
  // Refuses a `format` entry above `newest`.
  void checkFormat(unsigned newest) const;
};

enum class YamlContent : uint8_t {
  // The values are names, numbers and paths.
  Settings,
  // The values are regexes and a language's words, in which every byte counts. They may hold a NUL,
  // a block scalar keeps its last line break even at the end of the file, and `null` and `~` are
  // words like any other.
  Patterns,
};

YamlNode readYamlFile(const std::string& path, YamlContent content = YamlContent::Settings);
// Messages give lines and columns if `isFile`, and else only the name.
YamlNode parseYaml(const std::string& text, const std::string& name, bool isFile = true,
                   YamlContent content = YamlContent::Settings);

// Maps more than two levels down, and all lists, go on one line.
std::string toYaml(const YamlNode& node);

// Gives the end of a message about an unknown word: "; did you mean 'x'?" if a candidate is close,
// and otherwise the list of candidates, if it is short.
std::string suggest(std::string_view word, const std::vector<std::string_view>& candidates);

// Resolves a path that was written in `file`, and so is relative to that file's folder.
std::string besideFile(const std::string& file, const std::string& path);

}  // namespace heddle
