#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "sim/execute/warps/use.h"

namespace heddle::sim {

// An access as the shadow memory remembers it.
struct Access {
  static constexpr unsigned kOneLane = 7;

  // The lane that touched this address.
  unsigned laneAt(uint64_t address) const {
    return laneShift == kOneLane ? lane : (lane + (address >> laneShift)) % 32;
  }

  uint32_t cluster = 0;
  uint32_t time = 0;  // of its agent, or 0 if there was no access
  uint32_t uop : 22 = 0;
  Use use : 4;
  Stamp::By by : 2;
  // One record stands for a whole warp if each lane takes the next 2^laneShift bytes.
  uint32_t laneShift : 3 = kOneLane;
  bool isBlockScoped : 1 = false;
  uint16_t agent = 0;
  uint16_t warp : 11 = 0;  // in the cluster
  uint16_t lane : 5 = 0;
};

// The latest accesses to each byte of an address space.
//
// Neighbouring bytes mostly share their history, so a page keeps one cell for as many bytes as
// every access to it has covered whole. A coalesced load costs one cell, and a scattered one 32.
class ShadowMemory {
 public:
  struct Cell {
    Access exclusive{};
    // Reads and strong writes since then. With two, any warp finds one that is not its own.
    std::array<Access, 2> shared{};
  };

  // Calls visit(cell, address, bytes, value) for each cell of the range. `value` has room for the
  // cell's bytes, to hold what was last written there.
  template <class Visit>
  void forEachCell(uint64_t address, uint64_t bytes, Visit visit) {
    for (const uint64_t end = address + bytes; address < end;) {
      const uint64_t stop = std::min(end, (address / kPageBytes + 1) * kPageBytes);
      Page& page = pageAt(address / kPageBytes, std::countr_zero(address | stop | kPageBytes));
      const uint64_t cellBytes = uint64_t{1} << page.cellShift;
      for (; address < stop; address += cellBytes) {
        const uint64_t offset = address % kPageBytes;
        visit(page.cells[offset >> page.cellShift], address, cellBytes, &page.values[offset]);
      }
    }
  }

 private:
  static constexpr uint64_t kPageBytes = 256;
  struct Page {
    unsigned cellShift = std::countr_zero(kPageBytes);
    std::vector<Cell> cells{1};
    std::array<std::byte, kPageBytes> values{};
  };

  // The page, with cells of at most 2^cellShift bytes.
  Page& pageAt(uint64_t number, unsigned cellShift);

  std::unordered_map<uint64_t, Page> pages_;
  Page* latest_ = nullptr;
  uint64_t latestNumber_ = 0;
};

}  // namespace heddle::sim
