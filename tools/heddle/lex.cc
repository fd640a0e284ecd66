#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <memory>
#include <string>

#include "frontend/lexer/cpu/cpu_engine.h"
#include "frontend/lexer/gpu/cuda_device.h"
#include "frontend/lexer/gpu/gpu_engine.h"
#include "frontend/lexer/gpu/sequential_engine.h"
#include "frontend/lexer/specs/ptx_tokens.h"
#include "frontend/lexer/specs/shipped_specs.h"
#include "frontend/lexer/stream.h"
#include "frontend/packed.h"
#include "frontend/stages.h"
#include "isa/error.h"
#include "isa/printer.h"
#include "sim/io/output_checks.h"
#include "sim/io/output_file.h"
#include "sim/results/run_record.h"
#include "sim/workload/lexer_device.h"
#include "tools/heddle/ptx_input.h"
#include "tools/heddle/report_on_signal.h"
#include "tools/heddle/token_listing.h"

namespace heddle::cli {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

File openInput(const std::string& path) {
  if (path == "-") return {stdin, [](std::FILE*) { return 0; }};
  File file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) throw InputError(fmt::format("{}: cannot open: {}", path, std::strerror(errno)));
  return file;
}

// Looks without reading on, so it is empty for a pipe.
std::string firstBytes(std::FILE* file) {
  char head[64];
  const ssize_t got = pread(fileno(file), head, sizeof head, 0);
  return {head, got > 0 ? size_t(got) : 0};
}

class Lex : public Command {
 public:
  void declare(Options& options) override {
    options.value("FILE", path_, "The text to lex, or - for standard input").required();
    options.value("--spec", spec_, "A token spec: ptx (the default), json, c or a file")
        .shownAs("NAME|FILE.yaml");
    options.value("--engine", engine_, "The CPU (the default), a real GPU or the simulated one")
        .oneOf({"cpu", "cuda", "sim"});
    options.flag("--count", shown_.countOnly, "Print only the number of tokens");
    options.flag("--payloads", payloads_, "Compute payloads even with --count");
    options.flag("--structure", structure_, "Also match brackets and nest statements");
    options.flag("--positions", shown_.positions, "Also print each token's line and column");
    options.flag("--text", shown_.text, "Also print each token's text");
    options.value("--window", windowBytes_, "Bytes of input to take at a time").between(1, 1 << 30);
    options.value("--chunk", chunkBytes_, "Bytes for each GPU thread")
        .oneOf({"16", "32", "64", "128", "256", "512"});
    options.value("--block", blockThreads_, "GPU threads in each block")
        .oneOf({"32", "64", "128", "256", "512", "1024"});
    options.flag("--sequential", sequential_, "Use a single GPU thread, as a baseline");
    config_.declare(options);
    options.flag("--functional", functional_, "Simulate results only, without timing");
    options.value("--threads", hostThreads_, "Host threads for the simulator").between(1, 1024);
    options.value("--stats", statsPath_, "Write statistics").shownAs("FILE.json");
    options.footer(
        "Each line is a token's offset, length and kind, then its payload, separated by tabs.");
  }

  int run() override {
    if (sequential_ && engine_ == "cpu")
      throw UsageError("--sequential needs --engine sim or cuda");
    if (!statsPath_.empty() &&
        (sim::isSameFile(statsPath_, path_) || sim::isSameFile(statsPath_, spec_))) {
      throw InputError("--stats would overwrite " + statsPath_ + ", which is an input");
    }
    // It could be the config, or any file that the config extends.
    if (statsPath_.ends_with(".yaml") || statsPath_.ends_with(".yml")) {
      throw InputError("the statistics are JSON, so they will not be written to " + statsPath_);
    }
    // PTX's tables are built in and need not be compiled.
    const frontend::CompiledSpec compiled =
        spec_ == "ptx" ? frontend::CompiledSpec{.tables = frontend::ptxTables()}
                       : frontend::loadSpec(spec_);
    for (const std::string& warning : compiled.warnings) fmt::print(stderr, "{}\n", warning);
    File file = openInput(path_);
    const std::string head = spec_ == "ptx" ? firstBytes(file.get()) : "";
    std::string unpacked;
    if (frontend::isPacked(head)) {
      unpacked = isa::print(*frontend::parseFile(path_));
      file = File(fmemopen(unpacked.data(), unpacked.size(), "r"), std::fclose);
    }
    TokenListing listing(compiled.tables, displayName(path_), shown_);
    if (engine_ == "sim") {
      lexOnSimulator(compiled.tables, file.get(), listing);
    } else {
      lexOnHardware(compiled.tables, file.get(), listing);
    }
    if (listing.errors() == 0) return kSuccess;
    if (const auto cause = frontend::refuseText(head); cause && unpacked.empty())
      printError(fmt::format("{}: {}", listing.fileName(), cause->message));
    return kRejected;
  }

