#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/diagnostic.h"
#include "isa/ir.h"

namespace heddle::isa {

// The table is PTX 9.0's. Compilers that stamp a later version mostly use nothing newer.
inline constexpr PtxVersion kNewestVersion{9, 4};

// Has every feature. It stands in for a target that could not be read.
inline constexpr uint16_t kAnyTarget = UINT16_MAX;

// What decides which PTX is valid at a point in a module.
struct Dialect {
  PtxVersion version = kNewestVersion;
  uint16_t sm = 0;
  char suffix = 0;
  bool independentTextures = false;
  bool mapsF64ToF32 = false;
  uint8_t addressBits = 64;

  bool operator==(const Dialect&) const = default;
  // Such modules are read as GPU Ocelot reads them, which is more loosely than ptxas does.
  bool isLegacy() const { return version <= PtxVersion{3, 1}; }
};

Dialect dialectOf(const Module& module);

// A broken rule, before it has a place in the source.
struct Fault {
  DiagnosticCode code = DiagnosticCode::InvalidInstruction;
  std::string message;
  std::string suggestion;
  std::string note;
  // The operand at fault and its element, or else the part of the mnemonic; -1 is the whole.
  int operand = -1;
  int element = -1;
  SourceRange inMnemonic;
};

// The least PTX version and target of a feature.
struct Needs {
  PtxVersion ptx;
  uint16_t sm = 0;
  // One bit for each target with a suffix that has the feature; 0 if no suffix is needed.
  uint32_t specificTargets = 0;
  // The version that removed it, if major is not 0.
  PtxVersion removedIn;

  // "7.8 sm90", "8.6 sm100f sm110f", "before1.4"
  static Needs parse(std::string_view text);
  bool metBy(const Dialect& dialect) const;
  // `feature` is how the message names it.
  std::optional<Fault> check(const Dialect& dialect, std::string_view feature) const;
};

struct TargetInfo {
  uint16_t sm;
  char suffix;
  PtxVersion since;
};

// Takes sm_90a and compute_90a alike.
const TargetInfo* findTarget(std::string_view name);
std::vector<std::string> targetNames();
std::string targetName(uint16_t sm, char suffix);
// Takes any two small numbers with a dot between them.
std::optional<PtxVersion> parseVersion(std::string_view text);
bool isKnownVersion(PtxVersion version);
std::string toString(PtxVersion version);

}  // namespace heddle::isa
