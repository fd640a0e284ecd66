#include "tools/report/stats_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "isa/error.h"
#include "sim/results/stats_json.h"

namespace heddle::sim::report {
namespace {

using Kind = StatsValue::Kind;

constexpr size_t kDeepestNesting = 16;

[[noreturn]] void refuse(const std::string& file, std::string_view why) {
  throw InputError(
      fmt::format("{}: error: this is not a file from 'heddle run --stats': {}", file, why));
}

// Takes the parser's events.
class TreeBuilder final : public nlohmann::json::json_sax_t {
 public:
  TreeBuilder(const std::string& file, const StatsFile::OnLaunch& onLaunch, StatsValue& root)
      : file_(file), onLaunch_(onLaunch), root_(root) {}

  bool null() override { return addLeaf(Kind::Null); }
  bool binary(binary_t& /*bytes*/) override { return addLeaf(Kind::Null); }
  bool boolean(bool value) override { return addLeaf(Kind::Flag, value ? 1 : 0); }
  bool number_integer(int64_t value) override { return addNumber(static_cast<double>(value)); }
  bool number_unsigned(uint64_t value) override { return addNumber(static_cast<double>(value)); }
  bool number_float(double value, const std::string& /*text*/) override { return addNumber(value); }
  bool string(std::string& text) override {
    return add({.kind = Kind::Text, .text = text, .key = std::exchange(key_, {})});
  }
  bool key(std::string& name) override {
    key_ = name;
    return true;
  }
  bool start_object(size_t /*size*/) override { return open(Kind::Object); }
  bool start_array(size_t /*size*/) override { return open(Kind::List); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    const std::string_view message = error.what();  // "[json.exception.KIND] what and where"
    const size_t start = message.find(' ') + 1;
    refuse(file_, message.substr(start, message.find("; last read") - start));
  }

 private:
  bool addNumber(double value) {
    // At once, since the rest of a newer file could look like damage.
    if (open_.size() == 1 && key_ == "format" && value > kStatsFormat) {
      throw InputError(
          fmt::format("{}: error: format {} needs a newer Heddle; this one reads up to format {}",
                      file_, value, kStatsFormat));
    }
    return addLeaf(Kind::Number, value);
  }

  bool addLeaf(Kind kind, double number = 0) {
    return add({.kind = kind, .number = number, .key = std::exchange(key_, {})});
  }

  bool open(Kind kind) {
    if (open_.size() == kDeepestNesting) refuse(file_, "it is nested too deeply");
    open_.push_back({.kind = kind, .key = std::exchange(key_, {})});
    return true;
  }

  bool close() {
    StatsValue closed = std::move(open_.back());
    open_.pop_back();
    return add(std::move(closed));
  }

  bool add(StatsValue&& value) {
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (open_.size() == 2 && open_[1].kind == Kind::List && open_[1].key == "kernels") {
      onLaunch_(Fields(value, file_, fmt::format("kernels[{}]", launches_++)));
    } else {
      open_.back().children.push_back(std::move(value));
    }
    return true;
  }

