#include <fmt/core.h>

#include <filesystem>

#include "sim/io/output_checks.h"
#include "sim/io/output_file.h"
#include "tools/heddle/commands.h"
#include "tools/report/report_page.h"

namespace heddle::cli {
namespace {

class Report : public Command {
 public:
  void declare(Options& options) override {
    options.value("STATS", stats_, "What 'heddle run --stats' wrote; '-' is standard input")
        .required();
    options.value("-o,--output", output_, "The page; by default, STATS ending in .html")
        .shownAs("FILE.html");
    options.footer("Source lines and activity over time need statistics made with --profile.");
  }

  int run() override {
    if (output_.empty()) {
      if (stats_ == "-") throw UsageError("statistics on standard input need -o FILE.html");
      output_ = std::filesystem::path(stats_).replace_extension(".html");
    }
    sim::refuseInputSuffix(output_);
    sim::checkOutputs({output_}, {stats_});
    const sim::Report report = sim::makeReport(stats_, stats_ == "-" ? "standard input" : stats_);
    sim::OutputFile file(output_);
    file.write(report.page);
    file.commit();
    fmt::print(stderr, "{}The report is in {}\n", report.bounds, output_);
    return kSuccess;
  }

 private:
  std::string stats_;
  std::string output_;
};

const Registration<Report> kReport{"report", "Make a page of plots from a run's statistics"};

}  // namespace
}  // namespace heddle::cli
