// How suites, sweeps and diffs word things.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/results/text/wording.h"

namespace heddle::experiments {

using sim::counted;
using sim::printable;
using sim::readableNumber;

// Writes every digit, for files: "1048576" or "0.25".
std::string exactNumber(double value);

// Reads what exactNumber writes. Gives nothing unless the number is finite and not negative.
std::optional<double> nonNegativeNumber(std::string_view text);

// Gives "+8.6%", or "from 0".
std::string relativeChange(double before, double after);

std::vector<std::string> linesOf(std::string_view text);
std::string joined(const std::vector<std::string>& parts, std::string_view separator);
std::string indented(std::string_view text);
std::string onOneLine(std::string_view text);

// One word of a POSIX shell, whatever it holds.
std::string shellWord(std::string_view text);
std::string shellCommand(const std::vector<std::string>& words);

}  // namespace heddle::experiments
