#include "tools/heddle/reading_options.h"

#include <fmt/core.h>

#include "frontend/lexer/gpu/cuda_device.h"
#include "frontend/read/gpu/gpu_reader.h"
#include "sim/io/output_checks.h"
#include "sim/workload/lexer_device.h"
#include "tools/heddle/ptx_input.h"
#include "tools/heddle/report_on_signal.h"

namespace heddle::cli {

void ReadingOptions::declare(Options& options) {
  options.value("--lexer", lexer_, "Where the PTX is lexed and read; cpu by default")
      .oneOf({"cpu", "cuda", "sim"});
  config_.declare(options);
  options.flag("--functional", run_.functional, "Simulate results only, without timing");
  options.value("--threads", hostThreads_, "Host threads for the simulator").between(1, 1024);
  recording_.declare(options, run_);
}

int ReadingOptions::run(std::vector<std::string> inputs, frontend::ParseOptions parse,
                        const Work& work) {
  if (lexer_ == "sim") run_.config = config_.load();
  if (lexer_ != "sim" && (run_.profile || run_.flushCaches || !run_.outputPaths().empty())) {
    throw UsageError("--stats, --report, --profile, --trace and --flush-caches need --lexer sim");
  }
  recording_.resolve(run_);
  if (lexer_ == "cpu") return work(nullptr, parse);

  const auto workOn = [&](frontend::ComputeDevice& device, const std::string& name) {
    frontend::GpuReader reader(device);
    parse.readOnGpu = [&](std::string_view text) {
      auto records = reader.read(text);
      if (leavesWorkToHost(records.get()))
        fmt::print(stderr, "{}\n", describeReading(records.get(), name));
      return records;
    };
    return work(&device, parse);
  };
  if (lexer_ == "cuda") return workOn(*frontend::openCudaDevice(), "the GPU");

  run_.threads = unsigned(hostThreads_);
  for (const std::string& path : config_.inputs()) inputs.push_back(path);
  sim::checkOutputs(run_.outputPaths(), inputs);
  for (const std::string& path : run_.outputPaths()) sim::refuseInputSuffix(path);
  sim::RunReport report(run_, reportWriter(run_, displayName(inputs.front())));
  ReportOnSignal reportOnSignal(report);
  sim::RunRecorder recorder(report.options());
  sim::LexerDevice device(report.options(), recorder);
  reportOnSignal.noteStarted();
  try {
    const int status = workOn(device, "the simulated " + run_.config.name);
    report.finish();
    return status;
  } catch (const std::exception& error) {
    report.finish(error.what());
    throw;
  }
}

}  // namespace heddle::cli
