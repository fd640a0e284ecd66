#include "tools/experiments/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace heddle::experiments {

std::string exactNumber(double value) {
  return value == std::floor(value) ? fmt::format("{:.0f}", value) : fmt::format("{}", value);
}

std::optional<double> nonNegativeNumber(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool isWhole = error == std::errc() && end == text.data() + text.size();
  return isWhole && std::isfinite(number) && number >= 0 ? std::optional(number) : std::nullopt;
}

std::string relativeChange(double before, double after) {
  if (before == 0) return "from 0";
  const double percent = 100 * (after - before) / before;
  if (std::abs(percent) < 0.01) return percent < 0 ? "down by under 0.01%" : "up by under 0.01%";
  return fmt::format("{:+.{}f}%", percent, std::abs(percent) < 1 ? 2 : 1);
}

std::vector<std::string> linesOf(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    lines.emplace_back(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return lines;
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string indented(std::string_view text) { return "    " + joined(linesOf(text), "\n    "); }

std::string onOneLine(std::string_view text) {
  std::vector<std::string> lines = linesOf(text);
  for (std::string& line : lines) line.erase(0, line.find_first_not_of(" \t"));
  return joined(lines, " | ");
}

std::string shellWord(std::string_view text) {
  const auto isPlain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view("_-+=./,:").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, isPlain)) return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

std::string shellCommand(const std::vector<std::string>& words) {
  std::vector<std::string> quoted(words.size());
  std::ranges::transform(words, quoted.begin(), shellWord);
  return joined(quoted, " ");
}

}  // namespace heddle::experiments
