#include "tools/experiments/run/excerpts.h"

#include <fstream>

#include "tools/experiments/text.h"

namespace heddle::experiments {
namespace {

constexpr size_t kQuotedLines = 6;  // from each end of a log
constexpr size_t kQuotedWidth = 400;

}  // namespace

std::string clipped(const std::string& line) {
  return printable(line.size() > kQuotedWidth ? line.substr(0, kQuotedWidth) + "..." : line);
}

std::string excerptOf(const std::string& path) {
  std::vector<std::string> lines;
  size_t omitted = 0;
  bool inSummary = false;
  std::ifstream log(path);
  for (std::string line; std::getline(log, line);) {
    // Heddle's summary explains no failure, and its host figures vary from run to run.
    inSummary = line.starts_with("Simulated ") || (inSummary && (line.empty() || line[0] == ' '));
    if (line.ends_with('\r')) line.pop_back();
    if (inSummary || line.empty()) continue;
    lines.push_back(clipped(line));
    if (lines.size() <= 2 * kQuotedLines) continue;
    lines.erase(lines.begin() + kQuotedLines);
    ++omitted;
  }
  if (omitted > 0)
    lines.insert(lines.begin() + kQuotedLines, "(" + counted(omitted, "more line") + ")");
  return lines.empty() ? "" : "\n" + joined(lines, "\n");
}

}  // namespace heddle::experiments
