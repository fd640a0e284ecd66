#pragma once

#include <fmt/format.h>

#include <concepts>
#include <iterator>
#include <string>
#include <string_view>

#include "sim/model/launch.h"

namespace heddle::sim {

std::string jsonString(const std::string& text);

// An object on one line. Its keys need no escapes, and its values are JSON already.
class JsonObject {
 public:
  JsonObject& add(std::string_view key, std::string_view json);
  JsonObject& add(std::string_view key, std::integral auto value) {
    return add(key, fmt::to_string(value));
  }
  JsonObject& addText(std::string_view key, const std::string& text) {
    return add(key, jsonString(text));
  }
  JsonObject& addTime(std::string_view key, Picoseconds time);  // in nanoseconds
  JsonObject& addRatio(std::string_view key, double value);
  JsonObject& addShape(std::string_view key, Dim3 shape);
  // The counters, and the states under "warp_states".
  JsonObject& addCounts(const Counters& counters, const WarpStateCycles& states, bool withZeros);

  std::string text() const { return "{" + text_ + "}"; }

 private:
  std::string text_;
};

// "[a, b]" from a range and the JSON of each element.
template <class Range, class ToJson>
std::string jsonList(const Range& range, ToJson toJson, std::string_view separator = ", ") {
  std::string text;
  for (const auto& element : range)
    fmt::format_to(std::back_inserter(text), "{}{}", text.empty() ? "" : separator,
                   toJson(element));
  return "[" + text + "]";
}

}  // namespace heddle::sim
