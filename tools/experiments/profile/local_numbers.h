// Numbers as Nsight Compute and spreadsheets write them, which follows the user's locale.
#pragma once

#include <optional>
#include <string_view>

namespace heddle::experiments {

// "1,234.5" has only the first of these, "1.234,5" only the second, and "1,234" has both.
struct Readings {
  std::optional<double> withDecimalPoint;
  std::optional<double> withDecimalComma;
};

// Gives neither for a text that is not a number, or is a negative one.
Readings readingsOf(std::string_view text);

// Settles what a number such as "1,234" means, from the other numbers of its file.
class NumberStyle {
 public:
  explicit NumberStyle(char csvDelimiter) : delimiter_(csvDelimiter) {}

  void learnFrom(std::string_view text);
  // Gives nothing if it stays in doubt. `isWhole` says that the quantity has no fractions.
  std::optional<double> choose(const Readings& readings, bool isWhole) const;

 private:
  char delimiter_;
  bool sawDecimalPoint_ = false;
  bool sawDecimalComma_ = false;
};

}  // namespace heddle::experiments
