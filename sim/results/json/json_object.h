// Writes JSON as text, which is much quicker than building a tree for each launch or trace event.
#pragma once

#include <fmt/format.h>

#include <concepts>
#include <string>
#include <string_view>

#include "sim/model/launch.h"

namespace heddle::sim {

inline constexpr auto kNeedsNoJsonEscape = [](char c) {
  return c >= ' ' && c <= '~' && c != '"' && c != '\\';
};
// Quotes the text, with U+FFFD in place of any bytes that are not UTF-8.
std::string jsonString(const std::string& text);
std::string jsonExtents(Dim3 extents);

// An object on one line.
class JsonObject {
 public:
  // The key must need no escapes, and the value must be JSON already.
  JsonObject& add(std::string_view key, std::string_view json);
  JsonObject& add(std::string_view key, std::integral auto value) {
    return add(key, fmt::to_string(value));
  }
  // This is for a key that a user chose, which may hold any character.
  JsonObject& addEscaped(const std::string& key, std::string_view json);

  std::string text() const { return "{" + text_ + "}"; }

 private:
  std::string text_;
};

// Gives "[a, b]" from a range and a function that gives the JSON of an element.
template <class Range, class ToJson>
std::string jsonList(const Range& range, ToJson toJson, std::string_view separator = ", ") {
  std::string text;
  for (const auto& element : range)
    text.append(text.empty() ? "" : separator).append(toJson(element));
  return "[" + text + "]";
}

}  // namespace heddle::sim
