#include "isa/diagnostic.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace heddle::isa {
namespace {

bool continuesCharacter(char byte) { return (static_cast<uint8_t>(byte) & 0xC0) == 0x80; }

// The source line, cut to a window if it is long, with a caret under the range.
std::string excerpt(const SourceFile& source, SourceRange range) {
  constexpr size_t kContext = 100;
  const std::string_view line = source.lineText(range.offset);
  if (line.empty()) return {};
  const size_t column = std::min<size_t>(source.position(range.offset).column - 1, line.size());
  size_t begin = column > kContext ? column - kContext : 0;
  size_t end = std::min(line.size(), column + kContext);
  while (begin < column && continuesCharacter(line[begin])) ++begin;
  while (end > column && end < line.size() && continuesCharacter(line[end])) --end;

  std::string shown = begin > 0 ? "..." : "";
  std::string marks(shown.size(), ' ');
  for (size_t i = begin; i < end; ++i) {
    const char byte = line[i];
    // A control character in the input must not reach the terminal.
    shown += byte != '\t' && std::iscntrl(static_cast<uint8_t>(byte)) ? '?' : byte;
    if (continuesCharacter(byte)) continue;
    if (i < column) marks += byte == '\t' ? '\t' : ' ';
    if (i == column) marks += '^';
    if (i > column && i < column + range.length) marks += '~';
  }
  if (column >= end) marks += '^';
  return fmt::format("{}{}\n{}\n", shown, end < line.size() ? "..." : "", marks);
}

// Counts the insertions, deletions, substitutions and swaps of neighbours that turn one word into
// the other. A change of case is free.
size_t editDistance(std::string_view a, std::string_view b) {
  const auto same = [](uint8_t x, uint8_t y) { return std::tolower(x) == std::tolower(y); };
  std::vector<size_t> older(b.size() + 1);
  std::vector<size_t> previous(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  for (size_t j = 0; j <= b.size(); ++j) row[j] = j;
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min(std::min(previous[j], row[j - 1]) + 1,
                        previous[j - 1] + (same(a[i - 1], b[j - 1]) ? 0 : 1));
      if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1])) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row[b.size()];
}

}  // namespace

std::string render(const std::vector<Diagnostic>& diagnostics, const SourceFile& source) {
  std::string out;
  for (const Diagnostic& diagnostic : diagnostics) {
    out += fmt::format("{}: error: {}", source.describe(diagnostic.range), diagnostic.message);
    if (!diagnostic.suggestion.empty()) {
      out += fmt::format("; did you mean '{}'?", diagnostic.suggestion);
    }
    out += fmt::format(" [{}]\n{}", name(diagnostic.code), excerpt(source, diagnostic.range));
    for (const Note& note : diagnostic.notes) {
      out += fmt::format("{}: note: {}\n", source.describe(note.range), note.message);
      if (note.range != diagnostic.range) out += excerpt(source, note.range);
    }
  }
  return out;
}

NearMiss::NearMiss(std::string_view word)
    : word_(word),
      bestDistance_(std::min<size_t>((word.size() + !word.starts_with('%')) / 3, 3) + 1) {}

void NearMiss::consider(std::string_view candidate) {
  // Nobody types a name this long, and comparing is quadratic.
  constexpr size_t kLongest = 200;
  const size_t gap =
      std::max(candidate.size(), word_.size()) - std::min(candidate.size(), word_.size());
  if (gap > bestDistance_ || candidate == word_ || word_.size() > kLongest) return;
  const auto sharedStart = [&](std::string_view other) {
    return std::ranges::mismatch(word_, other).in1;
  };
  const size_t distance = editDistance(word_, candidate);
  const bool winsTie =
      distance == bestDistance_ && !best_.empty() && sharedStart(candidate) > sharedStart(best_);
  if (distance < bestDistance_ || winsTie) {
    bestDistance_ = distance;
    best_ = candidate;
  }
}

}  // namespace heddle::isa
