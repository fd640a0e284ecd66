#include <fmt/core.h>

#include <algorithm>

#include "sim/io/output_checks.h"
#include "tools/experiments/files.h"
#include "tools/experiments/results/baseline.h"
#include "tools/experiments/results/junit.h"
#include "tools/experiments/results/verdict.h"
#include "tools/experiments/text.h"
#include "tools/heddle/experiment_arguments.h"

namespace heddle::cli {
namespace {

using namespace experiments;

std::string baselineKey(const Pairing& pairing, const std::string& size) {
  return pairing.workload->sizes().empty() ? pairing.label() : pairing.label() + "/" + size;
}

// Whether the suite has a run with this key, in any size.
bool hasRun(const Experiment& suite, const std::string& key) {
  for (const Workload& workload : suite.workloads()) {
    if (!key.starts_with(workload.name() + "/")) continue;
    std::vector<std::string> sizes = workload.sizes();
    if (sizes.empty()) sizes.emplace_back();
    for (const NamedConfig& config : suite.configs().inUse()) {
      const auto gives = [&](const std::string& size) {
        return baselineKey({&workload, &config}, size) == key;
      };
      if (workload.runsOn(config.name) && std::ranges::any_of(sizes, gives)) return true;
    }
  }
  return false;
}

class Suite : public Command {
 public:
  void declare(Options& options) override {
    options.value("SUITE", path_, "A suite's YAML file").required();
    options.flag("--update", update_,
                 "Make the baseline what the runs that pass their checks give");
    options.value("--baseline", baselinePath_, "Use this baseline in place of the suite's")
        .shownAs("FILE.yaml");
    options.value("--junit", junitPath_, "Write the verdicts as JUnit XML").shownAs("FILE.xml");
    arguments_.declare(options);
  }

  int run() override {
    const ExperimentOptions options = arguments_.read();
    if (update_ && !options.settings.empty() && baselinePath_.empty()) {
      throw UsageError("--update with --set would spoil the suite's baseline; add --baseline FILE");
    }
    Experiment suite(path_, {"baseline", "tolerances"}, options);
    if (baselinePath_.empty()) {
      const YamlNode* named = suite.root().find("baseline");
      baselinePath_ = besideFile(path_, named ? named->scalar() : suite.name() + ".baseline.yaml");
    }
    const std::vector<Pairing> pairings = suite.pairings();
    std::vector<Point> points;
    std::vector<Tolerances> tolerances;
    for (const Pairing& pairing : pairings) {
      points.push_back(suite.plan(pairing));
      tolerances.push_back(readTolerances(suite.root(), pairing.workload->node(),
                                          *points.back().gpu, suite.configs()));
    }
    if (arguments_.onlyList()) {
      suite.list(points);
      return kSuccess;
    }
    std::vector<std::string> inputs = suite.inputs();
    if (!update_) inputs.push_back(baselinePath_);
    sim::refuseInputSuffix(junitPath_);
    sim::checkOutputs({junitPath_, update_ ? baselinePath_ : ""}, inputs);
    Baseline baseline(baselinePath_);

    const std::vector<Outcome> outcomes = suite.run(points);
    // Another command may have updated other entries meanwhile.
    baseline = Baseline(baselinePath_);
    for (size_t i = 0; i < points.size(); ++i) {
      const std::string key = baselineKey(pairings[i], suite.size());
      const Verdict verdict(outcomes[i], baseline.find(key), tolerances[i]);
      report(suite, pairings[i], outcomes[i], verdict);
      if (update_ && verdict.passes(true)) baseline.set(key, verdict.compared);
    }
    if (update_ && options.filters.empty() && options.configs.empty()) dropOthers(suite, baseline);
    // The files come first, since printing to a closed pipe would end the command.
    if (update_) baseline.write();
    if (!junitPath_.empty()) writeFile(junitPath_, junitReport(suite.name(), cases_));
    fmt::print("{}", verdicts_);
    return summarize(suite);
  }

 private:
  using Kind = Verdict::Kind;

  void report(const Experiment& suite, const Pairing& pairing, const Outcome& outcome,
              const Verdict& verdict) {
    ++counts_[verdict.kind];
    const bool passes = verdict.passes(update_);
    const std::string details = joined(verdict.details, "\n");
    const std::string files = outcome.folder.empty() ? "" : "Its files are in " + outcome.folder;
    cases_.push_back({.group = suite.name() + "." + pairing.workload->name(),
                      .name = baselineKey(pairing, suite.size()),
                      .seconds = outcome.seconds,
                      .failure = passes ? "" : details,
                      .output = passes && !details.empty() ? details + "\n" + files : files});
    if (verdict.kind == Kind::Same) return;
    const char* heading = !passes ? "FAILED" : verdict.kind == Kind::New ? "new" : "moved";
    verdicts_ += fmt::format("{} {}\n{}\n", heading, pairing.label(), indented(printable(details)));
    if (!passes && verdict.kind != Kind::New && !files.empty()) verdicts_ += indented(files) + "\n";
  }

  void dropOthers(const Experiment& suite, Baseline& baseline) {
    const auto isWanted = [&](const std::string& key) { return hasRun(suite, key); };
    for (const std::string& key : baseline.keepOnly(isWanted)) {
      verdicts_ += fmt::format("dropped {}, which the suite no longer has\n", printable(key));
    }
  }

  int summarize(const Experiment& suite) {
    const auto failed = static_cast<size_t>(
        std::ranges::count_if(cases_, [](const TestCase& test) { return !test.failure.empty(); }));
    fmt::print("{}{}: {} passed{}, {} failed\n", counted(cases_.size(), "run"),
               suite.size().empty() ? "" : " of size " + suite.size(), cases_.size() - failed,
               update_ || counts_[Kind::Moved] == 0
                   ? ""
                   : fmt::format(" ({} moved within tolerance)", counts_[Kind::Moved]),
               failed);
    if (update_) {
      fmt::print("Updated {}{}\n", baselinePath_,
                 failed > 0 ? ", but not for the failed runs" : "");
    } else if (counts_[Kind::Outside] + counts_[Kind::New] > 0) {
      fmt::print("If the new figures are right, --update records them in {}\n", baselinePath_);
    }
    return failed == 0 ? kSuccess : kRejected;
  }

  std::string path_;
  std::string baselinePath_;
  std::string junitPath_;
  bool update_ = false;
  ExperimentArguments arguments_;
  std::string verdicts_;  // for people
  std::vector<TestCase> cases_;
  std::map<Kind, size_t> counts_;
};

const Registration<Suite> kSuite{"suite", "Run workloads across configs, against a baseline"};

}  // namespace
}  // namespace heddle::cli
