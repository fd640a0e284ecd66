#include "sim/io/quantity.h"

#include <fmt/format.h>

#include <charconv>
#include <limits>
#include <span>
#include <vector>

#include "frontend/expression/expression.h"
#include "isa/error.h"

namespace heddle::sim {
namespace {

struct Unit {
  std::string_view name;
  uint64_t factor;
};

struct Units {
  std::span<const Unit> usual;  // ascending
  std::span<const Unit> alsoRead;
};

constexpr uint64_t kKi = 1024;
constexpr uint64_t kKilo = 1000;
constexpr uint64_t kMega = kKilo * kKilo;
constexpr uint64_t kGiga = kKilo * kMega;
constexpr uint64_t kTera = kKilo * kGiga;

constexpr Unit kPlain[] = {{"", 1}};
constexpr Unit kCycles[] = {{"cycle", 1}, {"cycles", 1}};
constexpr Unit kSizes[] = {
    {"B", 1}, {"KiB", kKi}, {"MiB", kKi << 10}, {"GiB", kKi << 20}, {"TiB", kKi << 30}};
constexpr Unit kOtherSizes[] = {
    {"byte", 1}, {"bytes", 1}, {"Ki", kKi}, {"Mi", kKi << 10}, {"Gi", kKi << 20}};
constexpr Unit kFrequencies[] = {{"Hz", 1}, {"kHz", kKilo}, {"MHz", kMega}, {"GHz", kGiga}};
constexpr Unit kTimes[] = {{"ps", 1}, {"ns", kKilo}, {"us", kMega}, {"ms", kGiga}, {"s", kTera}};
constexpr Unit kOtherTimes[] = {{"\u00b5s", kMega}, {"\u03bcs", kMega}, {"nsec", kKilo},
                                {"usec", kMega},    {"msec", kGiga},    {"sec", kTera}};
constexpr Unit kBandwidths[] = {
    {"B/s", 1}, {"kB/s", kKilo}, {"MB/s", kMega}, {"GB/s", kGiga}, {"TB/s", kTera}};
constexpr Unit kOtherBandwidths[] = {
    {"KiB/s", kKi},  {"MiB/s", kKi << 10}, {"GiB/s", kKi << 20}, {"TiB/s", kKi << 30},
    {"MBps", kMega}, {"GBps", kGiga},      {"TBps", kTera}};

Units unitsOf(Dimension dimension) {
  switch (dimension) {
    case Dimension::Count:
      break;
    case Dimension::Cycles:
      return {kPlain, kCycles};
    case Dimension::Size:
      return {kSizes, kOtherSizes};
    case Dimension::Frequency:
      return {kFrequencies, {}};
    case Dimension::Time:
      return {kTimes, kOtherTimes};
    case Dimension::Bandwidth:
      return {kBandwidths, kOtherBandwidths};
  }
  return {kPlain, {}};
}

bool isDigit(char c) { return c >= '0' && c <= '9'; }

// digits * 10^exponent, kept apart so that 1.98 GHz is exact.
struct Decimal {
  static constexpr __uint128_t kMost = std::numeric_limits<uint64_t>::max();
  __uint128_t digits = 0;  // stops growing once above kMost
  int64_t exponent = 0;

