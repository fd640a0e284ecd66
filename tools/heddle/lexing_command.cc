#include "tools/heddle/lexing_command.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <ctime>
#include <utility>

#include "frontend/lexer/cpu/cpu_engine.h"
#include "frontend/lexer/gpu/cuda_device.h"
#include "frontend/lexer/gpu/gpu_engine.h"
#include "frontend/lexer/gpu/sequential_engine.h"
#include "frontend/lexer/specs/ptx_tokens.h"
#include "frontend/lexer/specs/shipped_specs.h"
#include "isa/error.h"
#include "sim/io/output_checks.h"
#include "sim/io/output_file.h"
#include "sim/workload/lexer_device.h"
#include "tools/heddle/ptx_input.h"
#include "tools/heddle/report_on_signal.h"

namespace heddle::cli {

void LexingCommand::declareLexing(Options& options) {
  options.value("FILE", path_, "The text, or - for standard input").required();
  options.value("--spec", spec_, "A shipped spec, such as json or c, or a file")
      .shownAs("NAME|FILE.yaml");
  options.value("--engine", engine_, "The CPU (the default), a real GPU or the simulated one")
      .oneOf({"cpu", "cuda", "sim"});
  options.flag("--count", shown_.countOnly, "Print only how many there are");
  options.flag("--payloads", payloads_, "Compute payloads even with --count");
  options.flag("--positions", shown_.positions, "Also print lines and columns");
  options.flag("--text", shown_.text, "Also print the text");
  options.value("--save-in", saveFolder_, "Write .npy arrays here, and print only the count")
      .shownAs("FOLDER");
  options.value("--window", windowBytes_, "Bytes of input to take at a time").between(1, 1 << 30);
  options.value("--chunk", chunkBytes_, "Bytes for each GPU thread")
      .oneOf({"16", "32", "64", "128", "256", "512"});
  options.value("--block", blockThreads_, "GPU threads in each block")
      .oneOf({"32", "64", "128", "256", "512", "1024"});
  options.flag("--sequential", sequential_, "Use a single GPU thread, as a baseline");
  config_.declare(options);
  options.flag("--functional", run_.functional, "Simulate results only, without timing");
  options.value("--threads", hostThreads_, "Host threads for the simulator").between(1, 1024);
  recording_.declare(options, run_);
}

void LexingCommand::resolve() {
  if (sequential_ && engine_ == "cpu") throw UsageError("--sequential needs --engine sim or cuda");
  // A mistake in the options is reported even where nothing is simulated.
  if (engine_ == "sim" || !config_.areDefault()) run_.config = config_.load();
  run_.threads = unsigned(hostThreads_);
  recording_.resolve(run_);
  if (engine_ != "sim" && (run_.profile || run_.flushCaches || !run_.trace.path.empty())) {
    throw UsageError("--report, --profile, --trace and --flush-caches need --engine sim");
  }
  std::vector<std::string> inputs = config_.inputs();
  inputs.insert(inputs.begin(), {path_, spec_});
  sim::checkOutputs(run_.outputPaths(), inputs);
  for (const std::string& path : run_.outputPaths()) sim::refuseInputSuffix(path);
  if (saveFolder_.empty()) return;
  saved_.emplace(saveFolder_, inputs);
  shown_.countOnly = payloads_ = true;
}

frontend::Tables LexingCommand::loadTables() const {
  // PTX's tables are built in and need not be compiled.
  if (spec_ == "ptx") return frontend::ptxTables();
  frontend::CompiledSpec compiled = frontend::loadSpec(spec_);
  for (const std::string& warning : compiled.warnings) fmt::print(stderr, "{}\n", warning);
  return std::move(compiled.tables);
}

LexingCommand::File LexingCommand::openInput() const {
  if (path_ == "-") return {stdin, [](std::FILE*) { return 0; }};
  File file(std::fopen(path_.c_str(), "rb"), std::fclose);
  if (!file) throw InputError(fmt::format("{}: cannot open: {}", path_, std::strerror(errno)));
  return file;
}

std::string LexingCommand::readWhole(std::FILE* file, const std::string& purpose) const {
  std::string text;
  std::string piece(size_t{1} << 16, '\0');
  while (const size_t got = std::fread(piece.data(), 1, piece.size(), file)) {
    if (text.size() + got >= UINT32_MAX)
      throw InputError(fmt::format("{}: {} needs a text under 4 GiB", displayName(path_), purpose));
    text.append(piece, 0, got);
  }
  if (std::ferror(file))
    throw InputError(fmt::format("{}: cannot read: {}", displayName(path_), std::strerror(errno)));
  return text;
}

void LexingCommand::withEngine(const frontend::Tables& tables,
                               const std::function<void(frontend::Engine&)>& work) const {
  engine_ == "sim" ? runOnSimulator(tables, work) : runOnHardware(tables, work);
}

void LexingCommand::runOnSimulator(const frontend::Tables& tables,
                                   const std::function<void(frontend::Engine&)>& work) const {
  sim::RunReport report(run_, reportWriter(run_, displayName(path_)));
  ReportOnSignal reportOnSignal(report);
  sim::RunRecorder recorder(report.options());
  sim::LexerDevice device(report.options(), recorder);
  const auto engine = makeEngine(tables, &device);
  reportOnSignal.noteStarted();
  try {
    work(*engine);
  } catch (const std::exception& error) {
    report.finish(error.what());
    throw;
  }
  report.finish();
}

void LexingCommand::runOnHardware(const frontend::Tables& tables,
                                  const std::function<void(frontend::Engine&)>& work) const {
  const auto device = engine_ == "cuda" ? frontend::openCudaDevice() : nullptr;
  const std::clock_t start = std::clock();
  work(*makeEngine(tables, device.get()));
  if (run_.statsPath.empty()) return;
  // Nothing was simulated, so the usual fields are empty.
  sim::OutputFile stats(run_.statsPath);
  stats.write(fmt::format(
      R"({{"format": 1, "config": null, "kernels": [], "total": {{"cycles": 0, "time_ns": 0, )"
      R"("warp_instructions": 0}}, "host": {{"cpu_seconds": {}}}}})"
      "\n",
      double(std::clock() - start) / CLOCKS_PER_SEC));
  stats.commit();
}

std::unique_ptr<frontend::Engine> LexingCommand::makeEngine(const frontend::Tables& tables,
                                                            frontend::ComputeDevice* device) const {
  const size_t cpuWindow = windowBytes_ != 0 ? windowBytes_ : frontend::kDefaultCpuWindow;
  if (device == nullptr) return frontend::makeCpuEngine(tables, cpuWindow);
  if (sequential_) return frontend::makeSequentialGpuEngine(tables, *device, cpuWindow);
  frontend::GpuOptions options;
  if (chunkBytes_ != 0) options.chunkBytes = uint32_t(chunkBytes_);
  if (blockThreads_ != 0) options.blockThreads = uint32_t(blockThreads_);
  if (windowBytes_ != 0) options.windowBytes = windowBytes_;
  return frontend::makeGpuEngine(tables, *device, options);
}

}  // namespace heddle::cli
