#include "tools/experiments/profile/csv_table.h"

#include <iconv.h>

#include <algorithm>

#include "isa/error.h"
#include "isa/source.h"

namespace heddle::experiments {
namespace {

// PowerShell writes UTF-16 when it redirects a command's output.
std::string readText(const std::string& path) {
  std::string bytes = isa::readFile(path);
  if (!bytes.starts_with("\xff\xfe") && !bytes.starts_with("\xfe\xff")) return bytes;
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread != 0) throw InputError(path + ": error: its UTF-16 is damaged");
  return text.substr(0, text.size() - room);
}

size_t lineEndAt(std::string_view text) {
  return text.starts_with("\r\n") ? 2 : text.starts_with('\r') || text.starts_with('\n') ? 1 : 0;
}

// Takes one row from the front of the text, and moves `line` past it.
CsvRow takeRow(std::string_view& text, char delimiter, size_t& line) {
  CsvRow row{.line = line, .cells = {""}};
  bool isQuoted = false;
  while (!text.empty()) {
    std::string& cell = row.cells.back();
    size_t taken = 1;
    if (const size_t lineEnd = lineEndAt(text)) {
      text.remove_prefix(lineEnd);
      ++line;
      if (!isQuoted) break;
      continue;
    }
    if (isQuoted && text.starts_with("\"\"")) {
      cell += '"';
      taken = 2;
    } else if (text.front() == '"' && (isQuoted || cell.empty())) {
      isQuoted = !isQuoted;
    } else if (text.front() == delimiter && !isQuoted) {
      row.cells.emplace_back();
    } else if (text.front() != ' ' || !cell.empty()) {
      cell += text.front();
    }
    text.remove_prefix(taken);
  }
  for (std::string& cell : row.cells) cell.erase(cell.find_last_not_of(" \t") + 1);
  row.isCutShort = isQuoted;
  return row;
}

}  // namespace

CsvTable::CsvTable(const std::string& path, const std::function<bool(const CsvRow&)>& isHeader)
    : text_(readText(path)), start_(text_.starts_with("\ufeff") ? 3 : 0) {
  // Each line is tried alone, so that a stray quote in a program's output cannot hide the header.
  for (; start_ < text_.size(); ++firstLine_) {
    const std::string_view rest = std::string_view(text_).substr(start_);
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    for (const char delimiter : {',', ';', '\t'}) {
      std::string_view unread = line;
      size_t number = firstLine_;
      if (line.find(delimiter) == std::string_view::npos) continue;
      if (!isHeader(takeRow(unread, delimiter, number))) continue;
      delimiter_ = delimiter;
      return;
    }
    start_ += line.size() + lineEndAt(rest.substr(line.size()));
  }
}

void CsvTable::forEachRow(const std::function<void(const CsvRow&)>& visit) const {
  size_t line = firstLine_;
  for (std::string_view rest = std::string_view(text_).substr(start_); !rest.empty();)
    visit(takeRow(rest, delimiter_, line));
}

}  // namespace heddle::experiments
