#include "tools/experiments/profile/local_numbers.h"

#include <algorithm>
#include <string>

#include "tools/experiments/text.h"

namespace heddle::experiments {
namespace {

// Spaces and apostrophes also separate thousands. The last is a no-break space in Latin-1.
constexpr std::string_view kOtherSeparators[] = {" ",      "'",      "\u2019", "\u00a0",
                                                 "\u202f", "\u2009", "\xa0"};

// The last group has three digits. In India the ones before it have two.
bool isWellGrouped(std::string_view whole, char separator) {
  size_t at = whole.find(separator);
  if (at == std::string_view::npos) return true;
  if (at == 0 || at > 3 || whole.starts_with('0')) return false;
  for (size_t next; (next = whole.find(separator, at + 1)) != std::string_view::npos; at = next) {
    if (next - at != 3 && next - at != 4) return false;
  }
  return whole.size() - at == 4;
}

std::optional<double> read(std::string text, char decimalMark, char separator) {
  for (const std::string_view other : kOtherSeparators) {
    for (size_t at = 0; (at = text.find(other, at)) != std::string::npos;)
      text.replace(at, other.size(), 1, separator);
  }
  const size_t end = std::min(text.find_first_of({decimalMark, 'e', 'E'}), text.size());
  const bool hasExponent = text.find_first_of("eE") != std::string::npos;
  if (text.find(separator, hasExponent ? 0 : end) != std::string::npos) return std::nullopt;
  if (!isWellGrouped(std::string_view(text).substr(0, end), separator)) return std::nullopt;
  std::erase(text, separator);
  std::ranges::replace(text, decimalMark, '.');
  return nonNegativeNumber(text);
}

}  // namespace

Readings readingsOf(std::string_view text) {
  constexpr size_t kLongest = 64;
  if (text.size() > kLongest) return {};
  if (text.starts_with('+')) text.remove_prefix(1);
  return {read(std::string(text), '.', ','), read(std::string(text), ',', '.')};
}

void NumberStyle::learnFrom(std::string_view text) {
  if (text.find_first_of(".,") == std::string_view::npos) return;
  const auto [withPoint, withComma] = readingsOf(text);
  sawDecimalPoint_ |= withPoint && !withComma;
  sawDecimalComma_ |= withComma && !withPoint;
}

std::optional<double> NumberStyle::choose(const Readings& readings, bool isWhole) const {
  const auto& [withPoint, withComma] = readings;
  if (!withPoint || !withComma || withPoint == withComma) return withPoint ? withPoint : withComma;
  if (sawDecimalPoint_ != sawDecimalComma_) return sawDecimalPoint_ ? withPoint : withComma;
  if (isWhole) return std::max(withPoint, withComma);
  // Nsight Compute gives decimals to every number in a scaled unit, so a lone mark is a decimal
  // one if it is also that of the spreadsheets which use this delimiter.
  if (delimiter_ == ',' && withPoint < withComma) return withPoint;
  if (delimiter_ == ';' && withComma < withPoint) return withComma;
  return std::nullopt;
}

}  // namespace heddle::experiments
