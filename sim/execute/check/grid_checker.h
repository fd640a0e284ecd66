#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "isa/type.h"
#include "sim/execute/check/findings.h"
#include "sim/execute/check/ordering.h"
#include "sim/execute/check/shadow_memory.h"
#include "sim/model/uop.h"

namespace heddle::sim {

class Grid;

// What `--check` keeps for a whole launch.
class GridChecker {
 public:
  GridChecker(const Grid& grid, Findings& findings);

  // False if each of the micro-ops' lines has been in a finding of this kind, in any launch.
  bool isNew(FindingKind kind, uint32_t uop, std::optional<uint32_t> other = std::nullopt);
  void report(const std::string& message) const { findings_.report(message); }
  // Whether an atomic follows the load closely, as when a thread looks whether one is needed.
  bool leadsToAtomic(uint32_t load, isa::StateSpace space) const;
  // The memory has a new owner, as after `malloc` in a kernel.
  void forget(uint64_t address, uint64_t bytes);

  // What the warps run in place of the program's own micro-ops, so as to follow undefined values.
  const std::vector<Uop> uops;
  // It has no atomics, and all that it stores is made from constants and its parameters.
  const bool storesOnlyConstants;
  GridOrdering ordering;
  ShadowMemory globalMemory;  // by physical address

 private:
  bool addLine(FindingKind kind, uint32_t uop);

  const Grid& grid_;
  Findings& findings_;
  std::vector<uint8_t> knownKinds_;  // for each micro-op, one bit each
};

// Makes the launch check itself as it runs. Call this before any of its blocks starts.
void attachChecker(Grid& grid, Findings& findings);

}  // namespace heddle::sim
