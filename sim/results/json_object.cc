#include "sim/results/json_object.h"

#include <nlohmann/json.hpp>

namespace heddle::sim {

std::string jsonString(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

JsonObject& JsonObject::add(std::string_view key, std::string_view json) {
  text_.append(text_.empty() ? "\"" : ", \"").append(key).append("\": ").append(json);
  return *this;
}

JsonObject& JsonObject::addTime(std::string_view key, Picoseconds time) {
  return add(key, fmt::format("{}.{:03}", time / 1000, time % 1000));
}

JsonObject& JsonObject::addRatio(std::string_view key, double value) {
  return add(key, fmt::format("{:.6f}", value));
}

JsonObject& JsonObject::addShape(std::string_view key, Dim3 shape) {
  return add(key, fmt::format("[{}, {}, {}]", shape.x, shape.y, shape.z));
}

JsonObject& JsonObject::addCounts(const Counters& counters, const WarpStateCycles& states,
                                  bool withZeros) {
  for (size_t i = 0; i < kCounterNames.size(); ++i) {
    if (withZeros || counters.values[i] != 0) add(kCounterNames[i].key, counters.values[i]);
  }
  JsonObject inner;
  for (size_t i = 0; i < kWarpStateNames.size(); ++i) {
    if (withZeros || states.values[i] != 0) inner.add(kWarpStateNames[i].key, states.values[i]);
  }
  return add("warp_states", inner.text());
}

}  // namespace heddle::sim
