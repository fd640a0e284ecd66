#include "isa/dialect.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/text.h"

namespace heddle::isa {
namespace {

// PTX ISA, "PTX Module Directives: .target". Those with a suffix come first, to fit Needs' bits.
constexpr TargetInfo kTargets[] = {
    {90, 'a', {8, 0}},  {100, 'a', {8, 6}}, {100, 'f', {8, 8}}, {101, 'a', {8, 6}},
    {101, 'f', {8, 8}}, {103, 'a', {8, 8}}, {103, 'f', {8, 8}}, {110, 'a', {9, 0}},
    {110, 'f', {9, 0}}, {120, 'a', {8, 7}}, {120, 'f', {8, 8}}, {121, 'a', {8, 8}},
    {121, 'f', {8, 8}}, {10, 0, {1, 0}},    {11, 0, {1, 0}},    {12, 0, {1, 2}},
    {13, 0, {1, 2}},    {20, 0, {2, 0}},    {21, 0, {2, 0}},    {30, 0, {3, 0}},
    {32, 0, {4, 0}},    {35, 0, {3, 1}},    {37, 0, {4, 1}},    {50, 0, {4, 0}},
    {52, 0, {4, 1}},    {53, 0, {4, 2}},    {60, 0, {5, 0}},    {61, 0, {5, 0}},
    {62, 0, {5, 0}},    {70, 0, {6, 0}},    {72, 0, {6, 1}},    {75, 0, {6, 3}},
    {80, 0, {7, 0}},    {86, 0, {7, 1}},    {87, 0, {7, 4}},    {88, 0, {7, 0}},
    {89, 0, {7, 8}},    {90, 0, {7, 8}},    {100, 0, {8, 6}},   {101, 0, {8, 6}},
    {103, 0, {8, 8}},   {110, 0, {9, 0}},   {120, 0, {8, 7}},   {121, 0, {8, 8}},
};
constexpr size_t kSpecificTargets = 13;

// PTX 9.0 renamed sm_101 to sm_110.
uint16_t modernName(uint16_t sm) { return sm == 101 ? 110 : sm; }

// Gives a bit for each target with a suffix that has the feature. A feature of sm_100a belongs to
// that target alone, and one of sm_100f also to later members of its family, such as sm_103f.
uint32_t targetsWith(uint16_t sm, char suffix) {
  uint32_t bits = 0;
  for (size_t i = 0; i < kSpecificTargets; ++i) {
    const uint16_t other = modernName(kTargets[i].sm);
    const bool has = suffix == 'a' ? other == sm && kTargets[i].suffix == 'a'
                                   : other >= sm && other / 10 == sm / 10;
    bits |= uint32_t{has} << i;
  }
  return bits;
}

bool hasTarget(const Needs& needs, const Dialect& dialect) {
  if (needs.specificTargets == 0 || dialect.sm == kAnyTarget) {
    return dialect.sm >= needs.sm || (needs.sm == 13 && dialect.mapsF64ToF32);
  }
  for (size_t i = 0; i < kSpecificTargets; ++i) {
    if (kTargets[i].sm == dialect.sm && kTargets[i].suffix == dialect.suffix) {
      return needs.specificTargets >> i & 1;
    }
  }
  return false;
}

std::string describeTargets(const Needs& needs) {
  if (needs.specificTargets == 0) return targetName(needs.sm, 0);
  std::vector<std::string> names;
  for (size_t i = 0; i < kSpecificTargets; ++i) {
    if ((needs.specificTargets >> i & 1) && kTargets[i].sm != 101) {
      names.push_back(targetName(kTargets[i].sm, kTargets[i].suffix));
    }
  }
  return listOfChoices(names);
}

}  // namespace

Dialect dialectOf(const Module& module) {
  const auto hasOption = [&](std::string_view option) {
    return std::ranges::find(module.target.options, option) != module.target.options.end();
  };
  return {module.version,
          module.target.sm,
          module.target.suffix,
          hasOption("texmode_independent"),
          hasOption("map_f64_to_f32"),
          module.addressBits};
}

Needs Needs::parse(std::string_view text) {
  Needs needs;
  for (std::string_view word : split(text, ' ')) {
    if (consume(word, "before")) {
      needs.removedIn = parseVersion(word).value();
    } else if (consume(word, "sm")) {
      const auto sm = static_cast<uint16_t>(consumeNumber(word).value());
      if (word.empty()) needs.sm = sm;
      if (!word.empty()) needs.specificTargets |= targetsWith(sm, word[0]);
    } else {
      needs.ptx = parseVersion(word).value();
    }
  }
  return needs;
}

bool Needs::metBy(const Dialect& dialect) const {
  return dialect.version >= ptx && hasTarget(*this, dialect) &&
         (removedIn.major == 0 || dialect.version < removedIn);
}

std::optional<Fault> Needs::check(const Dialect& dialect, std::string_view feature) const {
  if (metBy(dialect)) return std::nullopt;
  const std::string version = toString(dialect.version);
  if (!hasTarget(*this, dialect)) {
    Fault fault{DiagnosticCode::NeedsNewerTarget,
                fmt::format("{} needs {}, but the target is {}", feature, describeTargets(*this),
                            targetName(dialect.sm, dialect.suffix))};
    if (dialect.version < ptx) fault.note = fmt::format("it also needs PTX {}", toString(ptx));
    return fault;
  }
  if (dialect.version < ptx) {
    return Fault{
        DiagnosticCode::NeedsNewerVersion,
        fmt::format("{} needs PTX {}, but the version is {}", feature, toString(ptx), version)};
  }
  return Fault{DiagnosticCode::NotSupported,
               fmt::format("{} was removed in PTX {}, and the version is {}", feature,
                           toString(removedIn), version)};
}

const TargetInfo* findTarget(std::string_view name) {
  if (!consume(name, "sm_") && !consume(name, "compute_")) return nullptr;
  const std::optional<uint32_t> sm = consumeNumber(name);
  if (!sm || name.size() > 1) return nullptr;
  for (const TargetInfo& target : kTargets) {
    if (target.sm == *sm && target.suffix == (name.empty() ? 0 : name[0])) return &target;
  }
  return nullptr;
}

std::vector<std::string> targetNames() {
  std::vector<std::string> names;
  for (const TargetInfo& target : kTargets) names.push_back(targetName(target.sm, target.suffix));
  return names;
}

std::string targetName(uint16_t sm, char suffix) {
  return fmt::format("sm_{}{}", sm, std::string_view(&suffix, suffix != 0));
}

std::optional<PtxVersion> parseVersion(std::string_view text) {
  const std::optional<uint32_t> major = consumeNumber(text);
  const bool hasDot = consume(text, ".");
  const std::optional<uint32_t> minor = consumeNumber(text);
  if (!major || !hasDot || !minor || !text.empty() || *major > UINT8_MAX || *minor > UINT8_MAX)
    return std::nullopt;
  return PtxVersion{static_cast<uint8_t>(*major), static_cast<uint8_t>(*minor)};
}

bool isKnownVersion(PtxVersion version) {
  constexpr uint8_t kLastMinor[] = {0, 5, 3, 2, 3, 1, 5, 8, 8, kNewestVersion.minor};
  return version.major >= 1 && version <= kNewestVersion &&
         version.minor <= kLastMinor[version.major];
}

std::string toString(PtxVersion version) {
  return fmt::format("{}.{}", unsigned{version.major}, unsigned{version.minor});
}

}  // namespace heddle::isa
