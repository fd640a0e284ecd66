// How one run of a suite stands against its baseline.
#pragma once

#include <string>
#include <vector>

#include "tools/experiments/plan/configs.h"
#include "tools/experiments/results/baseline.h"
#include "tools/experiments/run/point.h"
#include "tools/experiments/yaml_values.h"

namespace heddle::experiments {

struct Tolerance {
  double amount = 0;
  bool isRelative = false;

  // "2%" of the baseline, or a plain amount.
  static Tolerance read(const YamlNode& node);
  bool allows(double before, double after) const;
  std::string describe() const;
};

using Tolerances = sim::results::Named<Tolerance>;

// The workload's own tolerances override the suite's. Cycles always have one. Throws InputError.
// A policy's counter is left out if this GPU lacks it and another of the configs has it.
Tolerances readTolerances(const YamlNode& suite, const YamlNode& workload, const Gpu& gpu,
                          Configs& configs);

struct Verdict {
  enum class Kind : uint8_t { Same, Moved, Outside, New, Wrong };

  Kind kind = Kind::Same;
  std::vector<std::string> details;
  Metrics compared;

  // `baseline` is null if it lacks the run.
  Verdict(const Outcome& outcome, const Metrics* baseline, const Tolerances& tolerances);

  bool passes(bool updating) const { return updating ? kind != Kind::Wrong : kind <= Kind::Moved; }
};

}  // namespace heddle::experiments
