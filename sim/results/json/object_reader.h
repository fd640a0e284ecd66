// Fills the model from a JSON tree, as a visitor of the functions in keys.h.
#pragma once

#include <fmt/core.h>

#include <cmath>
#include <exception>
#include <string>
#include <string_view>

#include "sim/results/json/json_value.h"
#include "sim/results/model/keys.h"

namespace heddle::sim::results {

// A value is missing or wrong. As this unwinds, each list and object around that value puts its own
// step in front, so the text ends up as ".kernels[3].grid is missing".
struct Damage : std::exception {
  explicit Damage(std::string problem) : text(std::move(problem)) {}
  std::string text;
};

void atIndex(size_t index, const auto& read) {
  try {
    read();
  } catch (Damage& damage) {
    damage.text.insert(0, fmt::format("[{}]", index));
    throw;
  }
}

void atKey(std::string_view key, const auto& read) {
  try {
    read();
  } catch (Damage& damage) {
    damage.text.insert(0, fmt::format(".{}", key));
    throw;
  }
}

// Calls visit(name, leaf) for each value inside an object, under names such as "sm.count". It skips
// the leaves that were read, unless `withRead` is set.
void forEachLeaf(const JsonValue& object, bool withRead, const auto& visit,
                 const std::string& prefix = "") {
  for (const JsonValue& member : object.children) {
    if (member.kind == JsonValue::Kind::Object) {
      forEachLeaf(member, withRead, visit, prefix + member.key + ".");
    } else if (withRead || !member.wasRead) {
      visit(prefix + member.key, member);
    }
  }
}

class ObjectReader {
 public:
  using Kind = JsonValue::Kind;

  explicit ObjectReader(JsonValue& object)
      : members_(as(object, Kind::Object, "an object").children) {}

  void operator()(std::string_view key, auto& value) {
    member(key, [&](JsonValue& json) { read(json, value); });
  }
  template <class T>
  void operator()(std::string_view key, std::optional<T>& value) {
    if (find(key)) (*this)(key, value.emplace());
  }
  void optional(std::string_view key, auto& value, bool /*isWritten*/ = true) {
    if (find(key)) (*this)(key, value);
  }
  void each(const auto& names, auto& tally) {
    for (size_t i = 0; i < names.size(); ++i) {
      tally.lacking[i] = find(names[i].key) == nullptr;
      if (!tally.lacking[i]) (*this)(names[i].key, tally.values[i]);
    }
  }

  // Calls use(value) with a member that the object must have.
  void member(std::string_view key, const auto& use) {
    atKey(key, [&] {
      JsonValue* json = find(key);
      if (!json) throw Damage(" is missing");
      use(*json);
    });
  }

  // A member that is null counts as absent. The search starts where the last one ended, so it is
  // short if the keys are in the order in which they were written.
  JsonValue* find(std::string_view key) {
    for (size_t left = members_.size(); left > 0; --left) {
      JsonValue& json = members_[position_];
      if (json.key == key) return json.kind == Kind::Null ? nullptr : &json;
      if (++position_ == members_.size()) position_ = 0;
    }
    return nullptr;
  }

  static JsonValue& as(JsonValue& json, Kind kind, const char* expected) {
    if (json.kind != kind) throw Damage(fmt::format(" is not {}", expected));
    json.wasRead = true;
    return json;
  }

  static void read(JsonValue& json, bool& flag) {
    flag = as(json, Kind::Flag, "true or false").number != 0;
  }
  static void read(JsonValue& json, std::string& text) { text = as(json, Kind::Text, "text").text; }
  static void read(JsonValue& json, double& number) {
    number = as(json, Kind::Number, "a number").number;
  }
  static void read(JsonValue& json, uint64_t& count) {
    const double number = as(json, Kind::Number, "a number").number;
    if (number < 0 || number >= 0x1p64 || number != std::floor(number))
      throw Damage(" is not a whole number");
    count = static_cast<uint64_t>(number);
  }
  static void read(JsonValue& json, Time& time) {
    const double picoseconds = std::round(1000 * as(json, Kind::Number, "a number").number);
    if (picoseconds < 0 || picoseconds >= 0x1p64) throw Damage(" is not a length of time");
    time.picoseconds = static_cast<Picoseconds>(picoseconds);
  }
  static void read(JsonValue& json, Dim3& extents) {
    std::vector<uint64_t> list;
    read(json, list);
    if (list.size() != 3 || (list[0] | list[1] | list[2]) > UINT32_MAX)
      throw Damage(" is not a list of 3 extents");
    extents = {static_cast<uint32_t>(list[0]), static_cast<uint32_t>(list[1]),
               static_cast<uint32_t>(list[2])};
  }
  static void read(JsonValue& json, Named<uint64_t>& counts) {
    for (JsonValue& count : as(json, Kind::Object, "an object").children)
      atKey(count.key, [&] { read(count, counts.entries.emplace_back(count.key, 0).second); });
  }
  template <class T>
  static void read(JsonValue& json, std::vector<T>& list) {
    list.reserve(as(json, Kind::List, "a list").children.size());
    for (JsonValue& item : json.children)
      atIndex(list.size(), [&] { read(item, list.emplace_back()); });
    json.children = std::vector<JsonValue>();  // A long profile need not be in memory twice.
  }
  // The launches were taken out of this list as they came.
  static void read(JsonValue& json, std::vector<KernelSum>& /*kernels*/) {
    as(json, Kind::List, "a list");
  }
  static void read(JsonValue& json, SavedConfig& config);

  template <class Model>
  static void read(JsonValue& json, Model& model) {
    ObjectReader reader(json);
    describe(reader, model);
    if constexpr (std::derived_from<Model, Counts>) {
      forEachLeaf(json, false, [&](const std::string& name, const JsonValue& leaf) {
        if (leaf.kind == Kind::Number) model.others[name] = leaf.number;
      });
    }
  }

 private:
  std::vector<JsonValue>& members_;
  size_t position_ = 0;
};

}  // namespace heddle::sim::results
