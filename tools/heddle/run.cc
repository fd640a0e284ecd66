#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <limits>

#include "isa/error.h"
#include "sim/cuda/run_program.h"
#include "sim/io/output_checks.h"
#include "sim/io/output_file.h"
#include "sim/io/quantity.h"
#include "sim/results/incidents.h"
#include "sim/results/run_record.h"
#include "sim/workload/workload.h"
#include "tools/heddle/commands.h"
#include "tools/heddle/report_on_signal.h"
#include "tools/report/report_page.h"

namespace heddle::cli {
namespace {

constexpr uint64_t kMaxThreads = 1024;

// Reads ranges such as "3", "3-7" or "3-", separated by commas.
void addRanges(const char* option, const std::string& text, std::vector<sim::NumberRange>& ranges) {
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(',', start), text.size());
    const std::string range = text.substr(start, end - start);
    const size_t dash = range.find('-');
    const auto first = sim::wholeNumber(range.substr(0, dash));
    const auto last = range.ends_with('-') ? std::numeric_limits<uint64_t>::max()
                                           : sim::wholeNumber(range.substr(dash + 1));
    if (!first || !last || *last < *first) {
      throw UsageError(fmt::format("{}: '{}' is not N, N-M or N-", option, range));
    }
    ranges.push_back({*first, *last});
    start = end + 1;
  }
}

// Gives an empty text if the program seems to have run to its end.
std::string whyEndedEarly(const sim::ProgramEnd& end) {
  if (end.signal != 0)
    return fmt::format("the program was ended by a signal ({})", strsignal(end.signal));
  if (end.interruption != 0)
    return fmt::format("the program was asked to stop by a signal ({})",
                       strsignal(end.interruption));
  if (const int signal = end.status - 128; signal > 0 && signal <= SIGTERM) {
    return fmt::format("the program's status is {}, which a script gives after a signal ({})",
                       end.status, strsignal(signal));
  }
  return "";
}

// Returns whether every file was written.
bool finish(sim::RunReport& report, const std::string& endedEarly) {
  try {
    report.finish(endedEarly);
    return true;
  } catch (const InputError& error) {
    printError(error.what());
    return false;
  }
}

class Run : public Command {
 public:
  void declare(Options& options) override {
    options.value("WORKLOAD", manifest_, "A workload's YAML manifest");
    config_.declare(options);
    options.values("--param", params_, "Change one of the workload's params").shownAs("NAME=VALUE");
    options.value("--save-in", saveFolder_, "Put the workload's saved buffers under this folder")
        .shownAs("FOLDER");
    options.flag("--functional", options_.functional, "Compute results without timing");
    options.value("--threads", threads_, "Host threads; all usable cores by default")
        .between(1, kMaxThreads);
    options.value("--lexer", lexer_, "Where the PTX is tokenised; cpu by default")
        .oneOf({"cpu", "cuda", "sim"});
    options.value("--stats", options_.statsPath, "Write the statistics").shownAs("FILE.json");
    options.flag("--profile", options_.profile,
                 "Add costs by line, and activity over time, to the statistics");
    options.value("--report", options_.reportPath, "Write a page that explains the run")
        .shownAs("FILE.html");
    declareTrace(options);
    options.flag("--flush-caches", options_.flushCaches, "Empty the caches before each launch");
    options.flag("--check", options_.check,
                 "Look for races, missing waits, undefined values and misused barriers");
    options.flag("--expect-faults", expectFaults_,
                 "Give the program's own status even after a kernel's fault");
    options.flag(
        "--any-ptx", options_.anyPtx,
        "Run a program's PTX even if the GPU would load machine code built from other PTX");
    options.value("--allow-overrun", overrun_, "Let kernels reach this far past an allocation")
        .shownAs("SIZE");
    options.value("--max-cycles", maxCycles_, "Stop a launch that takes longer, as a fault")
        .between(1, std::numeric_limits<int64_t>::max());
    options
        .values("--time-kernel", options_.timedKernels,
                "Time these kernels, and run the others functionally")
        .shownAs("PATTERN");
    options.values("--time-launch", timedLaunches_, "The same by number, counted from 0")
        .shownAs("N[-M]");
    options.value("--time-first", timeFirst_, "Time only the first N launches of each kernel")
        .between(1, std::numeric_limits<int64_t>::max());
    options.value("--stop-after", stopAfter_, "End the run when N timed launches have ended")
        .between(1, std::numeric_limits<int64_t>::max());
    options.flag("--sample", options_.sample,
                 "Time only some blocks and launches, and estimate the rest");
    options.afterDashes(program_);
    options.footer(
        "To run a CUDA program:\n"
        "  heddle run [OPTIONS] -- PROGRAM [ARGS...]");
  }

