#include <fmt/core.h>

#include "sim/io/output_checks.h"
#include "tools/experiments/files.h"
#include "tools/experiments/results/sweep_results.h"
#include "tools/experiments/text.h"
#include "tools/heddle/experiment_arguments.h"

namespace heddle::cli {
namespace {

using namespace experiments;

class Sweep : public Command {
 public:
  void declare(Options& options) override {
    options.value("STUDY", path_, "A study's YAML file").required();
    options.value("--csv", csvPath_, "The table; the study's name and .csv by default")
        .shownAs("FILE.csv");
    options.value("--kernels", kernelsPath_, "A table with a row for each kernel of each point")
        .shownAs("FILE.csv");
    options.value("--page", pagePath_, "The plots; beside the table by default")
        .shownAs("FILE.html");
    arguments_.declare(options);
  }

  int run() override {
    Experiment study(path_, {"title", "grid", "exclude", "statistics"}, arguments_.read());
    const YamlNode* written = study.root().find("title");
    const std::string title = written ? written->scalar() : study.name();
    SweepResults results(study.root(), planGrid(study));
    if (arguments_.onlyList()) {
      study.list(results.grid.points);
      return kSuccess;
    }
    if (csvPath_.empty()) csvPath_ = study.name() + ".csv";
    const std::string stem =
        csvPath_.ends_with(".csv") ? csvPath_.substr(0, csvPath_.size() - 4) : study.name();
    if (pagePath_.empty()) pagePath_ = stem + ".html";
    if (kernelsPath_.empty() && results.readsText()) kernelsPath_ = stem + ".kernels.csv";
    const std::vector<std::string> outputs{csvPath_, kernelsPath_, pagePath_};
    for (const std::string& output : outputs) sim::refuseInputSuffix(output);
    sim::checkOutputs(outputs, study.inputs());

    results.outcomes = study.run(results.grid.points);
    writeFile(csvPath_, results.csv());
    if (!kernelsPath_.empty()) writeFile(kernelsPath_, results.kernelCsv());
    writeFile(pagePath_, results.page(title, study.configs().inUse().size() > 1));
    return summarize(results);
  }

 private:
  int summarize(const SweepResults& results) const {
    constexpr size_t kMostShown = 10;
    size_t failed = 0;
    for (size_t i = 0; i < results.outcomes.size(); ++i) {
      const Outcome& outcome = results.outcomes[i];
      if (outcome.failure.empty() || ++failed > kMostShown) continue;
      fmt::print(stderr, "FAILED {}\n{}\n", printable(results.grid.points[i].label),
                 indented(printable(outcome.failure)));
      if (!outcome.folder.empty()) fmt::print(stderr, "    Its files are in {}\n", outcome.folder);
    }
    if (failed > kMostShown) {
      fmt::print(stderr, "The table has the causes of {}.\n",
                 counted(failed - kMostShown, "more failure"));
    }
    if (const size_t count = results.estimatedPoints(); count != 0) {
      fmt::print(stderr,
                 "The times of {} are estimated from samples, without policies' counters.\n",
                 counted(count, "point"));
    }
    if (const size_t count = results.pointsWithoutTensorMath(); count != 0) {
      fmt::print(stderr, "The kernels' results are not valid in {}, with --skip-tensor-math.\n",
                 counted(count, "point"));
    }
    fmt::print(stderr, "{}: {} passed, {} failed\nWrote {} and {}\n",
               counted(results.outcomes.size(), "point"), results.outcomes.size() - failed, failed,
               csvPath_ + (kernelsPath_.empty() ? "" : ", " + kernelsPath_), pagePath_);
    return failed == 0 ? kSuccess : kRejected;
  }

  std::string path_;
  std::string csvPath_;
  std::string kernelsPath_;
  std::string pagePath_;
  ExperimentArguments arguments_;
};

const Registration<Sweep> kSweep{"sweep",
                                 "Run a grid of configs and params, for a table and plots"};

}  // namespace
}  // namespace heddle::cli