  const std::string& file_;
  const StatsFile::OnLaunch& onLaunch_;
  StatsValue& root_;
  std::vector<StatsValue> open_;
  std::string key_;  // of the next value
  size_t launches_ = 0;
};

void flatten(const StatsValue& object, const std::string& prefix,
             std::vector<std::pair<std::string, const StatsValue*>>& flat) {
  for (const StatsValue& member : object.children) {
    if (member.kind == Kind::Object) {
      flatten(member, prefix + member.key + ".", flat);
    } else {
      flat.emplace_back(prefix + member.key, &member);
    }
  }
}

}  // namespace

std::string StatsValue::shown() const {
  if (kind == Kind::Flag) return number != 0 ? "true" : "false";
  if (kind == Kind::Number) return fmt::format("{}", number);
  if (kind != Kind::List) return text;
  std::string items;
  for (const StatsValue& item : children) items += (items.empty() ? "" : ", ") + item.shown();
  return "[" + items + "]";
}

Fields::Fields(const StatsValue& object, const std::string& file, std::string place)
    : object_(object), file_(file), place_(std::move(place)) {
  if (object.kind != Kind::Object) fail("", " is not an object");
}

std::vector<std::pair<std::string, const StatsValue*>> Fields::flattened() const {
  std::vector<std::pair<std::string, const StatsValue*>> flat;
  flatten(object_, "", flat);
  return flat;
}

const StatsValue* Fields::find(std::string_view key) const {
  const auto found = std::ranges::find(members(), key, &StatsValue::key);
  return found == members().end() || found->kind == Kind::Null ? nullptr : &*found;
}

double Fields::number(std::string_view key) const {
  return get(key, Kind::Number, "a number").number;
}

uint64_t Fields::whole(std::string_view key) const {
  const double value = get(key, Kind::Number, "a whole number").number;
  if (value < 0 || value >= 0x1p64 || value != std::floor(value))
    fail(key, " is not a whole number");
  return static_cast<uint64_t>(value);
}

bool Fields::flag(std::string_view key) const {
  return get(key, Kind::Flag, "true or false").number != 0;
}

const std::string& Fields::text(std::string_view key) const {
  return get(key, Kind::Text, "text").text;
}

const std::vector<StatsValue>& Fields::list(std::string_view key) const {
  return get(key, Kind::List, "a list").children;
}

Fields Fields::object(std::string_view key) const {
  return {get(key, Kind::Object, "an object"), file_, placeOf(key)};
}

std::vector<double> Fields::numbers(std::string_view key, size_t count) const {
  const std::vector<StatsValue>& items = list(key);
  if (items.size() != count || !std::ranges::all_of(items, &StatsValue::isNumber))
    fail(key, fmt::format(" is not a list of {} numbers", count));
  std::vector<double> values(count);
  std::ranges::transform(items, values.begin(), &StatsValue::number);
  return values;
}

std::vector<std::string> Fields::texts(std::string_view key) const {
  std::vector<std::string> values;
  for (const StatsValue& item : list(key)) {
    if (item.kind != Kind::Text) fail(key, " is not a list of text");
    values.push_back(item.text);
  }
  return values;
}

std::vector<Fields> Fields::objects(std::string_view key) const {
  std::vector<Fields> found;
  if (!has(key)) return found;
  for (const StatsValue& item : list(key))
    found.emplace_back(item, file_, fmt::format("{}[{}]", placeOf(key), found.size()));
  return found;
}

void Fields::fail(std::string_view key, std::string_view problem) const {
  throw InputError(
      fmt::format("{}: error: the statistics are damaged: {}{}", file_, placeOf(key), problem));
}

const StatsValue& Fields::get(std::string_view key, Kind kind, const char* expected) const {
  const StatsValue* value = find(key);
  if (value == nullptr) fail(key, " is missing");
  if (value->kind != kind) fail(key, fmt::format(" is not {}", expected));
  return *value;
}

std::string Fields::placeOf(std::string_view key) const {
  return fmt::format("{}{}{}", place_, place_.empty() || key.empty() ? "" : ".", key);
}

StatsFile::StatsFile(const std::string& path, const OnLaunch& onLaunch)
    : name_(path == "-" ? "standard input" : path) {
  std::ifstream file;
  if (path != "-") file.open(path);
  if (!file) throw InputError(fmt::format("cannot read '{}': {}", path, std::strerror(errno)));
  read(path == "-" ? std::cin : file, onLaunch);
}

StatsFile::StatsFile(std::istream& in, std::string name, const OnLaunch& onLaunch)
    : name_(std::move(name)) {
  read(in, onLaunch);
}

void StatsFile::read(std::istream& in, const OnLaunch& onLaunch) {
  try {
    TreeBuilder builder(name_, onLaunch, root_);
    nlohmann::json::sax_parse(in, &builder);
  } catch (const std::ios_base::failure& failure) {
    throw InputError(fmt::format("cannot read '{}': {}", name_, failure.code().message()));
  }
  for (const char* key : {"format", "kernels", "total"}) {
    if (root_.kind != Kind::Object || !top().has(key))
      refuse(name_, fmt::format("it lacks '{}'", key));
  }
  top().whole("format");
  top().list("kernels");
}

}  // namespace heddle::sim::report
