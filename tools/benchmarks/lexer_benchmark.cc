// The CPU lexer against re2c, and on its worst inputs. Ratios come from alternating runs.
//
//   lexer_benchmark [Google Benchmark's options] [FILE.ptx]...
//
// The files, or else nvcc's PTX for the lexer's own kernels, are repeated up to 32 MB.

#include <benchmark/benchmark.h>
#include <malloc.h>

#include <algorithm>
#include <climits>
#include <ctime>
#include <fstream>
#include <sstream>
#include <string>

#include "frontend/lexer/cpu/cpu_engine.h"
#include "frontend/lexer/embedded_files.h"
#include "frontend/lexer/specs/ptx_tokens.h"
#include "frontend/lexer/specs/shipped_specs.h"
#include "frontend/lexer/tables/name_table.h"
#include "tools/benchmarks/ptx_re2c.h"

namespace heddle::frontend {
namespace {

constexpr size_t kInputBytes = 32'000'000;

std::string repeated(const std::string& unit) {
  std::string text = unit;
  while (text.size() < kInputBytes) text += unit;
  return text;
}

template <class Work>
double cpuSeconds(Work work) {
  const std::clock_t start = std::clock();
  work();
  return double(std::clock() - start) / CLOCKS_PER_SEC;
}

void againstRe2c(benchmark::State& state, const std::string* ptx, const VectorPasses& passes) {
  const auto engine = makeCpuEngine(ptxTables(), kDefaultCpuWindow, passes);
  const Tokens expected = lexText(*engine, *ptx);
  Tokens tokens = expected;
  tokens.kind.reserve(ptx->size());
  tokens.offset.reserve(ptx->size());
  tokens.length.reserve(ptx->size());
  lexText(*engine, *ptx, tokens);
  double ours = 0;
  double plain = 0;
  double bitVectors = 0;
  double computedGotos = 0;
  const auto timeRe2c = [&](Re2cLexer* lex) {
    size_t count = 0;
    const double seconds = cpuSeconds([&] {
      count = lex(ptx->c_str(), tokens.kind.data(), tokens.offset.data(), tokens.length.data());
    });
    if (count != expected.size() || tokens != expected) state.SkipWithError("the tokens differ");
    return seconds;
  };
  while (state.KeepRunning()) {
    ours += cpuSeconds([&] { lexText(*engine, *ptx, tokens); });
    plain += timeRe2c(lexPtxWithRe2c);
    bitVectors += timeRe2c(lexPtxWithRe2cBitVectors);
    computedGotos += timeRe2c(lexPtxWithRe2cComputedGotos);
  }
  state.counters["MB/s"] = double(ptx->size()) * double(state.iterations()) / 1e6 / ours;
  state.counters["speedup_over_re2c"] = plain / ours;
  state.counters["speedup_over_best_re2c"] = std::min({plain, bitVectors, computedGotos}) / ours;
}

enum class Stage { Lexing, Payloads, Structure };

struct Input {
  Tables tables;
  std::string text;
  Stage stage = Stage::Lexing;
};

// The PTX goes through the same stage.
void againstPtx(benchmark::State& state, const std::string* ptx, const Input& input) {
  const auto ptxEngine = makeCpuEngine(ptxTables());
  const auto engine = makeCpuEngine(input.tables);
  Tokens tokens;
  double whole = 0;
  double tenth = 0;
  double real = 0;
  const auto time = [&](Engine& lexer, std::string_view text) {
    return cpuSeconds([&] {
      NameTable names;
      lexText(lexer, text, tokens, input.stage == Stage::Payloads ? &names : nullptr);
      if (input.stage == Stage::Structure) lexer.findStructure(tokens);
    });
  };
  time(*engine, input.text);
  time(*ptxEngine, *ptx);
  while (state.KeepRunning()) {
    whole += time(*engine, input.text);
    tenth += time(*engine, std::string_view(input.text).substr(0, input.text.size() / 10));
    real += time(*ptxEngine, *ptx);
  }
  state.counters["MB/s"] = double(input.text.size()) * double(state.iterations()) / 1e6 / whole;
  state.counters["cost_vs_ptx"] = whole / double(input.text.size()) / (real / double(ptx->size()));
  state.counters["cost_vs_tenth"] = whole / tenth;
}

void registerAll(const std::string& ptx) {
  const auto settle = [](benchmark::internal::Benchmark* one) {
    one->Unit(benchmark::kMillisecond)->Iterations(10);
  };
  for (const VectorPasses& passes : usableVectorPasses()) {
    const std::string name = std::string("against_re2c/") + passes.name;
    settle(benchmark::RegisterBenchmark(name.c_str(), againstRe2c, &ptx, passes));
  }
  const auto add = [&](const char* name, auto makeInput) {
    settle(benchmark::RegisterBenchmark(name, [&ptx, makeInput](benchmark::State& state) {
      againstPtx(state, &ptx, makeInput());
    }));
  };
  add("worst_case/one_comment", [] { return Input{ptxTables(), "/*" + repeated("x y\n")}; });
  add("worst_case/token_per_byte", [] { return Input{ptxTables(), repeated(";,")}; });
  add("worst_case/lookahead", [] {
    const Spec spec = parseSpec("rules: [{token: a, regex: a}, {token: ab, regex: a*b}]", "spec");
    return Input{compileSpec(spec).tables, repeated("aaaa")};
  });
  add("ptx/under_the_c_spec", [&] { return Input{loadSpec("c").tables, ptx}; });
  add("payloads/ptx", [&] { return Input{ptxTables(), ptx, Stage::Payloads}; });
  add("payloads/floats", [] { return Input{ptxTables(), repeated("7e-319 "), Stage::Payloads}; });
  add("structure/ptx", [&] { return Input{ptxTables(), ptx, Stage::Structure}; });
  add("structure/brackets", [] { return Input{ptxTables(), repeated("{;}"), Stage::Structure}; });
}

}  // namespace
}  // namespace heddle::frontend

int main(int argc, char** argv) {
  using namespace heddle::frontend;
  benchmark::Initialize(&argc, argv);
  // By default only small arrays are reused, and large ones pay for their pages again each time.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
  std::ostringstream unit;
  for (int i = 1; i < argc; ++i) {
    if (!(unit << std::ifstream(argv[i]).rdbuf())) {
      std::fprintf(stderr, "%s: cannot read it, or it is empty\n", argv[i]);
      return 1;
    }
  }
  if (argc == 1) {
    for (const char* name :
         {"narrow.ptx", "wide.ptx", "write.ptx", "payloads.ptx", "structure.ptx"})
      unit << embeddedFile(name);
  }
  const std::string ptx = repeated(unit.str());
  registerAll(ptx);
  benchmark::RunSpecifiedBenchmarks();
}
