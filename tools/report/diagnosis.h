// What bounds a kernel, reasoned from its statistics. docs/reports.md gives the rules.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/report/saved_run.h"

namespace heddle::sim::report {

struct Finding {
  std::string cause;     // "shared-memory bank conflicts"
  std::string evidence;  // whole sentences, like the advice
  std::string advice;
  std::string place;                  // the line most to blame, if there is one
  std::optional<size_t> instruction;  // there, as an index into the kernel's profile
};

struct Diagnosis {
  std::optional<Finding> bound;  // nothing without timing
  std::vector<Finding> others;   // also worth a look
};

Diagnosis diagnose(const SavedRun& run, const KernelSum& kernel);

}  // namespace heddle::sim::report
