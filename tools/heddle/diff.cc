#include <fmt/core.h>

#include "isa/error.h"
#include "sim/io/output_checks.h"
#include "sim/results/json/statistics_file.h"
#include "tools/experiments/files.h"
#include "tools/experiments/profile/error_page.h"
#include "tools/experiments/profile/error_text.h"
#include "tools/experiments/results/comparison.h"
#include "tools/heddle/commands.h"

namespace heddle::cli {
namespace {

using namespace experiments;

// A folder of the store stands for its statistics.
std::string statisticsAt(const std::string& path) {
  return isFile(path + "/stats.json") ? path + "/stats.json" : path;
}

class Diff : public Command {
 public:
  void declare(Options& options) override {
    options.value("A", a_, "The statistics of the earlier run, from --stats").required();
    options.value("B", b_, "Those of the run to compare with it, or a CSV file from Nsight Compute")
        .required();
    options.flag("--all", all_, "Show every change, however small, or every launch");
    options.value("--report", page_, "With a profile, write a page that plots the errors")
        .shownAs("FILE.html");
  }

  int run() override {
    if (isNcuExport(b_)) return diffWithProfile(statisticsAt(a_), b_);
    if (isNcuExport(a_)) return diffWithProfile(statisticsAt(b_), a_);
    if (!page_.empty()) throw UsageError("--report needs a CSV file from Nsight Compute");
    const auto a = sim::results::readStatistics(statisticsAt(a_));
    const auto b = sim::results::readStatistics(statisticsAt(b_));
    fmt::print("A: {}\nB: {}\n\n{}", a_, b_, compareRuns(a, b, all_));
    return kSuccess;
  }

 private:
  int diffWithProfile(const std::string& runPath, const std::string& profilePath) const {
    if (!page_.empty()) {
      sim::checkOutputs({page_}, {runPath, profilePath});
      sim::refuseInputSuffix(page_);
    }
    const SimulatedRun run = readSimulatedRun(runPath);
    if (!run.config)
      throw InputError(runPath + ": error: these statistics are not of a simulated GPU");
    const ProfileErrors errors = compareWithProfile(run, readNcuExport(profilePath));
    fmt::print("{}", describeErrors(errors, all_));
    if (errors.launches.empty())
      throw InputError("the run and the profile have no launch in common");
    if (!page_.empty()) writeFile(page_, errorPage(errors, runPath + " against " + profilePath));
    return kSuccess;
  }

  std::string a_;
  std::string b_;
  std::string page_;
  bool all_ = false;
};

const Registration<Diff> kDiff{"diff",
                               "Compare a run with another, or with a profile from Nsight Compute"};

}  // namespace
}  // namespace heddle::cli