 private:
  void lexOnSimulator(const frontend::Tables& tables, std::FILE* file, TokenListing& listing) {
    sim::RunReport report({.config = config_.load(),
                           .functional = functional_,
                           .threads = unsigned(hostThreads_),
                           .statsPath = statsPath_});
    ReportOnSignal reportOnSignal(report);
    sim::RunRecorder recorder(report.options());
    sim::LexerDevice device(report.options(), recorder);
    const auto engine = makeEngine(tables, &device);
    reportOnSignal.noteStarted();
    try {
      lexFile(*engine, file, listing);
    } catch (const std::exception& error) {
      report.finish(error.what());
      throw;
    }
    report.finish();
  }

  void lexOnHardware(const frontend::Tables& tables, std::FILE* file, TokenListing& listing) {
    config_.load();  // Unused here, but a mistake should not pass unseen.
    const auto device = engine_ == "cuda" ? frontend::openCudaDevice() : nullptr;
    sim::checkOutputs({statsPath_});
    const std::clock_t start = std::clock();
    lexFile(*makeEngine(tables, device.get()), file, listing);
    if (statsPath_.empty()) return;
    // Nothing was simulated, so the usual fields are empty.
    sim::OutputFile stats(statsPath_);
    stats.write(fmt::format(
        R"({{"format": 1, "config": null, "kernels": [], "total": {{"cycles": 0, "time_ns": 0, )"
        R"("warp_instructions": 0}}, "host": {{"cpu_seconds": {}}}}})"
        "\n",
        double(std::clock() - start) / CLOCKS_PER_SEC));
    stats.commit();
  }

  std::unique_ptr<frontend::Engine> makeEngine(const frontend::Tables& tables,
                                               frontend::ComputeDevice* device) const {
    const size_t cpuWindow = windowBytes_ != 0 ? windowBytes_ : frontend::kDefaultCpuWindow;
    if (device == nullptr) return frontend::makeCpuEngine(tables, cpuWindow);
    if (sequential_) return frontend::makeSequentialGpuEngine(tables, *device, cpuWindow);
    frontend::GpuOptions options{.chunkBytes = uint32_t(chunkBytes_),
                                 .blockThreads = uint32_t(blockThreads_)};
    if (windowBytes_ != 0) options.windowBytes = windowBytes_;
    return frontend::makeGpuEngine(tables, *device, options);
  }

  void lexFile(frontend::Engine& engine, std::FILE* file, TokenListing& listing) const {
    frontend::NameTable nameTable;
    const bool wantsPayloads = (payloads_ || !shown_.countOnly) && engine.tables().hasPayloads();
    frontend::NameTable* names = wantsPayloads ? &nameTable : nullptr;
    if (structure_) {
      const std::string text = readWhole(file, listing.fileName());
      const frontend::Tokens tokens = frontend::lexText(engine, text, names);
      const frontend::Structure structure = engine.findStructure(tokens);
      frontend::TokenBatch batch(tokens, text, {}, {}, {});
      listing.add(batch, &structure);
    } else {
      frontend::lexStream(engine, file, listing.fileName(), names,
                          [&](frontend::TokenBatch& batch) { listing.add(batch); });
    }
    listing.finish();
  }

  static std::string readWhole(std::FILE* file, const std::string& name) {
    std::string text;
    std::string piece(size_t{1} << 16, '\0');
    while (const size_t got = std::fread(piece.data(), 1, piece.size(), file)) {
      if (text.size() + got >= UINT32_MAX)
        throw InputError(name + ": --structure needs a text under 4 GiB");
      text.append(piece, 0, got);
    }
    if (std::ferror(file)) throw InputError(name + ": cannot read: " + std::strerror(errno));
    return text;
  }

  std::string path_;
  std::string spec_ = "ptx";
  std::string engine_ = "cpu";
  TokenListing::Shown shown_;
  bool payloads_ = false;
  bool structure_ = false;
  uint64_t windowBytes_ = 0;
  uint64_t chunkBytes_ = frontend::GpuOptions().chunkBytes;
  uint64_t blockThreads_ = frontend::GpuOptions().blockThreads;
  bool sequential_ = false;
  ConfigOptions config_;
  bool functional_ = false;
  uint64_t hostThreads_ = sim::usableCores();
  std::string statsPath_;
};

const Registration<Lex> kLex{"lex",
                             "Print a file's tokens, lexed on the CPU or a real or simulated GPU"};

}  // namespace
}  // namespace heddle::cli
