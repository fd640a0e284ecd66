#include "sim/results/json/json_value.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <utility>

namespace heddle::sim::results {
namespace {

using Kind = JsonValue::Kind;

constexpr size_t kDeepestNesting = 16;

// Builds the tree from the events of nlohmann's parser. That library's own filtering parser scans a
// list again after each object in it, which takes quadratic time on a long profile.
class TreeBuilder final : public nlohmann::json::json_sax_t {
 public:
  TreeBuilder(const JsonFilter& keep, JsonValue& root) : keep_(keep), root_(root) {}

  bool null() override { return addLeaf(Kind::Null); }
  bool binary(binary_t& /*bytes*/) override { return addLeaf(Kind::Null); }
  bool boolean(bool value) override { return addLeaf(Kind::Flag, value ? 1 : 0); }
  bool number_integer(int64_t value) override { return addLeaf(Kind::Number, value); }
  bool number_unsigned(uint64_t value) override { return addLeaf(Kind::Number, value); }
  bool number_float(double value, const std::string& /*text*/) override {
    return addLeaf(Kind::Number, value);
  }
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
    const std::string message = error.what();  // "[json.exception.KIND] what and where"
    const size_t start = message.find(' ') + 1;
    throw JsonSyntaxError(message.substr(start, message.find("; last read") - start));
  }

 private:
  bool addLeaf(Kind kind, double number = 0) {
    return add({.kind = kind, .number = number, .key = std::exchange(key_, {})});
  }

  bool open(Kind kind) {
    if (open_.size() == kDeepestNesting) throw JsonSyntaxError("it is nested too deeply");
    open_.push_back({.kind = kind, .key = std::exchange(key_, {})});
    return true;
  }

  bool close() {
    JsonValue closed = std::move(open_.back());
    open_.pop_back();
    return add(std::move(closed));
  }

  bool add(JsonValue&& value) {
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (keep_(open_, value)) {
      open_.back().children.push_back(std::move(value));
    }
    return true;
  }

  const JsonFilter& keep_;
  JsonValue& root_;
  std::vector<JsonValue> open_;
  std::string key_;  // of the next value
};

}  // namespace

std::string JsonValue::shown() const {
  if (kind == Kind::Flag) return number != 0 ? "true" : "false";
  if (kind == Kind::Number) return fmt::format("{}", number);
  if (kind != Kind::List) return text;
  std::string items;
  for (const JsonValue& item : children) items += (items.empty() ? "" : ", ") + item.shown();
  return "[" + items + "]";
}

JsonValue parseJson(std::istream& in, const JsonFilter& keep) {
  JsonValue root;
  TreeBuilder builder(keep, root);
  nlohmann::json::sax_parse(in, &builder);
  return root;
}

}  // namespace heddle::sim::results
