#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <concepts>
#include <cstdio>
#include <string_view>
#include <utility>

#include "sim/results/json/json_object.h"

namespace heddle::cli {

// Prints one JSON object on a line as its fields are given, so memory never holds a long list. Keys
// must need no escapes.
class JsonStream {
 public:
  JsonStream() { put("{\"format\":1"); }
  JsonStream(const JsonStream&) = delete;
  JsonStream& operator=(const JsonStream&) = delete;
  ~JsonStream() {
    put("}\n");
    flush();
  }

  // The value is a number, a flag or a text.
  JsonStream& field(std::string_view key, const auto& value) {
    putKey(key);
    putValue(value);
    return *this;
  }
  void null(std::string_view key) {
    putKey(key);
    put("null");
  }
  JsonStream& values(std::string_view key, const auto& items) {
    putList(key, items, [&](const auto& item) { putValue(item); });
    return *this;
  }
  // In these two, the function adds the fields of the inner object.
  void object(std::string_view key, const auto& addFields) {
    putKey(key);
    putObject(addFields);
  }
  void objects(std::string_view key, const auto& items, const auto& addFieldsOf) {
    putList(key, items, [&](const auto& item) { putObject([&] { addFieldsOf(item); }); });
  }

 private:
  static constexpr size_t kFlushBytes = 1 << 16;

  void put(std::string_view text) {
    text_.resize(text_.size() + text.size());
    text.copy(text_.end() - text.size(), text.size());
  }
  void flush() {
    std::fwrite(text_.data(), 1, text_.size(), stdout);
    text_.clear();
  }
  void putKey(std::string_view key) {
    if (!std::exchange(isEmpty_, false)) put(",");
    put("\"");
    put(key);
    put("\":");
  }
  void putValue(std::string_view text) {
    if (!std::ranges::all_of(text, sim::kNeedsNoJsonEscape))
      return put(sim::jsonString(std::string(text)));
    put("\"");
    put(text);
    put("\"");
  }
  void putValue(std::same_as<bool> auto flag) { put(flag ? "true" : "false"); }
  template <std::integral Number>
    requires(!std::same_as<Number, bool>)
  void putValue(Number number) {
    const fmt::format_int digits(+number);
    put({digits.data(), digits.size()});
  }
  void putObject(const auto& addFields) {
    put("{");
    isEmpty_ = true;
    addFields();
    isEmpty_ = false;
    put("}");
  }
  void putList(std::string_view key, const auto& items, const auto& putItem) {
    putKey(key);
    put("[");
    bool isFirst = true;
    for (const auto& item : items) {
      if (!std::exchange(isFirst, false)) put(",");
      putItem(item);
      if (text_.size() >= kFlushBytes) flush();
    }
    put("]");
  }

  fmt::memory_buffer text_;
  bool isEmpty_ = false;  // The innermost object has no field yet.
};

}  // namespace heddle::cli
