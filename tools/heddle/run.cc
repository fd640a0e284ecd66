#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <limits>

#include "isa/error.h"
#include "sim/cuda/run_program.h"
#include "sim/io/output_checks.h"
#include "sim/io/quantity.h"
#include "sim/results/incidents.h"
#include "sim/results/run_record.h"
#include "sim/workload/workload.h"
#include "tools/heddle/commands.h"
#include "tools/heddle/recording_options.h"
#include "tools/heddle/report_on_signal.h"

namespace heddle::cli {
namespace {

constexpr uint64_t kMaxThreads = 1024;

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
    options.value("--lexer", lexer_, "Where the PTX is lexed and read; cpu by default")
        .oneOf({"cpu", "cuda", "sim"});
    recording_.declare(options, options_);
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
    options.flag("--skip-tensor-math", options_.skipTensorMath,
                 "Time tensor products without computing them; results are not valid");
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
    if (options_.check && options_.skipTensorMath)
      throw UsageError("--check looks for mistakes, so it excludes --skip-tensor-math");
    if (threads_ != 0) options_.threads = static_cast<unsigned>(threads_);
    if (maxCycles_ != 0) options_.maxCycles = maxCycles_;
    options_.lexer = lexer_ == "sim"    ? sim::LexerChoice::Sim
                     : lexer_ == "cuda" ? sim::LexerChoice::Cuda
                                        : sim::LexerChoice::Cpu;
    options_.config = config_.load();
    recording_.resolve(options_);
    protectInputs();
    sim::RunReport report(options_,
                          reportWriter(options_, program_ ? program_->front() : manifest_));
    return program_ ? runProgram(report) : runWorkload(report);
  }

 private:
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

  void protectInputs() const {
    std::vector<std::string> inputs = config_.inputs();
    for (const std::string& word : program_.value_or(std::vector<std::string>()))
      inputs.insert(inputs.end(), {word, word.substr(word.find('=') + 1)});
    sim::checkOutputs(options_.outputPaths(), inputs);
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
  RecordingOptions recording_;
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
  std::string lexer_ = "cpu";
  uint64_t threads_ = 0;
  uint64_t maxCycles_ = 0;
};

const Registration<Run> kRun{"run", "Run a workload or a CUDA program on a simulated GPU"};

}  // namespace
}  // namespace heddle::cli
