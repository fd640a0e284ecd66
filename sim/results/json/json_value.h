// Reads JSON into a small tree, from which the caller can take parts away as they are read.
#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace heddle::sim::results {

struct JsonValue {
  enum class Kind : uint8_t { Null, Flag, Number, Text, List, Object };

  Kind kind = Kind::Null;
  bool wasRead = false;  // lets a reader find the members that it did not ask for
  double number = 0;     // is 0 or 1 for a flag
  std::string text;
  std::string key;                  // is set if the parent is an object
  std::vector<JsonValue> children;  // keep the file's order

  // The value as people would write it: "64", "32 MiB" or "[2, 1, 1]".
  std::string shown() const;
};

// The message says what is wrong with the text, and where.
struct JsonSyntaxError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// It is called with each value as that ends, and with the lists and objects around it, the
// outermost first. If it returns false, the value is left out of the tree.
using JsonFilter = std::function<bool(std::span<const JsonValue> parents, JsonValue& value)>;

JsonValue parseJson(std::istream& in, const JsonFilter& keep);

}  // namespace heddle::sim::results