  std::optional<uint64_t> times(uint64_t factor) const {
    if (digits > kMost) return std::nullopt;
    __uint128_t value = digits * factor;
    int64_t tens = exponent;
    for (; tens < 0 && value != 0 && value % 10 == 0; ++tens) value /= 10;
    for (; tens > 0 && value != 0 && value <= kMost; --tens) value *= 10;
    if (value > kMost || (value != 0 && tens != 0)) return std::nullopt;
    return static_cast<uint64_t>(value);
  }
};

// Takes a number off the front of the text.
std::optional<Decimal> takeDecimal(std::string_view& text) {
  Decimal number;
  size_t at = text.starts_with('+') ? 1 : 0;
  bool afterPoint = false;
  bool anyDigit = false;
  for (; at < text.size(); ++at) {
    if (isDigit(text[at])) {
      if (number.digits <= Decimal::kMost) number.digits = number.digits * 10 + (text[at] - '0');
      number.exponent -= afterPoint ? 1 : 0;
      anyDigit = true;
    } else if (text[at] == '.' && !afterPoint) {
      afterPoint = true;
    } else if (text[at] != '_' || !anyDigit) {
      break;
    }
  }
  if (!anyDigit) return std::nullopt;
  text.remove_prefix(at);
  if (text.starts_with('e') || text.starts_with('E')) {
    const char* first = text.data() + (text.substr(1).starts_with('+') ? 2 : 1);
    int exponent = 0;
    const auto [end, error] = std::from_chars(first, text.data() + text.size(), exponent);
    if (error != std::errc()) return number;
    number.exponent += exponent;
    text.remove_prefix(static_cast<size_t>(end - text.data()));
  }
  return number;
}

std::string_view trim(std::string_view text) {
  // With the no-break spaces that data sheets put before a unit.
  for (bool trimmed = true; trimmed;) {
    const size_t before = text.size();
    for (const std::string_view space : {" ", "\t", "\n", "\u00a0", "\u202f"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
    trimmed = text.size() != before;
  }
  return text;
}

const Unit* findUnit(const Units& units, std::string_view name) {
  const std::string lowered = lowerCase(name);
  for (const auto list : {units.usual, units.alsoRead}) {
    for (const Unit& unit : list) {
      if (lowerCase(unit.name) == lowered) return &unit;
    }
  }
  return nullptr;
}

[[noreturn]] void refuse(std::string_view text, std::string_view why) {
  throw InputError(fmt::format("'{}' {}", text, why));
}

void refuseAmbiguous(std::string_view text, std::string_view unit, Dimension dimension) {
  const std::string lowered = lowerCase(unit);
  if (unit.size() > 1 && unit[0] == ',' && isDigit(unit[1])) {
    refuse(text, "is ambiguous: write a decimal point as '.', and no separator for thousands");
  }
  if (dimension == Dimension::Bandwidth && lowered.find('b') != std::string::npos &&
      unit.find('B') == std::string_view::npos) {
    refuse(text, "is ambiguous: 'b' may be bits or bytes; write bytes, as in GB/s");
  }
  const size_t prefix = lowered.empty() ? 0 : std::string_view("kmgt").find(lowered[0]) + 1;
  if (dimension == Dimension::Size && prefix != 0 &&
      (lowered.size() == 1 || lowered.substr(1) == "b")) {
    refuse(text, fmt::format("is ambiguous: it may count in 1000s or in 1024s; write {} for 1024s, "
                             "as GPU data sheets mean it, or B",
                             kSizes[prefix].name));
  }
}

}  // namespace

uint64_t parseQuantity(std::string_view text, Dimension dimension) {
  text = trim(text);
  std::string_view rest = text;
  const std::optional<Decimal> number = takeDecimal(rest);
  const Units units = unitsOf(dimension);
  rest = trim(rest);
  if (number) {
    refuseAmbiguous(text, rest, dimension);
    if (rest.empty() && number->digits == 0) return 0;
    if (const Unit* unit = findUnit(units, rest)) {
      if (const auto value = number->times(unit->factor)) return *value;
      const std::string_view smallest = units.usual.front().name;
      refuse(text, fmt::format("is not a whole number{}{} that fits in 64 bits",
                               smallest.empty() ? "" : " of ", smallest));
    }
  }
  if (dimension == Dimension::Count || dimension == Dimension::Cycles) {
    const frontend::Expression expression = frontend::Expression::parse(text);
    if (!expression.variables().empty()) refuse(text, "is not a number");
    const int64_t value = expression.evaluate();
    if (value < 0) refuse(text, "is negative");
    return static_cast<uint64_t>(value);
  }
  if (text.starts_with('-')) refuse(text, "is negative");
  std::vector<std::string_view> names;
  for (const Unit& unit : units.usual) names.push_back(unit.name);
  refuse(text, fmt::format("{} one of the units {}", number ? "needs" : "is not a number with",
                           fmt::join(names, ", ")));
}

std::string formatQuantity(uint64_t value, Dimension dimension) {
  const std::span<const Unit> units = unitsOf(dimension).usual;
  Unit best = units.front();
  for (const Unit& unit : units) {
    if (value != 0 && value % unit.factor == 0) best = unit;
  }
  return fmt::format("{}{}{}", value / best.factor, best.name.empty() ? "" : " ", best.name);
}

std::string roughQuantity(double value, Dimension dimension) {
  const std::span<const Unit> units = unitsOf(dimension).usual;
  Unit best = units.front();
  for (const Unit& unit : units) {
    if (value >= static_cast<double>(unit.factor)) best = unit;
  }
  const double scaled = value / static_cast<double>(best.factor);
  const int decimals = best.factor == 1 || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", scaled, decimals, best.name);
}

std::optional<uint64_t> wholeNumber(std::string_view text) {
  const std::optional<Decimal> number = takeDecimal(text);
  return number && text.empty() ? number->times(1) : std::nullopt;
}

std::string lowerCase(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lowered;
}

}  // namespace heddle::sim
