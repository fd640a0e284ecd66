#include "sim/results/text/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <locale>

namespace heddle::sim {

std::string readableNumber(double value) {
  if (value != std::floor(value) && std::abs(value) < 1000) return fmt::format("{:.4g}", value);
  std::string digits = fmt::format("{:.0f}", std::abs(value));
  for (size_t at = digits.size(); at > 3;) digits.insert(at -= 3, 1, ',');
  return value < 0 ? "-" + digits : digits;
}

std::string counted(double number, std::string_view noun) {
  const char* plural = noun.ends_with('h') ? "es" : "s";
  return fmt::format("{} {}{}", readableNumber(number), noun, number == 1 ? "" : plural);
}

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

std::string printable(std::string_view text) {
  using Utf8 = std::codecvt<char32_t, char, std::mbstate_t>;
  const auto& utf8 = std::use_facet<Utf8>(std::locale::classic());
  std::string result;
  while (!text.empty()) {
    std::mbstate_t state{};
    char32_t c = 0;
    char32_t* written = nullptr;
    const char* next = nullptr;
    utf8.in(state, text.data(), text.data() + text.size(), next, &c, &c + 1, written);
    const size_t length = std::max<size_t>(next - text.data(), 1);
    // These are also the characters that XML allows.
    const bool shown = c == '\t' || c == '\n' || (c >= ' ' && c < 0x7f) ||
                       (c >= 0xa0 && c < 0xd800) || (c >= 0xe000 && c < 0xfffe) || c > 0xffff;
    result += shown ? text.substr(0, length) : "\ufffd";
    text.remove_prefix(length);
  }
  return result;
}

}  // namespace heddle::sim
