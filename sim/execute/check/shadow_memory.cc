#include "sim/execute/check/shadow_memory.h"

namespace heddle::sim {

ShadowMemory::Page& ShadowMemory::pageAt(uint64_t number, unsigned cellShift) {
  if (latest_ == nullptr || latestNumber_ != number) {
    latest_ = &pages_[number];
    latestNumber_ = number;
  }
  Page& page = *latest_;
  if (cellShift < page.cellShift) {
    std::vector<Cell> cells(kPageBytes >> cellShift);
    for (size_t i = 0; i < cells.size(); ++i)
      cells[i] = page.cells[i >> (page.cellShift - cellShift)];
    page.cells = std::move(cells);
    page.cellShift = cellShift;
  }
  return page;
}

}  // namespace heddle::sim
