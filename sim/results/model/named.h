#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace heddle::sim::results {

// Values by name, in a fixed order. Nested names are joined with dots, as in "sm.count".
template <class Value>
struct Named {
  std::vector<std::pair<std::string, Value>> entries;

  std::optional<Value> find(std::string_view name) const {
    for (const auto& [key, value] : entries) {
      if (key == name) return value;
    }
    return std::nullopt;
  }
  bool operator==(const Named&) const = default;
};

}  // namespace heddle::sim::results
