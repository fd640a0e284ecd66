// Finds a table in a CSV file that may hold other text before it.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::experiments {

struct CsvRow {
  size_t line = 0;                 // is where it starts, counted from 1
  std::vector<std::string> cells;  // have no quotes or spaces around them
  bool isCutShort = false;         // the file ends inside one of its quotes

  // Gives an empty text for a cell that the row lacks.
  std::string_view operator[](size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : std::string_view();
  }
};

class CsvTable {
 public:
  // The table starts at the first line that `isHeader` accepts when it is split at commas,
  // semicolons or tabs. Throws InputError if the file cannot be read.
  CsvTable(const std::string& path, const std::function<bool(const CsvRow&)>& isHeader);

  bool exists() const { return delimiter_ != 0; }
  char delimiter() const { return delimiter_; }
  // The header comes first.
  void forEachRow(const std::function<void(const CsvRow&)>& visit) const;

 private:
  std::string text_;
  size_t start_ = 0;
  size_t firstLine_ = 1;
  char delimiter_ = 0;
};

}  // namespace heddle::experiments
