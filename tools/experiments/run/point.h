// A point is one simulation: a workload, with its params, on a GPU.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/results/model/statistics.h"
#include "tools/experiments/run/fingerprint.h"

namespace heddle::experiments {

// What a run must give. A manifest's own expectations show in the status.
struct Check {
  int status = 0;
  std::vector<std::string> outputHas;
  std::string outputIs;               // a file, or empty
  std::vector<std::string> refusals;  // a refusal is allowed if its message holds one of these
  std::optional<uint64_t> launches;

  bool checksOutput() const { return !outputHas.empty() || !outputIs.empty(); }
};

// An input that is put in the run's working folder.
struct Copy {
  std::string from;
  std::string to;
  uint64_t times = 1;
};

// All that another process, on any host with the same files, needs to run a point.
struct Task {
  // The arguments of heddle, without the config, the threads and the statistics.
  std::vector<std::string> command;
  std::vector<std::string> environment;
  std::vector<Copy> copies;
  FileDigests inputs;
  Check check;
  double timeout = 0;

  std::string toYaml() const;
  static Task read(const std::string& path);
};

// A program to compile.
struct Build {
  std::string id;
  std::string folder;  // that relative paths in the flags start from
  std::string compiler;
  std::vector<std::string> flags;
  std::vector<std::string> sources;
  FileDigests inputs;
};

struct Gpu {
  std::string digest;                  // of every resolved value
  std::function<std::string()> yaml;   // those values, which are slow to write and large to keep
  std::vector<std::string> arguments;  // that would give it on the command line
  std::string problem;                 // why there can be no such GPU, or empty
  // These are the keys of its policies' parameters and counters.
  std::vector<std::string> policyParameters;
  std::vector<std::string> policyCounters;
};

struct Point {
  std::string label;
  std::string id;  // the hash of all that decides its result
  std::shared_ptr<const Gpu> gpu;
  std::shared_ptr<const Build> build;  // or null
  std::optional<uint64_t> textBytes;   // of a `lex` or `parse` workload
  Task task;
};

struct Outcome {
  std::string failure;        // empty if it passed
  std::string folder;         // with its statistics and output, if it ran
  sim::results::Total total;  // is set only if it passed
  double seconds = 0;
};

// The path of this program.
std::string heddlePath();

}  // namespace heddle::experiments