  int run() override {
    if (program_ ? program_->empty() || !manifest_.empty() : manifest_.empty()) {
      throw UsageError("give either WORKLOAD.yaml or -- PROGRAM [ARGS...]");
    }
    if (program_ && !params_.empty()) throw UsageError("--param is for a workload's manifest");
    if (program_ && !saveFolder_.empty())
      throw UsageError("--save-in is for a workload's manifest");
    resolveTimedLaunches();
    resolveOverrun();
    if (threads_ != 0) options_.threads = static_cast<unsigned>(threads_);
    if (maxCycles_ != 0) options_.maxCycles = maxCycles_;
    options_.lexer = lexer_ == "sim"    ? sim::LexerChoice::Sim
                     : lexer_ == "cuda" ? sim::LexerChoice::Cuda
                                        : sim::LexerChoice::Cpu;
    options_.config = config_.load();
    resolveTrace();
    protectInputs();
    options_.profile |= !options_.reportPath.empty();
    sim::RunReport report(options_, reportWriter());
    return program_ ? runProgram(report) : runWorkload(report);
  }

 private:
  void declareTrace(Options& options) {
    options.value("--trace", options_.trace.path, "Write a timeline that Perfetto opens")
        .shownAs("FILE.json");
    options.value("--trace-detail", traceDetail_, "How far down it goes; warps by default")
        .oneOf({"blocks", "warps", "instructions"});
    options.values("--trace-sm", tracedSms_, "Trace only these SMs").shownAs("N[-M]");
    options.values("--trace-launch", tracedLaunches_, "Trace only these launches").shownAs("N[-M]");
    options.value("--trace-events", traceEvents_, "Stop the trace there; 500000 by default")
        .between(1, std::numeric_limits<int64_t>::max());
  }

  void resolveTimedLaunches() {
    for (const std::string& text : timedLaunches_)
      addRanges("--time-launch", text, options_.timedLaunches);
    if (timeFirst_ != 0) options_.timeFirst = timeFirst_;
    if (stopAfter_ != 0) options_.stopAfter = stopAfter_;
    if (options_.functional &&
        (options_.sample || !timedLaunches_.empty() || !options_.timedKernels.empty() ||
         timeFirst_ != 0 || stopAfter_ != 0)) {
      throw UsageError(
          "--functional times nothing, so it excludes --sample, --time-kernel, --time-launch, "
          "--time-first and --stop-after");
    }
  }

  void resolveOverrun() {
    if (overrun_.empty()) return;
    if (options_.check)
      throw UsageError("--check looks for mistakes, so it excludes --allow-overrun");
    try {
      const std::optional<uint64_t> bytes = sim::wholeNumber(overrun_);
      options_.overrunBytes = bytes ? *bytes : sim::parseQuantity(overrun_, sim::Dimension::Size);
    } catch (const InputError& error) {
      throw UsageError(fmt::format("--allow-overrun: {}", error.what()));
    }
    if (options_.overrunBytes > sim::kMostPaddingBytes) {
      throw UsageError(
          fmt::format("--allow-overrun: the most is {}",
                      sim::formatQuantity(sim::kMostPaddingBytes, sim::Dimension::Size)));
    }
  }

