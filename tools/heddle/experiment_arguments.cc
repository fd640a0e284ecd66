#include "tools/heddle/experiment_arguments.h"

#include <fmt/core.h>

namespace heddle::cli {
namespace {

using experiments::givenValue;

std::vector<YamlNode> readAssignments(const char* option,
                                      const std::vector<std::string>& assignments) {
  std::vector<YamlNode> values;
  for (const std::string& assignment : assignments) {
    const std::string place = fmt::format("{} {}", option, assignment);
    const size_t equals = assignment.find('=');
    if (equals == std::string::npos) throw UsageError(place + ": expected NAME=VALUE");
    values.push_back(
        givenValue(place, assignment.substr(0, equals), assignment.substr(equals + 1)));
  }
  return values;
}

std::string findUsageError(const std::vector<std::string>& arguments) {
  try {
    runCommandLine(arguments, true);
    return "";
  } catch (const UsageError& error) {
    return error.what();
  }
}

}  // namespace

void ExperimentArguments::declare(Options& options) {
  options.value("--size", plain_.size, "Which of the workloads' sizes to run").shownAs("NAME");
  options.values("--filter", plain_.filters, "Only where WORKLOAD or WORKLOAD/CONFIG matches")
      .shownAs("PATTERN");
  options.values("--config", plain_.configs, "Use this config in place of the file's")
      .shownAs("NAME|FILE.yaml");
  options.values("--set", settings_, "Change one value of every config").shownAs("KEY=VALUE");
  plugins_.declare(options);
  options.values("--param", params_, "Change a param of each workload that has it")
      .shownAs("NAME=VALUE");
  options.flag("--list", list_, "Print the points and their commands, and run nothing");
  options.value("--store", plain_.store, "Where results are kept; heddle-results by default")
      .shownAs("FOLDER");
  options.flag("--fresh", plain_.fresh, "Run even the points whose results are kept");
  options.value("-j,--jobs", jobs_, "Points at a time; one for each core, or 1000 on Slurm")
      .between(1, 1'000'000);
  options.value("--executor", executor_, "Where points run; local by default")
      .oneOf({"local", "slurm"});
  options.value("--partition", slurm_["partition"], "Slurm's partition").shownAs("NAME");
  options.value("--time", slurm_["time"], "Slurm's time limit for a point, as in 30min")
      .shownAs("TIME");
  options.value("--memory", slurm_["memory"], "Slurm's memory for a point, as in 4GiB")
      .shownAs("SIZE");
}

experiments::ExperimentOptions ExperimentArguments::read() const {
  plugins_.load();
  experiments::ExperimentOptions options = plain_;
  options.settings = readAssignments("--set", settings_);
  options.params = readAssignments("--param", params_);
  options.jobs = static_cast<unsigned>(jobs_);
  options.onSlurm = executor_ == "slurm";
  for (const auto& [key, text] : slurm_) {
    if (text.empty()) continue;
    if (!options.onSlurm) throw UsageError(fmt::format("--{} needs --executor slurm", key));
    options.slurm.push_back(givenValue(fmt::format("--{} {}", key, text), key, text));
  }
  options.findUsageError = findUsageError;
  return options;
}

}  // namespace heddle::cli
