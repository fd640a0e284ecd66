// Prints the page for a table on standard input. Its lines are the title, the axes, the statistics,
// and then rows of workload, axis values, statistics and failure, all separated by tabs.

#include <iostream>
#include <sstream>

#include "tools/report/sweep_page.h"

namespace {

std::vector<std::string> readCells() {
  std::string line;
  std::getline(std::cin, line);
  std::istringstream stream(line);
  std::vector<std::string> cells;
  for (std::string cell; std::getline(stream, cell, '\t');) cells.push_back(cell);
  return cells;
}

}  // namespace

int main() {
  heddle::sim::SweepTable table{
      .title = readCells().at(0), .axes = readCells(), .statistics = readCells()};
  for (std::vector<std::string> cells; !(cells = readCells()).empty();) {
    cells.resize(table.axes.size() + table.statistics.size() + 2);
    heddle::sim::SweepTable::Row& row = table.rows.emplace_back();
    auto cell = cells.begin();
    row.workload = *cell++;
    row.failure = cells.back();
    while (row.axisValues.size() < table.axes.size()) row.axisValues.push_back(*cell++);
    for (; row.failure.empty() && row.values.size() < table.statistics.size(); ++cell) {
      row.values.push_back(cell->empty() ? std::nullopt : std::optional(std::stod(*cell)));
    }
  }
  std::cout << heddle::sim::sweepPage(table);
}
