#include "tools/experiments/results/csv.h"

#include <algorithm>
#include <charconv>

#include "tools/experiments/text.h"

namespace heddle::experiments {
namespace {

bool isNumber(const std::string& text) {
  double unused = 0;
  const char* end = text.data() + text.size();
  return std::from_chars(text.data(), end, unused).ptr == end &&
         text.find_first_not_of("0123456789.eE+-") == std::string::npos;
}

std::string csvCell(const std::string& value) {
  std::string text = printable(value);
  const size_t first = text.find_first_not_of(" \t\n");
  if (first != std::string::npos && text.find_first_of("=+-@") == first && !isNumber(text)) {
    text.insert(0, "'");
  }
  // Some spreadsheets also split at semicolons, tabs or spaces.
  const bool couldSplit =
      text.find(' ') != std::string::npos && text.find_first_of("=+-@") != std::string::npos;
  if (!couldSplit && text.find_first_of(",;\t\n\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + "\"";
}

}  // namespace

std::string csvRow(const std::vector<std::string>& cells) {
  std::vector<std::string> written(cells.size());
  std::ranges::transform(cells, written.begin(), csvCell);
  return joined(written, ",") + "\n";
}

}  // namespace heddle::experiments
