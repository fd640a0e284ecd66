// Reading a file that `heddle run --stats` wrote. Failures are InputErrors that name the place.
#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace heddle::sim::report {

struct StatsValue {
  enum class Kind : uint8_t { Null, Flag, Number, Text, List, Object };

  Kind kind = Kind::Null;
  double number = 0;  // 0 or 1 for a flag
  std::string text;
  std::string key;                   // in its object
  std::vector<StatsValue> children;  // in the file's order

  bool isNumber() const { return kind == Kind::Number; }
  // For people: "64", "32 MiB", "[2, 1, 1]".
  std::string shown() const;
};

// The members of one object. The object and the file's name must outlive this.
class Fields {
 public:
  Fields(const StatsValue& object, const std::string& file, std::string place);

  const std::vector<StatsValue>& members() const { return object_.children; }
  // With those of nested objects in their place, under names such as "warp_states.barrier".
  std::vector<std::pair<std::string, const StatsValue*>> flattened() const;

  // A member that is null counts as absent.
  const StatsValue* find(std::string_view key) const;
  bool has(std::string_view key) const { return find(key) != nullptr; }

  double number(std::string_view key) const;
  uint64_t whole(std::string_view key) const;
  bool flag(std::string_view key) const;
  const std::string& text(std::string_view key) const;
  const std::vector<StatsValue>& list(std::string_view key) const;
  Fields object(std::string_view key) const;
  std::vector<double> numbers(std::string_view key, size_t count) const;
  std::vector<std::string> texts(std::string_view key) const;
  // An absent list is an empty one.
  std::vector<Fields> objects(std::string_view key) const;

  // `problem` follows the member's place, as " is missing" does.
  [[noreturn]] void fail(std::string_view key, std::string_view problem) const;

 private:
  const StatsValue& get(std::string_view key, StatsValue::Kind kind, const char* expected) const;
  std::string placeOf(std::string_view key) const;

  const StatsValue& object_;
  const std::string& file_;
  std::string place_;
};

// There may be millions of launches, so each is handed over as it is read, and not kept.
class StatsFile {
 public:
  using OnLaunch = std::function<void(const Fields& launch)>;

  // "-" is standard input.
  StatsFile(const std::string& path, const OnLaunch& onLaunch);
  StatsFile(std::istream& in, std::string name, const OnLaunch& onLaunch);

  const std::string& name() const { return name_; }
  Fields top() const { return {root_, name_, ""}; }

 private:
  void read(std::istream& in, const OnLaunch& onLaunch);

  std::string name_;
  StatsValue root_;
};

}  // namespace heddle::sim::report
