// How one run of a suite stands against its baseline.
#pragma once

#include <string>
#include <vector>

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

using Tolerances = Named<Tolerance>;

// The workload's own, over the suite's. Cycles are always among them. Throws InputError.
Tolerances readTolerances(const YamlNode& suite, const YamlNode& workload);

struct Verdict {
  enum class Kind : uint8_t { Same, Moved, Outside, New, Wrong };

  Kind kind = Kind::Same;
  std::vector<std::string> details;
  Statistics compared;

  // `baseline` is null if it lacks the run.
  Verdict(const Outcome& outcome, const Statistics* baseline, const Tolerances& tolerances);

  bool passes(bool updating) const { return updating ? kind != Kind::Wrong : kind <= Kind::Moved; }
};

}  // namespace heddle::experiments
