#include "sim/workload/parse_options.h"

#include <fmt/core.h>

#include "frontend/lexer/gpu/cuda_device.h"
#include "frontend/lexer/gpu/gpu_engine.h"
#include "frontend/lexer/specs/ptx_tokens.h"
#include "sim/results/run_record.h"
#include "sim/workload/lexer_device.h"

namespace heddle::sim {
namespace {

frontend::Tokens lexOn(frontend::ComputeDevice& device, std::string_view text) {
  return frontend::lexText(*frontend::makeGpuEngine(frontend::ptxTables(), device), text);
}

frontend::Structure findStructureOn(frontend::ComputeDevice& device,
                                    const frontend::Tokens& tokens) {
  return frontend::makeGpuEngine(frontend::ptxTables(), device)->findStructure(tokens);
}

// A simulated GPU for one stage of the front end.
struct FrontEndGpu {
  // The run's limits, checks and choice of launches are meant for its own kernels.
  explicit FrontEndGpu(const RunOptions& run)
      : options{.config = run.config, .functional = run.functional, .threads = run.threads} {}

  void report(const std::string& done) const {
    fmt::print(stderr, "{} on the simulated {}{}\n", done, options.config.name,
               options.functional ? "" : fmt::format(", in {} cycles", device.cycles()));
  }

  RunOptions options;
  RunRecorder unrecorded{options};
  LexerDevice device{options, unrecorded};
};

}  // namespace

frontend::ParseOptions parseOptionsFor(const RunOptions& options) {
  frontend::ParseOptions parse{.lazyBodies = true};
  if (options.lexer == LexerChoice::Sim) {
    parse.lexer = [options](std::string_view text) {
      FrontEndGpu gpu(options);
      frontend::Tokens tokens = lexOn(gpu.device, text);
      gpu.report(fmt::format("Lexed {} bytes of PTX into {} tokens", text.size(), tokens.size()));
      return tokens;
    };
    parse.structure = [options](const frontend::Tokens& tokens) {
      FrontEndGpu gpu(options);
      frontend::Structure structure = findStructureOn(gpu.device, tokens);
      gpu.report(fmt::format("Matched brackets and nested {} statements", structure.parent.size()));
      return structure;
    };
  } else if (options.lexer == LexerChoice::Cuda) {
    parse.lexer = [](std::string_view text) { return lexOn(*frontend::openCudaDevice(), text); };
    parse.structure = [](const frontend::Tokens& tokens) {
      return findStructureOn(*frontend::openCudaDevice(), tokens);
    };
  }
  return parse;
}

}  // namespace heddle::sim
