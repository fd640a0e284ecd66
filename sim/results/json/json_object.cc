#include "sim/results/json/json_object.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace heddle::sim {

std::string jsonString(const std::string& text) {
  if (std::ranges::all_of(text, kNeedsNoJsonEscape)) return '"' + text + '"';
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string jsonExtents(Dim3 extents) {
  return fmt::format("[{}, {}, {}]", extents.x, extents.y, extents.z);
}

JsonObject& JsonObject::add(std::string_view key, std::string_view json) {
  text_.append(text_.empty() ? "\"" : ", \"").append(key).append("\": ").append(json);
  return *this;
}

JsonObject& JsonObject::addEscaped(const std::string& key, std::string_view json) {
  text_.append(text_.empty() ? "" : ", ").append(jsonString(key)).append(": ").append(json);
  return *this;
}

}  // namespace heddle::sim
