#include "tools/experiments/results/verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/config/keys.h"
#include "tools/experiments/results/statistic_names.h"
#include "tools/experiments/text.h"

namespace heddle::experiments {

Tolerance Tolerance::read(const YamlNode& node) {
  std::string text = node.scalar();
  const bool isRelative = text.ends_with('%');
  if (isRelative) text.resize(text.find_last_not_of(' ', text.size() - 2) + 1);
  const std::optional<double> amount = nonNegativeNumber(text);
  if (!amount) {
    node.fail(fmt::format(
        "'{}' is not a tolerance: give a share such as 2%, or an amount such as 100", node.text));
  }
  return {*amount, isRelative};
}

bool Tolerance::allows(double before, double after) const {
  // So that 0.51 is within 0.01 of 0.5.
  constexpr double kRounding = 1 + 1e-9;
  return std::abs(after - before) <= (isRelative ? amount / 100 * before : amount) * kRounding;
}

std::string Tolerance::describe() const { return exactNumber(amount) + (isRelative ? "%" : ""); }

Tolerances readTolerances(const YamlNode& suite, const YamlNode& workload, const Gpu& gpu,
                          Configs& configs) {
  Tolerances tolerances{{{std::string(sim::results::key::kCycles), {}}}};
  for (const YamlNode* owner : {&suite, &workload}) {
    for (const YamlNode& entry : withDottedKeys(entriesOf(*owner, "tolerances"))) {
      const bool isOfPolicy = sim::policyKeyAbove(entry.key) != nullptr;
      requireStatistic(entry, entry.key,
                       isOfPolicy ? configs.policyCounters() : gpu.policyCounters);
      if (isOfPolicy && std::ranges::count(gpu.policyCounters, entry.key) == 0) continue;
      auto& known = tolerances.entries;
      auto found = std::ranges::find(known, entry.key, [](const auto& pair) { return pair.first; });
      if (found == known.end()) found = known.insert(found, {entry.key, {}});
      found->second = Tolerance::read(entry);
    }
  }
  return tolerances;
}

Verdict::Verdict(const Outcome& outcome, const Metrics* baseline, const Tolerances& tolerances) {
  if (!outcome.failure.empty()) {
    kind = Kind::Wrong;
    details = linesOf(outcome.failure);
    return;
  }
  const auto note = [this](Kind found, std::string detail) {
    kind = std::max(kind, found);
    details.push_back(std::move(detail));
  };
  const Metrics measured = metricsOf(outcome.total);
  std::vector<std::string> unknown;
  for (const auto& [name, tolerance] : tolerances.entries) {
    if (!measured.find(name)) {
      note(Kind::Wrong, "its statistics lack " + name);
      continue;
    }
    const double now = *measured.find(name);
    compared.entries.emplace_back(name, now);
    const std::optional<double> before = baseline ? baseline->find(name) : std::nullopt;
    if (!before) {
      unknown.push_back(fmt::format("{} ({})", name, readableNumber(now)));
    } else if (*before != now) {
      const bool allowed = tolerance.allows(*before, now);
      const bool lookAlike = readableNumber(*before) == readableNumber(now);
      const auto shown = lookAlike ? exactNumber : readableNumber;
      note(allowed ? Kind::Moved : Kind::Outside,
           fmt::format("{}: {} -> {} ({}, {} the tolerance of {})", name, shown(*before),
                       shown(now), relativeChange(*before, now), allowed ? "within" : "beyond",
                       tolerance.describe()));
    }
  }
  if (!unknown.empty()) note(Kind::New, "no baseline for " + joined(unknown, ", "));
}

}  // namespace heddle::experiments
