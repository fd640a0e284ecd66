#include <fmt/core.h>

#include "sim/results/json/statistics_file.h"
#include "tools/experiments/files.h"
#include "tools/experiments/results/comparison.h"
#include "tools/heddle/commands.h"

namespace heddle::cli {
namespace {

using namespace experiments;

// A folder of the store stands for its statistics.
sim::results::Statistics readRun(const std::string& path) {
  return sim::results::readStatistics(isFile(path + "/stats.json") ? path + "/stats.json" : path);
}

class Diff : public Command {
 public:
  void declare(Options& options) override {
    options.value("A", a_, "The statistics of the earlier run, from --stats").required();
    options.value("B", b_, "Those of the run to compare with it").required();
    options.flag("--all", all_, "Show every change, however small");
  }

  int run() override {
    const auto a = readRun(a_);
    const auto b = readRun(b_);
    fmt::print("A: {}\nB: {}\n\n{}", a_, b_, compareRuns(a, b, all_));
    return kSuccess;
  }

 private:
  std::string a_;
  std::string b_;
  bool all_ = false;
};

const Registration<Diff> kDiff{"diff", "Compare the statistics of two runs, kernel by kernel"};

}  // namespace
}  // namespace heddle::cli