  void resolveTrace() {
    sim::TraceOptions& trace = options_.trace;
    if (trace.path.empty() && (!traceDetail_.empty() || !tracedSms_.empty() ||
                               !tracedLaunches_.empty() || traceEvents_ != 0)) {
      throw UsageError("the filters of a trace need --trace FILE.json");
    }
    if (!trace.path.empty() && options_.functional)
      throw UsageError("--functional times nothing, so it excludes --trace");
    for (const std::string& text : tracedSms_) addRanges("--trace-sm", text, trace.sms);
    for (const std::string& text : tracedLaunches_)
      addRanges("--trace-launch", text, trace.launches);
    for (const sim::NumberRange& range : trace.sms) {
      if (range.first < options_.config.sm.count) continue;
      throw UsageError(fmt::format("--trace-sm: there is no SM {}; the last is {}", range.first,
                                   options_.config.sm.count - 1));
    }
    if (traceDetail_ == "blocks") trace.detail = sim::TraceDetail::Blocks;
    if (traceDetail_ == "instructions") trace.detail = sim::TraceDetail::Instructions;
    if (traceEvents_ != 0) trace.maxEvents = traceEvents_;
  }

  void protectInputs() const {
    std::vector<std::string> inputs{config_.nameOrFile()};
    for (const std::string& word : program_.value_or(std::vector<std::string>()))
      inputs.insert(inputs.end(), {word, word.substr(word.find('=') + 1)});
    sim::checkOutputs(options_.outputPaths(), inputs);
  }

  sim::RunReport::UseStatistics reportWriter() const {
    if (options_.reportPath.empty()) return {};
    return [this](const std::string& statistics) {
      const std::filesystem::path subject = program_ ? program_->front() : manifest_;
      const sim::Report report = sim::makeReport(statistics, subject.filename());
      sim::OutputFile file(options_.reportPath);
      file.write(report.page);
      file.commit();
      std::fputs(report.bounds.c_str(), stderr);
    };
  }

  int runProgram(sim::RunReport& report) const {
    const sim::ProgramEnd end = sim::runProgram(report.options(), *program_);
    const std::string endedEarly = whyEndedEarly(end);
    const bool written = finish(report, endedEarly);
    if (!endedEarly.empty()) printError(endedEarly);
    const bool wasStopped = end.interruption != 0 && end.status != kSuccess;
    return wasStopped ? end.status : verdict(report, written, end.status);
  }

  int runWorkload(sim::RunReport& report) const {
    ReportOnSignal reportOnSignal(report);
    sim::RunRecorder recorder(report.options());
    sim::Workload workload(manifest_, params_, report.options(), recorder, saveFolder_);
    reportOnSignal.noteStarted();
    try {
      workload.run();
    } catch (const std::exception& error) {
      finish(report, error.what());
      throw;
    }
    const bool written = finish(report, "");
    int status = kSuccess;
    for (const auto& [met, message] : workload.checkExpectations()) {
      if (met) {
        fmt::print("{}\n", message);
      } else {
        printError(message);
        status = kRejected;
      }
    }
    return verdict(report, written, status);
  }

  // Gives the exit status. The run's incidents can override that of the program or the manifest.
  int verdict(const sim::RunReport& report, bool written, int ownStatus) const {
    using sim::Incident;
    const sim::Incidents& incidents = report.incidents();
    if (incidents.has(Incident::Finding)) return kFault;
    if (incidents.has(Incident::Fault) && !expectFaults_) {
      if (ownStatus == kSuccess) {
        printError(
            "the program exited with 0, but a kernel faulted; if it is meant to, add "
            "--expect-faults");
      }
      return kFault;
    }
    const bool isWhole =
        written && !incidents.has(Incident::RefusedCode) && !incidents.has(Incident::Failure);
    return ownStatus == kSuccess && !isWhole ? kRejected : ownStatus;
  }

  ConfigOptions config_;
  sim::RunOptions options_;
  bool expectFaults_ = false;
  std::string manifest_;
  std::string saveFolder_;
  std::optional<std::vector<std::string>> program_;
  std::vector<std::string> params_;
  std::vector<std::string> timedLaunches_;
  uint64_t timeFirst_ = 0;
  uint64_t stopAfter_ = 0;
  std::string overrun_;
  std::string traceDetail_;
  std::vector<std::string> tracedSms_;
  std::vector<std::string> tracedLaunches_;
  uint64_t traceEvents_ = 0;
  std::string lexer_ = "cpu";
  uint64_t threads_ = 0;
  uint64_t maxCycles_ = 0;
};

const Registration<Run> kRun{"run", "Run a workload or a CUDA program on a simulated GPU"};

}  // namespace
}  // namespace heddle::cli
